"""The `model-ratings` format: a table with a row for each rater and document."""

import math
import re
from collections.abc import Iterator, Sequence
from reprlib import repr as brief

from ciphe.adapters.documents.labels import MISSING, label_of
from ciphe.adapters.formats import Contents, Skipped, Study
from ciphe.adapters.tables import File, column_key, parse_number, unescape
from ciphe.answers import Answers
from ciphe.errors import InputError
from ciphe.machines.graded import LARGEST, ModelRating, each_once

_NAMES = {
    "rater": ("rater", "rater_model"),
    "clustering": ("clustering",),
    "cluster": ("cluster",),
    "id": ("id", "document_id", "doc_id"),
    "fit": ("fit",),
}
_REQUIRED = ("cluster", "id", "fit")


def recognises(file: File) -> bool:
    """Accept a table that lacks one required column, so that the message can name it."""
    if file.kind != "table":
        return False
    header = set(map(column_key, file.table.header))
    found = {key for key, names in _NAMES.items() if header.intersection(map(column_key, names))}
    return len(found - {"clustering"}) >= len(_REQUIRED)


def read(files: Sequence[File], mapping: File | None = None, study: Study | None = None) -> Contents:
    """Return the ratings. Those of a file without a rater have a blank one, for the caller to fill."""
    ratings: list[ModelRating] = []
    skipped: list[Skipped] = []
    notes = []
    for file in files:
        columns = {key: file.table.find(*names) for key, names in _NAMES.items()}
        if absent := [key for key in _REQUIRED if columns[key] is None]:
            cause = (
                f"a table of ratings needs the columns cluster, id and fit, and this one has no {absent[0]}"
            )
            raise InputError(cause, file.name)
        positions = {key: position for key, position in columns.items() if position is not None}
        firsts, repeats = each_once(_ratings(file, positions, skipped))
        ratings += firsts
        skipped += [Skipped(file.name, repeat.row, "duplicate") for repeat in repeats]
        if ignored := [
            name for n, name in enumerate(file.table.header) if name and n not in positions.values()
        ]:
            notes.append(f"Not part of a rating, and ignored: {', '.join(ignored[:20])}.")
    return Contents(
        format="model-ratings",
        responses=len(ratings),
        answers=Answers((), model_ratings=ratings),
        skipped=skipped,
        notes=notes,
    )


def inspect(files: Sequence[File]) -> Contents:
    return read(files)


def _ratings(file: File, positions: dict[str, int], skipped: list[Skipped]) -> Iterator[ModelRating]:
    # Beside a decimal point, a comma can only set off thousands.
    points = any("." in cell for cell in file.table.column(positions["fit"]))
    named = "rater" in positions and any(map(str.strip, file.table.column(positions["rater"])))
    for row, cells in file.table.rows:
        values = {key: unescape(cells[position].strip()) for key, position in positions.items()}
        if values["fit"] in MISSING:
            skipped.append(Skipped(file.name, row, "no fit"))
            continue
        for key in ("rater", "cluster", "id") if named else ("cluster", "id"):
            if not values[key]:
                raise InputError(f"{key} is blank", file.name, row)
        fit = _number(values["fit"], points)
        if not abs(fit) <= LARGEST:
            cause = f"fit must be a plain number such as 4 or 0.85, not {brief(values['fit'])}"
            raise InputError(cause, file.name, row)
        clustering = values.get("clustering") or None
        yield ModelRating(
            values.get("rater", ""),
            clustering,
            label_of(values["cluster"]),
            values["id"],
            fit,
            file.name,
            row,
        )


def _number(cell: str, points: bool) -> float:
    if points and re.search(r",\d{3}$", cell):
        return math.nan
    try:
        return parse_number(cell.replace("−", "-"))
    except ValueError:
        return math.nan
