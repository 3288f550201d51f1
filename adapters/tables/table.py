"""A table of text cells, whichever kind of file it came from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ciphe.errors import InputError

TITLE_ROWS = 20


class Row(NamedTuple):
    number: int
    """As a spreadsheet shows it: from 1, counting blank rows, however many lines a cell holds."""
    cells: list[str]


def column_key(name: str) -> str:
    """Return a column's name without letter case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name).casefold()


@dataclass(frozen=True)
class Table:
    file: str
    header: list[str]
    """The first header row, trimmed. Names may repeat or be blank; further header rows open `rows`."""
    rows: list[Row]
    """Every row below the header that is not blank, each as wide as the header."""

    @classmethod
    def of(cls, file: str, rows: Sequence[Row]) -> "Table":
        """Find the header among a file's rows. Raises `InputError` for a row with cells beyond it."""
        if not rows:
            raise InputError("the file is empty", file)
        start = _header_index(rows[:TITLE_ROWS])
        header = [name.strip() for name in rows[start].cells]
        width = len(header)
        body = list(rows[start + 1 :])
        for number, cells in body:
            if len(cells) == width:
                continue
            if _extent(cells) > width:
                cause = f"the row has {len(cells)} cells and the header {width}"
                raise InputError(f"{cause}; text that holds the separator must be in quotes", file, number)
            cells[:] = cells[:width] + [""] * (width - len(cells))
        return cls(file, header, body)

    def find(self, *names: str) -> int | None:
        """Return the position of the first of `names` that is a column, whatever its case or punctuation.

        Raises `InputError` if that name fits two columns.
        """
        keys = [column_key(name) for name in self.header]
        for name in names:
            exact = [index for index, own in enumerate(self.header) if own == name]
            found = exact or [index for index, key in enumerate(keys) if key and key == column_key(name)]
            if len(found) > 1:
                places = " and ".join(str(index + 1) for index in found[:2])
                raise InputError(f"columns {places} are both called “{name}”; rename one", self.file)
            if found:
                return found[0]
        return None

    def has(self, *names: str) -> bool:
        """Return whether all of `names` are columns."""
        return {column_key(name) for name in self.header}.issuperset(map(column_key, names))

    def column(self, index: int) -> list[str]:
        return [row.cells[index] for row in self.rows]


def _header_index(top: Sequence[Row]) -> int:
    """Pass over titles and notes: rows of one or two cells that stop short of the table's right edge."""
    widest = max(_extent(row.cells) for row in top)
    return next(
        index
        for index, (_, cells) in enumerate(top)
        if _extent(cells) == widest or sum(bool(cell.strip()) for cell in cells) > 2
    )


def _extent(cells: Sequence[str]) -> int:
    return next((index for index in range(len(cells), 0, -1) if cells[index - 1].strip()), 0)
