"""Topic weights as tools write them, and what is kept of a matrix of them."""

import math
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

from ciphe.adapters.documents.labels import MISSING
from ciphe.adapters.tables import parse_number
from ciphe.errors import InputError


class Assignment(NamedTuple):
    label: str
    """Blank for a document with no topic."""
    probability: float


NO_TOPIC = Assignment("", 0)
BLANK_ROW = Assignment("", -1)
"""Either a document with no topic or a stray row; only the number of documents can tell."""


class Names(NamedTuple):
    """A column of a matrix that may say which document each row is."""

    heading: str
    cells: list[str]


class Matrix(NamedTuple):
    file: str
    rows: list[Assignment]
    names: Sequence[Names] = ()
    """The column that is meant to name the documents comes first."""


def strongest(topics: Sequence[str], cells: Sequence[str], file: str, row: int) -> Assignment:
    """Return the topic with the largest weight, or `NO_TOPIC` if none stands out.

    Missing weights are passed over, since gensim leaves small ones out. Raises `InputError` for other text.
    """
    try:
        weights = list(map(float, filter(None, cells)))
    except ValueError:
        weights = [math.nan]
    if not math.isfinite(sum(weights)):
        cells = ["" if is_missing(cell) else cell for cell in cells]
        weights = [weight_of(cell, file, row) for cell in cells if cell]
    high = max(weights, default=0)
    if not weights or is_flat(high, min(weights), len(weights)):
        return NO_TOPIC
    present = topics if len(weights) == len(topics) else list(compress(topics, cells))
    return Assignment(present[weights.index(high)], high)


def is_flat(high: float, low: float, count: int) -> bool:
    """Return whether a document's weights favour no topic, as those of an empty text do."""
    return high == low and (count > 1 or high == 0)


def weight_of(cell: str, file: str, row: int) -> float:
    """Return a weight, which is 0 if it is missing. Raises `InputError` for other text."""
    if math.isfinite(weight := number_in(cell)):
        return weight
    if is_missing(cell):
        return 0
    raise InputError(f"“{cell[:40]}” is not a topic's weight", file, row)


def number_in(cell: str) -> float:
    """Return a number that may have a decimal comma or a percent sign, or NaN."""
    try:
        number = parse_number(cell.removesuffix("%"))
    except ValueError:
        return math.nan
    return number / 100 if cell.endswith("%") else number


def is_number(cell: str) -> bool:
    return math.isfinite(number_in(cell))


def is_fraction(cell: str) -> bool:
    return is_number(cell) and not number_in(cell).is_integer()


def is_missing(cell: str) -> bool:
    return cell.strip() in MISSING


def without_trailing_blanks(cells: Sequence[str]) -> Sequence[str]:
    """Return a row without the blanks that MALLET and spreadsheets end it with."""
    end = len(cells)
    while end and is_missing(cells[end - 1]):
        end -= 1
    return cells[:end]


def counts_up(cells: Sequence[str], fewest: int = 2) -> bool:
    """Return whether the cells are 0, 1, 2… or 1, 2, 3…"""
    from_either = (all(cell == str(n) for n, cell in enumerate(cells, start)) for start in (0, 1))
    return len(cells) >= fewest and any(from_either)
