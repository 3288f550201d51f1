"""How much a file may hold, so that a small one cannot fill the memory."""

import sys
from copy import copy

from ciphe.errors import InputError

MAX_BYTES = 1_000_000_000
"""Of a file, and of all that it unpacks to."""
MAX_COLUMNS = 50_000
MAX_ROW_CHARACTERS = 20_000_000
MAX_RESPONSES = 200_000
"""In a table with a row for each person. Such a row takes several times the memory of a document."""
BLANKS_PER_CELL = 8
"""So many blank cells take the memory of a filled one, and count as one."""
CELLS_PER_ROW = 5
"""A row, with the document or answer that is made of it, counts as so many cells more than it has."""

# What any file is allowed. A large one gets more, in proportion to its size.
UNPACKED_BYTES = 100_000_000
ROWS = 1_500_000
CELLS = 10_000_000
PARSER_BYTES = 1_000_000_000


class Allowance:
    """What a file of `size` bytes may grow to as it is read. The files inside it share the one allowance.

    Every method raises `InputError` once a limit is passed.
    """

    def __init__(self, size: int) -> None:
        self.unpacked_bytes = min(max(UNPACKED_BYTES, 20 * size), MAX_BYTES)
        self.rows = max(ROWS, size // 100)
        self.cells = max(CELLS, size // 8)
        self.parser_bytes = PARSER_BYTES + 10 * size
        self._unpacked = self._rows = self._cells = 0

    def for_any_rows(self) -> "Allowance":
        """Return a copy without the limit on rows, for rows that are not kept."""
        other = copy(self)
        other.rows = sys.maxsize
        return other

    def unpack(self, file: str, size: int) -> None:
        """Count `size` more bytes as unpacked."""
        self._unpacked += size
        if self._unpacked > self.unpacked_bytes:
            cause = f"it unpacks to more than {self.unpacked_bytes / 1e6:,.0f} MB, the limit for its size"
            raise InputError(f"{cause}. A plain CSV or JSON file may have {MAX_BYTES / 1e6:,.0f} MB", file)

    def check(self, file: str, rows: int, cells: int = 0) -> None:
        """Check that there is room for a table of this size. Each value in JSON counts as a cell."""
        if self._rows + rows > self.rows:
            raise InputError(f"it has more than {self.rows:,} rows, the limit for its size", file)
        if self._cells + cells > self.cells:
            cause = f"it has more than {self.cells:,} cells or values, the limit for its size"
            raise InputError(f"{cause}; leave out the rows or columns that are not needed", file)

    def keep(self, file: str, rows: int, cells: int = 0) -> None:
        """Count a table of this size as held in memory."""
        self.check(file, rows, cells)
        self._rows += rows
        self._cells += cells


def check_size(file: str, size: int, subject: str) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{subject} {size / 1e6:,.0f} MB; the limit is {MAX_BYTES / 1e6:,.0f} MB", file)


def check_responses(file: str, count: int) -> None:
    if count > MAX_RESPONSES:
        raise InputError(f"it has {count:,} responses; the limit is {MAX_RESPONSES:,}", file)
