"""CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

# Leading apostrophes count too, or text that already has one could not be told from text that was given one.
_RISKY = re.compile(r"'*[=+\-@＝＋－＠\s]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")


def to_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Return CSV in which text that could run as a formula has an apostrophe in front. `None` is blank.

    Lines end in CRLF, so write it as bytes or with `newline=""`.
    """
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(map(_escape, header))
    writer.writerows(map(_escape, row) for row in rows)
    return out.getvalue()


def unescape(cell: str) -> str:
    """Return the text that `to_csv` was given for this cell."""
    return cell[1:] if cell.startswith("'") and _RISKY.match(cell) else cell


def _escape(cell: object) -> object:
    risky = isinstance(cell, str) and _RISKY.match(cell) and not _NEGATIVE_NUMBER.fullmatch(cell)
    return f"'{cell}" if risky else cell
