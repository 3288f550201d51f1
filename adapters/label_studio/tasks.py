"""Refusing a mapping that would take different tasks for the same page."""

from collections.abc import Collection

from ciphe.adapters.mapping.judging import Found
from ciphe.adapters.mapping.sheet import ANSWER_KINDS, Cell
from ciphe.adapters.mapping.text import quoted
from ciphe.errors import InputError

# Copies of a task may differ in a short note or two, such as whom each is for.
MOST_NOTES, NOTE_LENGTH = 2, 80


def check_same_documents(first: Found, other: Found, answers: Collection[str | None]) -> None:
    """Raise `InputError` if two annotations are of tasks that seem to show different documents.

    `answers` are the names that the mapping gives to controls.
    """
    if _task(first) == _task(other):
        return
    one_person = first.response.participant == other.response.participant
    # In a flat export, what is of unknown kind may be an answer, and different people's answers differ.
    kinds = ("data", "unknown") if one_person else ("data",)
    ours, theirs = _data(first, kinds, answers), _data(other, kinds, answers)
    differing = {name: cell for name, cell in theirs.items() if ours.get(name, cell) != cell}
    documents = any(isinstance(cell, tuple) or len(cell) > NOTE_LENGTH for cell in differing.values())
    if differing and (one_person or documents or len(differing) > MOST_NOTES):
        raise InputError(
            f"this task differs from the one in {first.sheet.file}, row {first.response.row}, in "
            f"{quoted(differing, 5)}, but the mapping gives both the same cluster and documents. Read them "
            "from the task with cluster_column and document_columns",
            other.sheet.file,
            other.response.row,
        )


def _task(found: Found) -> tuple[str, Cell]:
    index = next(n for n, column in enumerate(found.sheet.columns) if column.kind == "meta")
    return found.sheet.file, found.response.cells[index]


def _data(found: Found, kinds: Collection[str], answers: Collection[str | None]) -> dict[str, Cell]:
    columns = found.sheet.columns
    # A flat export writes a nested choice as it does a list of data, and the task's number as `id`.
    others = {"id", *answers, *(column.name for column in columns if column.kind in ANSWER_KINDS)}
    return {
        column.name: cell
        for column, cell in zip(columns, found.response.cells, strict=True)
        if column.kind in kinds and column.name.removesuffix("[]") not in others
    }
