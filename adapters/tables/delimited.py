"""CSV and its relatives."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from ciphe.adapters.tables.limits import MAX_ROW_CHARACTERS, Allowance
from ciphe.adapters.tables.table import TITLE_ROWS, Row, collect, could_be_header
from ciphe.errors import InputError

SEPARATORS = ",\t;|"
SAMPLE_ROWS = 30
SAMPLE_BYTES = 500_000

_QUOTED = re.compile(r'(?<![^,\t;|\r\n ])"(?:[^"]++|"")*+"?')
# R's write.table quotes every name, and separates with spaces unless it is told otherwise.
_QUOTED_NAMES = re.compile(rb'(?:\xef\xbb\xbf)?"[^"\r\n]*"([ ,\t;|]"[^"\r\n]*")*\r?\n')
_SPACED_NAMES = re.compile(
    r'"[^"\r\n]*"(( ("[^"\r\n]*"|NA|-?\d[-+.,\deE]*))+\r?\n|\r?\n"[^"\r\n]*" [^\s,;|])'
)
_NO_SEPARATOR = "\x1f"

# BERTopic and Label Studio put several whole documents in one cell. A row's length is limited instead.
csv.field_size_limit(2**31 - 1)


class _QuotingError(InputError):
    pass


def read_rows(file: str, data: bytes, allowance: Allowance) -> list[Row]:
    """Return the rows of UTF-8 text that are not blank.

    Raises `InputError` for broken quoting, a file cut short or one beyond a limit.
    """
    data = _with_doubled_quotes(data)
    separator = _separator(data)
    try:
        rows = _all_rows(file, data, separator, allowance)
    except _QuotingError:
        # Scripts often join texts with tabs and quote nothing.
        rows = _all_rows(file, data, "\t", allowance, quoted=False)
        if len({len(row.cells) for row in rows}) > 1 or len(rows[0].cells) == 1:
            raise
    _split_wrapped_rows(file, rows)
    if _lacks_heading_for_row_names(rows, data, separator):
        rows[0].cells.insert(0, "")
    if len(rows) > 2 and not data.endswith((b"\n", b"\r")):
        *others, last = rows[-SAMPLE_ROWS:]
        if len(last.cells) < min(len(row.cells) for row in others):
            raise InputError(
                "the file ends in the middle of this row; save or fetch it again", file, last.number
            )
    return rows


def stream_rows(file: str, data: bytes, allowance: Allowance, *, blank: bool) -> Iterator[Row]:
    data = _with_doubled_quotes(data)
    return _rows(file, data, _separator(data), allowance, blank=blank)


def _separator(data: bytes) -> str:
    """Guess the separator from the first lines."""
    sample = data[:SAMPLE_BYTES].decode("utf-8-sig", "ignore")
    if _SPACED_NAMES.match(sample):
        return " "
    lines = re.finditer(r"[^\r\n]+", _QUOTED.sub('""', sample))
    top = [line[0] for line in islice(lines, SAMPLE_ROWS)]
    best = max(SEPARATORS, key=lambda separator: _regularity(top, separator))
    return _NO_SEPARATOR if _is_one_column(top, best) else best


def _is_one_column(lines: Sequence[str], separator: str) -> bool:
    """Return whether the lines are one word and then sentences, in which the separator is punctuation."""
    if not (lines and lines[0].isidentifier()):
        return False
    split = [line for line in lines if separator in line]
    between_cells = re.compile(rf"{re.escape(separator)}([^\s\d]|\d+$)")
    punctuated = all(f"{separator} " in line and not between_cells.search(line) for line in split)
    return punctuated or 2 * len(split) < len(lines) - 1


def _regularity(lines: Sequence[str], separator: str) -> tuple[int, bool, int]:
    """Rank a separator by how many lines it splits, and splits into equally many cells."""
    counts = Counter(line.count(separator) for line in lines if separator in line)
    alike, count = max(((alike, count) for count, alike in counts.items()), default=(0, 0))
    # Where another separator does as well as the comma, the commas are decimal.
    return counts.total() + alike, alike > 1 and separator != ",", count


def _with_doubled_quotes(data: bytes) -> bytes:
    """Return the text with CSV's `""` for the `\\"` that R's write.table puts inside a cell."""
    escaped = _QUOTED_NAMES.match(data) and re.search(rb'\\"[^"\r\n,;\t|]', data)
    return data.replace(b'\\"', b'""') if escaped else data


def _all_rows(
    file: str, data: bytes, separator: str, allowance: Allowance, *, quoted: bool = True
) -> list[Row]:
    if data.count(b"\n") > allowance.rows:
        # There may be too many rows, which is cheaper to find out without keeping them.
        deque(_rows(file, data, separator, allowance, quoted=quoted), maxlen=0)
    return collect(file, _rows(file, data, separator, allowance, quoted=quoted), allowance)


def _rows(
    file: str, data: bytes, separator: str, allowance: Allowance, *, quoted: bool = True, blank: bool = False
) -> Iterator[Row]:
    number = length = 0

    def lines() -> Iterator[str]:
        """Stop a row that is too long before the reader has built it."""
        nonlocal length
        text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", newline="")
        while line := text.readline(MAX_ROW_CHARACTERS + 1):
            length += len(line)
            if length > MAX_ROW_CHARACTERS:
                cause = f"the row has more than {MAX_ROW_CHARACTERS:,} characters, which is the limit"
                raise InputError(f"{cause}, or a quotation mark in it is never closed", file, number + 1)
            yield line

    reader = csv.reader(
        lines(),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    try:
        for number, cells in enumerate(reader, 1):
            length = 0
            if number > allowance.rows:
                allowance.check(file, number)
            if any(map(str.strip, cells)) or (blank and len(cells) > 1):
                yield Row(number, cells)
    except csv.Error as error:
        cause = 'a quotation mark opens a cell and does not close it; write a " inside a cell as ""'
        raise _QuotingError(cause, file, number + 1) from error


def _split_wrapped_rows(file: str, rows: Sequence[Row]) -> None:
    """Split each row that is one quoted cell which holds the whole row.

    A spreadsheet that expects another separator opens each line as one cell, and quotes some when it saves.
    """
    start = next((index for index, row in enumerate(rows[:TITLE_ROWS]) if len(row.cells) > 1), None)
    if start is None:
        return
    width = max(len(row.cells) for row in rows[start : start + 2])
    for number, cells in islice(rows, start + 1, None):
        holds_quoted_cell = not any(cells[1:]) and re.search('(^|[,;])"', cells[0])
        if not (holds_quoted_cell or (len(cells) == 1 and width > 3)):
            continue
        if re.search("[,;] ", _QUOTED.sub("", cells[0])):
            continue  # It is a sentence.
        with suppress(csv.Error):
            inner = next(csv.reader([cells[0]], delimiter=_separator(cells[0].encode()), strict=True))
            if len(inner) == width:
                cells[:] = inner
            elif len(inner) > max(3, width // 2):
                cause = "the whole row is one quoted cell, as some spreadsheets save it"
                raise InputError(f"{cause}; use the original file", file, number)


def _lacks_heading_for_row_names(rows: Sequence[Row], data: bytes, separator: str) -> bool:
    """Return whether the first row is a header that is one cell short, as R's write.table leaves it."""
    # Without R's quotation marks, a comma too many in every row may as well be part of a text.
    if len(rows) < 2 or (separator == "," and not _QUOTED_NAMES.match(data)):
        return False
    header, body = rows[0].cells, rows[1:]
    return (
        not could_be_header(body[0].cells)
        and all(len(row.cells) == len(header) + 1 for row in body)
        and any(row.cells[-1] for row in body)
        and len({row.cells[0] for row in body}) == len(body)
        and (len(header) > 1 or _QUOTED_NAMES.match(data) is not None)
    )
