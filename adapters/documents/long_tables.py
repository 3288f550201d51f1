"""Documents files that have a row for each document and topic."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

from ciphe.adapters.documents import layout
from ciphe.adapters.documents.layout import naming_a_column
from ciphe.adapters.documents.weights import is_flat, is_missing, number_in, weight_of
from ciphe.adapters.tables import Table
from ciphe.errors import InputError


def label_rows(
    table: Table, keys: Sequence[Hashable], labels: Sequence[Hashable], probability: str | None
) -> dict[int, int | None]:
    """Return, by the first row of each document, the row of its strongest topic, or `None` if all are equal.

    Rows with the same key and different labels are one document. A repeated label starts a copy of it.
    """
    rows_of: defaultdict[Hashable, list[int]] = defaultdict(list)
    if len(set(keys)) < len(keys):
        copies: Counter[Hashable] = Counter()
        for row, pair in enumerate(zip(keys, labels, strict=True)):
            copies[pair] += 1
            rows_of[pair[0], copies[pair]].append(row)
    repeated = [rows for rows in rows_of.values() if len(rows) > 1]
    mostly = 2 * len(repeated) > len(rows_of)
    index = _weight_column(table, repeated, probability, mostly) if repeated else None
    if index is None:
        if mostly:
            raise InputError(
                "most documents have several rows with different labels, and no column has a usual name for "
                "their weights.",
                table.file,
                remedy=naming_a_column("probability"),
            )
        return {row: row for row in range(len(keys))}

    found: dict[int, int | None] = {}
    for rows in rows_of.values():
        weights = [
            weight_of(table.rows[row].cells[index], table.file, table.rows[row].number) for row in rows
        ]
        flat = len(rows) > 1 and is_flat(max(weights), min(weights), len(rows))
        found[rows[0]] = None if flat else rows[weights.index(max(weights))]
    return found


def _weight_column(
    table: Table, repeated: Sequence[Sequence[int]], named: str | None, mostly: bool
) -> int | None:
    """Return the named column, or the first usual one whose values differ within a document.

    Unless the documents are `mostly` repeated, a score may be a review's stars, so it must be proportions.
    """
    if named is not None:
        return layout.require(table, "probability", named)
    for name in layout.WEIGHTS:
        if (index := layout.position_of(table.header, [name])) is not None:
            cells = table.column(index)
            weights = mostly or all(0 <= number_in(cell) <= 1 or is_missing(cell) for cell in cells)
            if weights and any(cells[row] != cells[rows[0]] for rows in repeated for row in rows):
                return index
    return None
