"""The `judgments` format."""

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from ciphe.adapters.formats import Contents, Skipped, Study
from ciphe.adapters.judgment_files.cells import values_of
from ciphe.adapters.judgment_files.records import REQUIRED, judgment_of
from ciphe.adapters.judgment_files.writing import KEYS
from ciphe.adapters.tables import File, column_key
from ciphe.answers import Answers
from ciphe.errors import InputError
from ciphe.instrument import PAPER_STATEMENTS
from ciphe.judgments import Judgment
from ciphe.repeats import check_verdicts, distinct

MAX_JUDGMENTS = 750_000
"""Or, in a large file, a third of the rows that it may have. A judgment takes the memory of three."""

_RATING = "ratings."
_KEYS = {column_key(key): key for key in KEYS}


def recognises(file: File) -> bool:
    """Accept a file that lacks some required keys, so that the message can name them."""
    if file.kind == "table":
        names = file.table.header
    elif file.kind == "json" and file.records and isinstance(first := file.records[0][1], dict):
        names = list(first)
    else:
        return False
    keys = set(map(column_key, names))
    # A survey tool's export may have questions with the same names.
    exported = keys & {"annotationid", "responseid", "startdate"}
    return len(keys.intersection(REQUIRED)) >= (len(REQUIRED) if exported else 2)


def read(files: Sequence[File], mapping: File | None = None, study: Study | None = None) -> Contents:
    """Read the files, dropping repeats only within each, since two files may be of different studies."""
    return _read([[file] for file in files])


def inspect(files: Sequence[File]) -> Contents:
    return _read([files])


def _read(groups: Sequence[Sequence[File]]) -> Contents:
    ignored: set[str] = set()
    judgments, skipped = [], []
    for files in groups:
        firsts, repeats = distinct(judgment for file in files for judgment in _judgments(file, ignored))
        check_verdicts(firsts)
        judgments += firsts
        skipped += [Skipped(str(repeat.file), repeat.row, "duplicate") for repeat in repeats]
    return Contents(
        format="judgments",
        responses=len(judgments),
        answers=Answers(judgments),
        skipped=skipped,
        notes=list(_notes(judgments, ignored)),
    )


def _judgments(file: File, ignored: set[str]) -> Iterator[Judgment]:
    tabular = file.kind == "table"
    rows = file.table.rows if tabular else file.records
    if len(rows) > (limit := max(MAX_JUDGMENTS, file.allowance.rows // 3)):
        raise InputError(f"it has {len(rows):,} judgments; the limit for its size is {limit:,}", file.name)
    for row, record in rows:
        try:
            if tabular:
                values = values_of(_by_key(tuple(file.table.header), record, ignored))
            elif isinstance(record, dict):
                values = _by_key(tuple(record), list(record.values()), ignored)
            else:
                raise InputError("a judgment must be an object with participant, cluster, shown and excluded")
            yield judgment_of(_nest_ratings(values), file.name, row)
        except InputError as error:
            raise InputError(error.cause, file.name, row) from None


def _by_key(names: tuple[str, ...], values: Sequence[Any], ignored: set[str]) -> dict[str, Any]:
    positions, unknown = _layout(names)
    ignored.update(unknown)
    return {key: values[position] for key, position in positions.items()}


@lru_cache(maxsize=64)
def _layout(names: tuple[str, ...]) -> tuple[dict[str, int], list[str]]:
    """Return the position of each key, and the names that are no key."""
    positions: dict[str, int] = {}
    unknown = []
    for position, name in enumerate(names):
        key = column_key(name)
        if rated := re.fullmatch(r"ratings?[\W_](.+)", name, re.IGNORECASE):
            key = _RATING + rated[1]
        elif key in PAPER_STATEMENTS:
            key = _RATING + key
        elif key in _KEYS:
            key = _KEYS[key]
        else:
            if name:
                unknown.append(name)
            continue
        if positions.setdefault(key, position) != position:
            raise InputError(f"both “{names[positions[key]]}” and “{name}” give {key}; remove one")
    absent = [key for key in KEYS if key not in positions]
    for name in unknown:
        # Ignoring a misspelt key would lose its answers.
        if close := get_close_matches(column_key(name), absent, 1, cutoff=0.8):
            raise InputError(f"“{name}” is not a key of a judgment; did you mean {close[0]}?")
    return positions, unknown


def _nest_ratings(values: dict[str, Any]) -> dict[str, Any]:
    flat = {key.removeprefix(_RATING): value for key, value in values.items() if key.startswith(_RATING)}
    if flat and values.get("ratings"):
        raise InputError("ratings are given both together and one by one; keep one form")
    return values | {"ratings": flat} if flat else values


def _notes(judgments: Sequence[Judgment], ignored: set[str]) -> Iterator[str]:
    if ignored:
        yield f"Not part of a judgment, and ignored: {', '.join(sorted(ignored)[:20])}."
    rated = {key for judgment in judgments for key in judgment.ratings}
    for key in PAPER_STATEMENTS:
        if key not in rated and (close := get_close_matches(key, rated, 1, cutoff=0.8)):
            yield f"“{close[0]}” was read as a statement of your own. The paper's is called “{key}”."
