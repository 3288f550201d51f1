"""The one, two or three header rows of a Qualtrics export."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from ciphe.adapters.mapping.sheet import Column, Kind
from ciphe.adapters.tables import Row, Table, column_key

# Each kind of metadata: its ImportIds, then its labels and names.
_METADATA = {
    "start": (["startDate"], ["startdate"]),
    "end": (["endDate"], ["enddate"]),
    "recorded": (["recordedDate"], ["recordeddate"]),
    "status": (["status"], ["responsetype", "status"]),
    "progress": (["progress"], ["progress"]),
    "duration": (["duration"], ["durationinseconds"]),
    "finished": (["finished"], ["finished"]),
    "id": (["_recordId", "responseId"], ["responseid"]),
    "set": (["responseSetId"], ["responseset"]),
    "channel": (["distributionChannel"], ["distributionchannel"]),
    "language": (["userLanguage"], ["userlanguage"]),
}
_BY_ID = {import_id: what for what, (ids, _) in _METADATA.items() for import_id in ids}
_BY_WORD = {word: what for what, (_, words) in _METADATA.items() for word in words}
_NUMERIC = {"startdate", "enddate", "recordeddate", "progress", "durationinseconds"}
_PRIVATE = re.compile(
    r"(panel|location)?(ipaddress|recipient(lastname|firstname|email)|external(data)?reference|emailaddress"
    r"|location(latitude|longitude|accuracy))"
)
_IMPORT_ID = re.compile(r"""\s*\{.*["']ImportId["']""", re.IGNORECASE)
_QUESTION = re.compile(r"(\w+_)?QID\d")
_TIMER = re.compile(r"(first|last)click$|pagesubmit$|clickcount$")


class Headers(NamedTuple):
    columns: list[Column]
    metadata: dict[str, int]
    """Positions, by the keys of `_METADATA`."""
    body: Sequence[Row]


def is_export(table: Table) -> bool:
    if any(_holds_ids(row) for row in table.rows[:2]):
        return True
    tops = [table.header, *(row.cells for row in table.rows[:1])]
    return any(len(_metadata_words(cells)) >= 3 for cells in tops)


def read_headers(table: Table) -> Headers:
    """Header rows are known by their content, since people delete some and older exports have two."""
    rows, blank = table.rows, [""] * len(table.header)
    ids_at = next((n for n, row in enumerate(rows[:2]) if _holds_ids(row)), None)
    translated = bool(rows) and ids_at != 0 and _are_translated_labels(table.header, rows[0].cells)
    in_english = ids_at is None and bool(rows) and len(_metadata_words(rows[0].cells)) >= 2
    labelled = ids_at == 1 or in_english or translated
    labels = rows[0].cells if labelled else blank
    ids = [_ids(cell) for cell in (blank if ids_at is None else rows[ids_at].cells)]

    columns: list[Column] = []
    metadata: dict[str, int] = {}
    for index, (name, label, (import_id, choice)) in enumerate(zip(table.header, labels, ids, strict=True)):
        # Without ids, the first column with such a name wins: a question may be called Status too.
        words = [column_key(text[:40]) for text in (label, name)]
        what = _BY_ID.get(import_id) if import_id else _BY_WORD.get(words[0]) or _BY_WORD.get(words[1])
        if what and what not in metadata and (import_id or translated or not label or words[0] in _BY_WORD):
            metadata[what] = index
            columns.append(Column(name, "meta", label, import_id))
            continue
        kind = _kind(name, label, import_id, choice)
        alias = import_id if choice is None else f"{import_id}/{choice}"
        # Only current exports say which columns are boxes of one question.
        if choice is None and (not import_id or "-" in import_id) and kind in ("answer", "unknown"):
            numbered = re.search(r"_(-?\d+)$", name)
            choice = numbered[1] if numbered else None
        columns.append(Column(name, kind, label, alias, choice if kind != "order" else None))
    return Headers(columns, metadata, rows[labelled + (ids_at is not None) :])


def _metadata_words(cells: Sequence[str]) -> set[str]:
    return {_BY_WORD[word] for cell in cells if (word := column_key(cell[:40])) in _BY_WORD}


def _are_translated_labels(names: Sequence[str], cells: Sequence[str]) -> bool:
    """Return whether a row has words that are not English where every response has a date or a number."""
    found = [cell for name, cell in zip(names, cells, strict=True) if column_key(name[:40]) in _NUMERIC]
    return (
        len(found) >= 2
        and all(re.fullmatch(r"\D+", cell) for cell in found)
        and len(set(found)) == len(found)
        and 2 * len(_metadata_words(found)) < len(found)
    )


def _holds_ids(row: Row) -> bool:
    """Whether this is the header row of ImportIds. Columns that a researcher added have none."""
    return sum(bool(_IMPORT_ID.match(cell[:200])) for cell in row.cells) >= 2


def _ids(cell: str) -> tuple[str, str | None]:
    """Return the ImportId and the choiceId. Legacy exports write them in single quotes."""
    try:
        ids = json.loads(cell if '"' in cell else cell.replace("'", '"'))
    except (ValueError, RecursionError):
        return "", None
    if not isinstance(ids, dict):
        return "", None
    return str(ids.get("ImportId", "")), None if ids.get("choiceId") is None else str(ids["choiceId"])


def _kind(name: str, label: str, import_id: str, choice: str | None) -> Kind:
    words = [column_key(text[-40:]) for text in (import_id, name, label)]
    if any(map(_PRIVATE.fullmatch, words)) or (re.fullmatch(r"V\d+", name) and label == "Name"):
        return "private"
    if _TIMER.search(words[0]) or _TIMER.search(words[1]):
        return "timer"
    if re.search(r"_DO($|_)|^DO-", import_id or name):
        return "order"
    if not import_id:
        return "data" if label == name else "unknown"
    if not _QUESTION.match(import_id):
        return "data"
    return "text" if import_id.endswith("TEXT") else "answer" if choice is None else "many"
