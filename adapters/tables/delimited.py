"""CSV and its relatives."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from adapters.tables.table import Row
from ciphe.errors import InputError

SEPARATORS = ",\t;|"
SAMPLE_ROWS = 30

# BERTopic and Label Studio put several whole documents in one cell. The file's own size is limited instead.
csv.field_size_limit(2**31 - 1)


def read_rows(file: str, text: str) -> list[Row]:
    """Return the rows that are not blank. Raises `InputError` for broken quoting or a file cut short."""
    try:
        rows = list(stream_rows(file, text))
    except InputError:
        # Scripts often join texts with tabs and quote nothing.
        rows = list(_rows(file, text.encode(), "\t", quoted=False))
        if len({len(row.cells) for row in rows}) > 1 or len(rows[0].cells) == 1:
            raise
    if len(rows) > 2 and not text.endswith(("\n", "\r")):
        *others, last = rows
        if len(last.cells) < min(len(row.cells) for row in others[-SAMPLE_ROWS:]):
            raise InputError(
                "the file ends in the middle of this row; save or fetch it again", file, last.number
            )
    return rows


def stream_rows(file: str, text: str) -> Iterator[Row]:
    data = text.encode()  # A StringIO would take four bytes a character.
    separator = max(SEPARATORS, key=lambda candidate: _regularity(data, candidate))
    return _rows(file, data, separator, quoted=True)


def _regularity(data: bytes, separator: str) -> tuple[int, bool, int]:
    """Rank a separator by how many of the first rows it splits, and splits into equally many cells."""
    widths: Counter[int] = Counter()
    with suppress(InputError):
        for row in islice(_rows("", data, separator, quoted=True), SAMPLE_ROWS):
            widths[len(row.cells)] += len(row.cells) > 1
    count, width = max(((count, width) for width, count in widths.items()), default=(0, 0))
    # Where another separator does as well as the comma, the commas are decimal.
    return widths.total() + count, count > 1 and separator != ",", width


def _rows(file: str, data: bytes, separator: str, *, quoted: bool) -> Iterator[Row]:
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
    reader = csv.reader(
        lines,
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            if any(map(str.strip, cells)):
                yield Row(number, cells)
    except csv.Error as error:
        cause = 'a quotation mark opens a cell and does not close it; write a " inside a cell as ""'
        raise InputError(cause, file, number + 1) from error
