"""Matrices with a column for each topic, and files that hold one column of labels in their place."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ciphe.adapters.documents.labels import is_outlier, label_of
from ciphe.adapters.documents.layout import (
    COUNTERS,
    LABELS,
    NAMES,
    SAMPLE_ROWS,
    WEIGHTS,
    is_among,
    position_of,
)
from ciphe.adapters.documents.weights import (
    BLANK_ROW,
    Assignment,
    Matrix,
    Names,
    counts_up,
    is_fraction,
    is_missing,
    is_number,
    number_in,
    strongest,
)
from ciphe.adapters.tables import Row, Table, column_key
from ciphe.errors import InputError

Sample = Sequence[Sequence[str]]

MAX_TOTAL = 1.05
"""Of a document's proportions, once they are rounded."""

_NUMBERED_TOPIC = re.compile(r"([ptvx]?|\D*(?:topic|theta|cluster|prob)\D*)\d+(\D*)")


class NoWeights(InputError):
    """The columns are not those of a matrix."""


class _Layout(NamedTuple):
    """Columns by their position."""

    topics: dict[int, str]
    names: dict[int, str]
    """The headings of the columns that may name the documents, the likeliest first."""
    label_at: int | None = None


class WideRows:
    """Yields a matrix's rows at their full width, and a blank one with no cells. Raises `InputError`."""

    def __init__(self, file: str, header: Sequence[str] | None, sample: Sample, rows: Iterable[Row]) -> None:
        self._file, self._rows = file, rows
        self._width = width = len(header or sample[0])
        columns = _columns(sample, width)
        self._fewest = width - 1 if not any(columns[-1]) else width  # MALLET ends its rows with a tab.
        self.layout = _checked(file, _headed(header, columns) if header else _bare(columns), columns)
        self.names = [Names(heading, []) for heading in self.layout.names.values()]
        """Of the rows that have been yielded."""

    def __iter__(self) -> Iterator[Row]:
        for number, cells in self._rows:
            if not any(cells):
                if not self.names:
                    yield Row(number, [])
                continue
            if len(cells) < self._fewest or any(cells[self._width :]):
                cause = f"the row has {len(cells)} cells and the first has {self._width}"
                raise InputError(cause, self._file, number)
            cells += [""] * (self._width - len(cells))
            for index, names in zip(self.layout.names, self.names, strict=True):
                names.cells.append(cells[index].strip())
            yield Row(number, cells)


def read(file: str, header: Sequence[str] | None, sample: Sample, rows: Iterable[Row]) -> Matrix:
    """Return each row's strongest topic, or its label where there are no weights. Raises `InputError`."""
    wide = WideRows(file, header, sample, rows)
    layout = wide.layout
    topics = list(layout.topics.values())
    found: list[Assignment] = []
    for number, cells in wide:
        if not cells:
            found.append(BLANK_ROW)
            continue
        label = "" if layout.label_at is None else label_of(cells[layout.label_at])
        if topics and not is_outlier(label):
            found.append(strongest(topics, [cells[index] for index in layout.topics], file, number))
        else:
            found.append(Assignment(label, 1))
    return Matrix(file, found, wide.names)


def has_topic_columns(table: Table) -> bool:
    """Return whether a table holds proportions under headings such as Topic1 and Topic2."""
    sample = [row.cells for row in table.rows[:SAMPLE_ROWS]]
    return bool(_numbered_topics(table.header, _columns(sample, len(table.header))))


def _columns(sample: Sample, width: int) -> list[list[str]]:
    return [[cells[index] if index < len(cells) else "" for cells in sample] for index in range(width)]


def _headed(header: Sequence[str], columns: Sample) -> _Layout:
    others = (*NAMES, *COUNTERS, *LABELS, *WEIGHTS)
    topics = [
        index
        for index, column in enumerate(columns)
        if header[index]
        and (any(map(is_number, column)) or all(map(is_missing, column)))
        and (not is_among(header[index], others) or _is_named_like_another(header[index], column))
        and not (index == 0 and counts_up(column, 3))
    ]
    if numbered := _numbered_topics(header, columns):
        totals = _totals([columns[index] for index in numbered])
        topics = [index for index in topics if index in numbered or _is_share(columns[index], totals)]

    rest = [index for index in range(len(header)) if index not in topics and any(columns[index])]
    label_at = position_of(header, LABELS if topics else (*LABELS, "x"))  # R heads a vector with x.
    rest = [index for index in rest if index != label_at]
    named = [index for name in NAMES if (index := position_of(header, [name])) in rest]
    counters = [index for name in COUNTERS if (index := position_of(header, [name])) in rest]
    words = [index for index in rest if not all(map(is_number, columns[index]))]
    likeliest = [*(index for index in (*named, 0) if index in words), *named, *counters, 0]
    names = {index: header[index] for index in (*likeliest, *words) if index in rest}
    if not any(index in rest for index in likeliest):
        names = {index: heading for index, heading in names.items() if _is_distinct(columns[index])}
    return _Layout({index: label_of(header[index]) for index in topics}, names, label_at)


def _is_named_like_another(heading: str, column: Sequence[str]) -> bool:
    """Return whether a column is a topic, though headed Files or Labels. One headed Probability is not."""
    return any(map(is_fraction, column)) and not is_among(heading, WEIGHTS)


def _numbered_topics(header: Sequence[str], columns: Sample) -> list[int]:
    """Return the one run of numbered columns that holds proportions, if there is just one."""
    runs = defaultdict(list)
    for index, heading in enumerate(header):
        if parts := _NUMBERED_TOPIC.fullmatch(column_key(heading[:100])):
            runs[parts.groups()].append(index)
    found = [run for run in runs.values() if len(run) > 1 and _are_proportions([columns[i] for i in run])]
    return found[0] if len(found) == 1 else []


def _are_proportions(columns: Sample) -> bool:
    cells = [cell for column in columns for cell in column if not is_missing(cell)]
    positive = all(number_in(cell) >= 0 for cell in cells)
    return positive and any(map(is_fraction, cells)) and max(_totals(columns)) <= MAX_TOTAL


def _totals(columns: Sample) -> list[float]:
    return [sum(map(number_in, filter(is_number, cells))) for cells in zip(*columns, strict=True)]


def _is_share(column: Sequence[str], totals: Sequence[float]) -> bool:
    """Return whether a column fits in what the numbered topics leave, as a renamed topic does."""
    shares = _totals([column])
    return any(shares) and all(0 <= own <= MAX_TOTAL - rest for own, rest in zip(shares, totals, strict=True))


def _bare(columns: Sample) -> _Layout:
    if len(columns) > 2 and _holds_names(columns[0], columns) and _holds_names(columns[1], columns):
        names = {1: "name", 0: "docnum"}  # MALLET's.
    elif len(columns) > 1 and _holds_names(columns[0], columns):
        names = {0: ""}
    else:
        names = {}
    return _Layout({index: str(index - len(names)) for index in range(len(names), len(columns))}, names)


def _holds_names(column: Sequence[str], columns: Sample) -> bool:
    """Tell names from weights. A name may be a whole number, but is never a fraction."""
    if any(map(is_fraction, column)) and all(is_number(cell) or is_missing(cell) for cell in column):
        return False
    if not all(is_number(cell) or is_missing(cell) for cell in column) or counts_up(column, 3):
        return True
    weights = any(is_fraction(cell) for other in columns for cell in other)
    return weights and all(map(str.isdecimal, column)) and _is_distinct(column)


def _is_distinct(column: Sequence[str]) -> bool:
    return len(set(column)) == len(column)


def _checked(file: str, layout: _Layout, columns: Sample) -> _Layout:
    """Return the layout, with a lone column of whole numbers as its labels. Raises `InputError`."""
    fractional = {index for index in layout.topics if any(map(is_fraction, columns[index]))}
    if len(layout.topics) < 2:
        whole = [index for index in layout.topics if any(map(is_number, columns[index])) and not fractional]
        if layout.label_at is None and not whole:
            raise NoWeights("a matrix needs a column of numbers for each topic, and at least two", file)
        return _Layout({}, layout.names, whole[0] if layout.label_at is None else layout.label_at)
    proportions = any(0 < number_in(cell) < 1 for index in fractional for cell in columns[index])
    for index in layout.topics:
        # A column of years or word counts would be every document's strongest topic.
        if proportions and index not in fractional and any(number_in(cell) > 1 for cell in columns[index]):
            cause = f"column {index + 1} holds whole numbers, so it cannot be a topic's weights; remove it"
            raise NoWeights(cause, file)
    return layout
