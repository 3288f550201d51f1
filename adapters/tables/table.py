"""A table of text cells, whichever kind of file it came from."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from ciphe.adapters.tables.limits import BLANKS_PER_CELL, CELLS_PER_ROW, MAX_COLUMNS, Allowance
from ciphe.errors import InputError

TITLE_ROWS = 20
NAME_WORDS = 4
"""A cell with more words is more likely a text than a column's name."""


class Row(NamedTuple):
    number: int
    """As a spreadsheet shows it: from 1, counting blank rows, however many lines a cell holds."""
    cells: list[str]


def column_key(name: str) -> str:
    """Return a column's name without letter case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name).casefold()


def cell_text(value: object) -> str:
    """Return a typed cell as text: blank if it is missing, and a whole number without a fraction."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def parse_number(text: str) -> float:
    """Read a number that has a decimal point or a decimal comma. Raises `ValueError` for anything else."""
    return float(text.replace(",", "."))


def parse_time(text: str) -> datetime | None:
    """Read an ISO time, in UTC unless it has an offset. A spreadsheet's ambiguous local forms give `None`."""
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        return None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def collect(file: str, rows: Iterable[Row], allowance: Allowance) -> list[Row]:
    """Return the rows as a list. Raises `InputError` as soon as a table of them would pass a limit."""
    kept: list[Row] = []
    width = filled = cells = 0
    for row in rows:
        kept.append(row)
        if len(row.cells) > width:
            width = len(row.cells)
            if width > MAX_COLUMNS:
                cause = f"the row has {width:,} cells; the limit is {MAX_COLUMNS:,}"
                raise InputError(cause, file, row.number)
        filled += len(row.cells) - row.cells.count("")
        cells = filled + (len(kept) * width - filled) // BLANKS_PER_CELL + len(kept) * CELLS_PER_ROW
        allowance.check(file, len(kept), cells)
    allowance.keep(file, len(kept), cells)
    return kept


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
        check_alignment(file, header, [row.cells for row in body])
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


def could_be_header(cells: Iterable[str]) -> bool:
    """Return whether the cells look like names of columns, and not like numbers, sentences or a note."""
    return not any(
        re.match(r"\s*-?\d", cell) or cell.endswith(":") or len(cell.split(None, NAME_WORDS)) > NAME_WORDS
        for cell in cells
    )


def check_alignment(file: str, header: Sequence[str], body: Sequence[Sequence[str]]) -> None:
    """Raise `InputError` if each heading seems to stand one column to the left of its cells.

    R's write.table puts no heading over its row numbers, and a spreadsheet pads that header at the wrong end.
    A table of numbered rows whose last column has no heading looks the same, so neither is assumed.
    """
    if len(header) < 2 or header[-1] or not all(header[:-1]) or len(body) < 2:
        return
    numbered = all(len(cells) == len(header) and cells[0].isdecimal() for cells in body)
    filled = 2 * sum(bool(cells[-1].strip()) for cells in body) > len(body)
    if numbered and filled and len({cells[0] for cells in body}) == len(body):
        raise InputError(
            "the last column has no heading, and the first may be R's row numbers. If this came from R's "
            "write.table, move the headings one cell to the right; otherwise give the last column a heading",
            file,
        )


def _header_index(top: Sequence[Row]) -> int:
    return next(index for index, row in enumerate(top) if not _is_note(row, top[index + 1 :]))


def _is_note(row: Row, below: Sequence[Row]) -> bool:
    """Return whether a row is a title or note: one or two cells above a table that is wider than they are."""
    filled = sum(bool(cell.strip()) for cell in row.cells)
    wider = [
        other
        for other in below
        if _extent(other.cells) > _extent(row.cells) or (filled == 1 and len(other.cells) > len(row.cells))
    ]
    if filled > 2 or 2 * len(wider) <= len(below):
        return False
    # Texts with unquoted commas make most rows wider than a header of two names, but give it no successor.
    adjoining = below[0].number == row.number + 1
    return not (
        filled == 2 and adjoining and could_be_header(row.cells) and not could_be_header(wider[0].cells)
    )


def _extent(cells: Sequence[str]) -> int:
    return next((index for index in range(len(cells), 0, -1) if cells[index - 1].strip()), 0)
