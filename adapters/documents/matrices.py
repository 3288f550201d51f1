"""Documents-by-topics matrices: NumPy, CSV and both of MALLET's layouts."""

import io
import math
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import PureWindowsPath
from typing import NamedTuple

from adapters.documents.labels import label_of
from adapters.documents.layout import IDS, LABELS
from adapters.tables import File, Row, column_key
from ciphe.errors import InputError

SAMPLE_ROWS = 50

_NUMPY = b"\x93NUMPY"
_NAME_COLUMNS = {column_key(name) for name in (*IDS, "doc", "document", "name", "filename", "index")}
_NOT_TOPICS = _NAME_COLUMNS | {column_key(name) for name in LABELS} | {"", "unnamed0"}


class Assignment(NamedTuple):
    label: str
    """Blank for a document with no topic."""
    probability: float


class _Layout(NamedTuple):
    width: int
    topics: dict[int, str]
    """Labels by the position of their column."""
    name_at: int | None


_NO_TOPIC = Assignment("", 0)


def assignments(file: File, count: int, ids: Sequence[str] | None) -> list[Assignment]:
    """Return the strongest topic of each of `count` documents.

    Rows are matched by name where the matrix names the documents by their `ids`, and otherwise by position.
    """
    if file.members:
        raise InputError("it holds several arrays; save the dense matrix alone with numpy.save", file.name)
    found, names = (_from_numpy(file), []) if file.data.startswith(_NUMPY) else _from_text(file)
    if len(found) != count:
        raise InputError(
            f"the matrix has {len(found):,} rows and there are {count:,} documents. It needs a row "
            "for each, in the same order; some tools drop empty documents without saying so",
            file.name,
        )
    if not names or ids is None:
        return found
    for keys in (names, [PureWindowsPath(name).stem for name in names]):
        by_name = dict(zip(keys, found, strict=True))
        if by_name.keys() == set(ids) and len(by_name) == count:
            return [by_name[id] for id in ids]
    if (unknown := set(names) - set(ids)) and len(unknown) < len(set(names)) and not _counts_up(names):
        raise InputError(f"it names a document “{min(unknown)}” that is not in the documents file", file.name)
    return found


def _from_numpy(file: File) -> list[Assignment]:
    import numpy as np

    try:
        matrix = np.load(io.BytesIO(file.data), allow_pickle=False)
    except Exception as error:  # The header is Python source, and its parser raises what it likes.
        raise InputError("the NumPy file is damaged, or holds objects and not numbers", file.name) from error
    if matrix.ndim == 1 and matrix.dtype.kind in "iu":
        return [Assignment(str(label), 1) for label in matrix.tolist()]
    if matrix.ndim != 2 or matrix.dtype.kind not in "fiub" or matrix.shape[1] < 2:
        cause = f"expected numbers in documents by topics, and found {matrix.dtype} in shape {matrix.shape}"
        raise InputError(cause, file.name)
    if len(broken := np.flatnonzero(~np.isfinite(matrix).all(axis=1))):
        raise InputError("a weight is missing or infinite", file.name, int(broken[0]) + 1)
    rows = zip(
        matrix.argmax(axis=1).tolist(), matrix.max(axis=1).tolist(), matrix.min(axis=1).tolist(), strict=True
    )
    return [Assignment(str(topic), high) if high > low else _NO_TOPIC for topic, high, low in rows]


def _from_text(file: File) -> tuple[list[Assignment], list[str]]:
    """Return each row's topic, and its name if rows have names."""
    rows = _rows(file)
    top = list(islice(rows, SAMPLE_ROWS))
    one_hot = all(cell in ("0", "1") for row in top for cell in row.cells)
    header = top.pop(0).cells if not one_hot and _is_header(top[0].cells) else None
    if not top:
        raise InputError("the matrix has no rows", file.name)
    sample = [row.cells for row in top]
    if (
        not header
        and _is_mallet(sample)
        and all(topic.isdecimal() for cells in sample for topic in cells[2::2] if topic)
    ):
        pairs = [(_from_pairs(file, row), "".join(row.cells[1:2])) for row in chain(top, rows)]
        return [found for found, _ in pairs], [name for _, name in pairs]

    layout = _headed(header, sample) if header else _bare(sample)
    _check_topics(file, layout, sample)
    labels, found, names = list(layout.topics.values()), [], []
    for number, cells in chain(top, rows):
        if any(cells[layout.width :]) or len(cells) < layout.width:
            raise InputError(
                f"the row has {len(cells)} cells and the first has {layout.width}", file.name, number
            )
        weights = weights_of(file.name, number, [cells[index] for index in layout.topics])
        high = max(weights)
        found.append(Assignment(labels[weights.index(high)], high) if high > min(weights) else _NO_TOPIC)
        if layout.name_at is not None:
            names.append(cells[layout.name_at].strip())
    return found, names


def _rows(file: File) -> Iterator[Row]:
    """Yield the rows below any title, without comments, and split at spaces where nothing else separates."""
    rows = (row for row in file.stream_rows() if not row.cells[0].startswith("#"))
    top = list(islice(rows, SAMPLE_ROWS))
    start = next((index for index, row in enumerate(top) if any(row.cells[1:])), None)
    if start is None:
        return (Row(number, cells[0].split()) for number, cells in chain(top, rows))
    return chain(top[start:], rows)


def _headed(header: list[str], sample: Sequence[Sequence[str]]) -> _Layout:
    if len(header) + 1 == len(sample[0]) and sample[0][-1]:
        header = ["", *header]  # R writes no heading over its row names.
    keys = [column_key(name) for name in header]
    numeric = {index for cells in sample for index, cell in enumerate(cells) if _is_number(cell)}
    if _is_numbered(sample):
        numeric.discard(0)
    topics = {
        index: label_of(header[index])
        for index, key in enumerate(keys)
        if key not in _NOT_TOPICS and index in numeric
    }
    name_at = next((index for index, key in enumerate(keys) if key in _NAME_COLUMNS), None)
    if name_at is None and 0 not in topics and not _is_numbered(sample):
        name_at = 0
    return _Layout(len(header), topics, name_at)


def _bare(sample: Sequence[Sequence[str]]) -> _Layout:
    if _is_mallet(sample):
        first, name_at = 2, 1
    elif _is_numbered(sample):
        first, name_at = 1, None
    else:
        # A first weight of NaN must not pass the whole column off as names.
        weighted = _is_number(sample[0][0]) or any(0 < _number(cells[0]) < 1 for cells in sample)
        first, name_at = (0, None) if weighted else (1, 0)
    width = len(sample[0]) - (not sample[0][-1])  # MALLET ends its rows with a tab.
    return _Layout(width, {index: str(index - first) for index in range(first, width)}, name_at)


def _check_topics(file: File, layout: _Layout, sample: Sequence[Sequence[str]]) -> None:
    """A column of years or word counts would be every document's strongest topic."""
    if len(layout.topics) < 2:
        raise InputError("a matrix needs a column of numbers for each topic, and at least two", file.name)
    columns = {
        index: [_number(cell) for cells in sample for cell in cells[index : index + 1]]
        for index in layout.topics
    }
    fractional = {index for index, column in columns.items() if any(0 < number < 1 for number in column)}
    for index, column in columns.items():
        if fractional and all(map(float.is_integer, column)) and max(column, default=0) > 1:
            cause = f"column {index + 1} holds whole numbers, so it cannot be a topic's weights; remove it"
            raise InputError(cause, file.name)


def _from_pairs(file: File, row: Row) -> Assignment:
    cells = [cell for cell in row.cells[2:] if cell]
    topics, weights = cells[::2], weights_of(file.name, row.number, cells[1::2])
    if len(topics) != len(weights) or not all(map(str.isdecimal, topics)):
        raise InputError("expected pairs of a topic and its proportion", file.name, row.number)
    return Assignment(topics[weights.index(max(weights))], max(weights)) if topics else _NO_TOPIC


def weights_of(file: str, row: int, cells: Sequence[str]) -> list[float]:
    try:
        weights = list(map(float, cells))
    except ValueError:
        weights = list(map(_number, cells))
    if not math.isfinite(sum(weights)):
        cell = next((cell for cell in cells if not _is_number(cell)), cells[0])
        raise InputError(f"“{cell[:40]}” is not a topic's weight", file, row)
    return weights


def _is_header(cells: Sequence[str]) -> bool:
    """pandas heads a bare matrix with the topics' numbers."""
    words = not any(map(_is_number, cells[2:] or cells[1:])) and not cells[0].isdecimal()
    return words or column_key(cells[0]) in _NOT_TOPICS or _counts_up(cells) or _counts_up(cells[1:], 3)


def _counts_up(cells: Sequence[str], fewest: int = 2) -> bool:
    starts = (0, 1) if len(cells) >= fewest else ()
    return any(list(cells) == [str(n) for n in range(start, start + len(cells))] for start in starts)


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return math.nan


def _is_number(cell: str) -> bool:
    return math.isfinite(_number(cell))


def _is_numbered(sample: Sequence[Sequence[str]]) -> bool:
    return _counts_up([cells[0] for cells in sample], 3)


def _is_mallet(sample: Sequence[Sequence[str]]) -> bool:
    """MALLET writes an index and then a name, which may be a whole number but is never a fraction."""
    names = [cell for cells in sample for cell in cells[1:2]]
    fractions = any(_is_number(name) and not name.isdecimal() for name in names)
    return _is_numbered(sample) and not fractions and not set(names) <= {"0", "1"}
