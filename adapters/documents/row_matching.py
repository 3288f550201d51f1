"""Which row of a matrix belongs to which document.

Names decide wherever there are any. Only a matrix without names, or with plain row numbers, goes by position.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from ciphe.adapters.documents.layout import COUNTERS, INDEXES, NAMES, UnorderedTable, is_among
from ciphe.adapters.documents.path_names import find_ids
from ciphe.adapters.documents.weights import (
    BLANK_ROW,
    Assignment,
    Matrix,
    Names,
    counts_up,
    is_number,
    number_in,
)
from ciphe.adapters.tables import Table, column_key
from ciphe.errors import InputError

Matched = list[Assignment | None]
"""For each row of the documents file; `None` where the matrix has no row for it."""
Places = list[int | None]
"""As `Matched`, with the positions of the matrix's rows."""

# What quanteda, tm, MALLET and tutorials call documents that have no names.
_NUMBERED = re.compile(r"(?:text|doc|document|row|line|csvline|array|example)[ _:]?(0|[1-9]\d{0,9})", re.I)


class MatrixRows(NamedTuple):
    """All that matching needs to know of a matrix."""

    file: str
    total: int
    names: Sequence[Names] = ()
    blank: Set[int] = frozenset()


@dataclass(frozen=True)
class DocumentRows:
    table: Table
    id_at: int | None
    usable: Sequence[int]
    """The positions of the rows that are documents, and not duplicates or empty."""
    listings: Sequence[Sequence[int]]
    """The rows that a model may have been given, in order: all, or all but some that it would skip."""

    def differ_in(self, column: Sequence[str]) -> bool:
        return len({column[row] for row in self.usable}) == len(self.usable)

    def has_ids_headed(self, heading: str) -> bool:
        return self.id_at is not None and _same_heading(self.table.header[self.id_at], heading)


def match(matrix: Matrix, documents: DocumentRows) -> Matched:
    """Return each document's row of the matrix. Raises `InputError` if that is not certain."""
    blank = {place for place, row in enumerate(matrix.rows) if row == BLANK_ROW}
    found = places_in(MatrixRows(matrix.file, len(matrix.rows), matrix.names, blank), documents)
    return [None if place is None else matrix.rows[place] for place in found]


def places_in(matrix: MatrixRows, documents: DocumentRows) -> Places:
    """Return the position of each document's row in the matrix. Raises `InputError` as `match` does."""
    # MALLET calls every document no-name if it was told no names.
    columns = [names for names in matrix.names if len(set(names.cells)) > 1 or len(names.cells) == 1]
    if not columns:
        return _by_position(matrix, range(matrix.total), documents)
    first = columns[0]
    unmatched = first.cells
    for names in sorted(columns, key=_is_numeric):
        for index in _key_columns(names, documents, names is first):
            keys = [cell.strip() for cell in documents.table.column(index)]
            if names is first and keys == names.cells:
                return list(range(matrix.total))
            if index != documents.id_at and not documents.differ_in(keys):
                continue
            found = find_ids(names.cells, keys)
            if None not in found and (matched := _by_name(matrix, names, found, keys, documents)):
                return matched
            if names is first:
                unknown = [name for name, key in zip(names.cells, found, strict=True) if key is None]
                unmatched = min(unmatched, unknown, key=len)
    return _by_row_number(matrix, first, documents, unmatched)


def _key_columns(names: Names, documents: DocumentRows, first: bool) -> list[int]:
    """Return the columns of the documents file in which to look for the names, the likeliest first."""
    header, rows = documents.table.header, documents.table.rows
    same = [index for index, heading in enumerate(header) if _same_heading(heading, names.heading)]
    usual = [index for index, heading in enumerate(header) if is_among(heading, NAMES + INDEXES)]
    likely = [*same, *([] if documents.id_at is None else [documents.id_at]), *usual]
    if not _is_numeric(names):
        # Words cannot match by chance, so titles and texts will do as well.
        likely += [index for index, cell in enumerate(rows[0].cells) if not is_number(cell)]
    elif not first:
        return [] if is_among(names.heading, COUNTERS) else same
    elif is_among(names.heading, ["docnum"]) or documents.id_at in same:
        return same
    return list(dict.fromkeys(likely))


def _by_name(
    matrix: MatrixRows, names: Names, found: list[str | None], keys: list[str], documents: DocumentRows
) -> Places | None:
    """Return the rows by the keys that their names found, or `None` if those only look like names."""
    rows = {key: place for place, key in enumerate(found)}
    if len(rows) < len(found):
        if names is not matrix.names[0]:
            return None
        [(key, _)] = Counter(found).most_common(1)
        raise InputError(f"it has more than one row for the document “{str(key)[:80]}”", matrix.file)
    if _is_numeric(names) and (numbers := _row_numbers(names)) and _is_unbroken(numbers):
        if any(keys[row] not in rows for row in documents.usable):
            return None  # Tools that drop documents number the rest afresh.
        if is_among(names.heading, INDEXES) and counts_up(names.cells) and found != list(dict.fromkeys(keys)):
            raise InputError(
                "its first column counts the rows, and the documents are named by the same numbers in "
                "another order. Head that column “id” if it names the documents, or remove it if the two "
                "files are in the same order",
                matrix.file,
            )
    return [rows.get(key) for key in keys]


def _by_row_number(
    matrix: MatrixRows, names: Names, documents: DocumentRows, unmatched: Sequence[str]
) -> Places:
    """Return the rows by their numbers. Raises `InputError` unless the names are plainly row numbers."""
    numbers, count = _row_numbers(names), len(documents.table.rows)
    partly_named = 0 < len(unmatched) < len(names.cells)
    as_ids = documents.has_ids_headed(names.heading) and not is_among(names.heading, COUNTERS)
    if partly_named and (as_ids or not _is_numeric(names)):
        numbers = None  # They are ids, and some are wrong.

    if numbers and len(set(numbers)) == len(numbers):
        # A data frame keeps its row numbers when rows are dropped from it.
        filtered = is_among(names.heading, INDEXES) and all(a < b for a, b in pairwise(numbers))
        rows = {number: place for place, number in enumerate(numbers)}
        if _is_unbroken(numbers) or (filtered and len(numbers) == count):
            return _by_position(matrix, [rows[number] for number in sorted(rows)], documents)
        start = 0 if 0 in numbers else 1
        plain = max(numbers) < count if start == 0 else max(numbers) == count
        if plain and not partly_named and not isinstance(documents.table, UnorderedTable):
            return [rows.get(number) for number in range(start, start + count)]

    more = len(unmatched) - 1
    others = f", nor are {more:,} more of its {len(names.cells):,}" if more > 0 else ""
    raise InputError(
        f"it names a document “{(unmatched or names.cells)[0][:200]}” that is not in the documents file"
        f"{others}. Give the documents an id column with these names, each once; or, if the two files are in "
        "the same order, remove the names from the matrix",
        matrix.file,
    )


def _by_position(matrix: MatrixRows, order: Sequence[int], documents: DocumentRows) -> Places:
    table = documents.table
    if isinstance(table, UnorderedTable):
        cause = (
            f"it does not name its documents, and the files of {table.file} have no order to go by. "
            "Save it as CSV with a first column “id” that names each row's document"
        )
        raise InputError(cause, matrix.file)
    for rows in (order, [row for row in order if row not in matrix.blank]):
        for count, places in _places(documents):
            if count == len(rows):
                return [None if place is None else rows[place] for place in places]
    raise InputError(
        f"the matrix has {matrix.total:,} rows and there are {len(table.rows):,} documents. It needs a "
        "row for each, in the same order; some tools drop documents without saying so",
        matrix.file,
    )


def _places(documents: DocumentRows) -> Iterator[tuple[int, Sequence[int | None]]]:
    """Yield each number of rows that a matrix may have, with the place in it of each row of documents."""
    rows = documents.table.rows
    for listing in documents.listings:
        places = {row: place for place, row in enumerate(listing)}
        yield len(listing), [places.get(row) for row in range(len(rows))]
    if all(above.number < below.number for above, below in pairwise(rows)):
        # In a file of one column, an empty text is a blank row, and those were passed over.
        yield rows[-1].number - rows[0].number + 1, [row.number - rows[0].number for row in rows]


def _row_numbers(names: Names) -> list[int] | None:
    numbers = [number_in(name[1] if (name := _NUMBERED.fullmatch(cell)) else cell) for cell in names.cells]
    return list(map(int, numbers)) if all(n >= 0 and n.is_integer() for n in numbers) else None


def _is_unbroken(numbers: Sequence[int]) -> bool:
    return min(numbers) in (0, 1) and max(numbers) - min(numbers) + 1 == len(numbers)


def _is_numeric(names: Names) -> bool:
    return all(map(is_number, names.cells))


def _same_heading(first: str, second: str) -> bool:
    return column_key(first) == column_key(second) or (is_among(first, INDEXES) and is_among(second, INDEXES))
