"""CSV and its relatives."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from adapters.tables.table import Row
from ciphe.errors import InputError

SEPARATORS = ",\t;|"
SAMPLE_ROWS = 30
SAMPLE_CHARACTERS = 500_000

_QUOTED = re.compile(r'(?<![^,\t;|\r\n ])"(?:[^"]++|"")*+"?')

# BERTopic and Label Studio put several whole documents in one cell. The file's own size is limited instead.
csv.field_size_limit(2**31 - 1)


def read_rows(file: str, text: str) -> list[Row]:
    """Return the rows that are not blank. Raises `InputError` for broken quoting or a file cut short."""
    try:
        rows = list(stream_rows(file, text))
    except InputError:
        # Scripts often join texts with tabs and quote nothing.
        rows = list(_rows(file, text, "\t", quoted=False))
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
    lines = re.finditer(r"[^\r\n]+", _QUOTED.sub("", text[:SAMPLE_CHARACTERS]))
    top = [line[0] for line in islice(lines, SAMPLE_ROWS)]
    return _rows(file, text, max(SEPARATORS, key=lambda separator: _regularity(top, separator)), quoted=True)


def _regularity(lines: Sequence[str], separator: str) -> tuple[int, bool, int]:
    """Rank a separator by how many lines it splits, and splits into equally many cells."""
    counts = Counter(line.count(separator) for line in lines if separator in line)
    alike, count = max(((alike, count) for count, alike in counts.items()), default=(0, 0))
    # Where another separator does as well as the comma, the commas are decimal.
    return counts.total() + alike, alike > 1 and separator != ",", count


def _rows(file: str, text: str, separator: str, *, quoted: bool) -> Iterator[Row]:
    # A StringIO would take four bytes a character.
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")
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
