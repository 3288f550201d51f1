"""Reading a topic model's output: tells which layout a file has, and reads NumPy's."""

import io
from collections.abc import Iterator, Sequence
from itertools import chain, dropwhile, islice
from typing import TYPE_CHECKING, Any

from ciphe.adapters.documents import sparse_matrices, wide_matrices
from ciphe.adapters.documents.document_files import table_of
from ciphe.adapters.documents.layout import COUNTERS, NAMES, SAMPLE_ROWS, TEXTS, is_among
from ciphe.adapters.documents.weights import (
    NO_TOPIC,
    Assignment,
    Matrix,
    counts_up,
    is_fraction,
    is_missing,
    is_number,
    number_in,
    without_trailing_blanks,
)
from ciphe.adapters.tables import File, Row, check_alignment
from ciphe.errors import InputError

if TYPE_CHECKING:
    from numpy.typing import NDArray

_NUMPY = b"\x93NUMPY"


def read_matrix(file: File) -> Matrix:
    """Return the strongest topic of each document in a file of weights or labels. Raises `InputError`."""
    if (array := numpy_array(file)) is not None:
        return Matrix(file.name, _from_numpy(array, file))
    if file.is_text and (listed := sparse_matrices.from_gensim(file)):
        return listed

    # A long table may have any number of rows, since only its documents are kept.
    if long := sparse_matrices.from_long(file, *opened(file, counted=False)):
        return long
    header, sample, rows = opened(file, counted=True)
    return sparse_matrices.from_pairs(file, sample, rows) or wide_matrices.read(
        file.name, header, sample, rows
    )


def opened(file: File, *, counted: bool) -> tuple[list[str] | None, list[list[str]], Iterator[Row]]:
    """Return the header if there is one, the cells of the first rows below it, and all the rows below it."""
    rows = _rows(file, counted)
    top = list(islice(rows, SAMPLE_ROWS))
    sample = [row.cells for row in top if any(row.cells)]
    header = None
    if sample and _is_header(sample[0], sample[1:]):
        header = [name.strip() for name in sample.pop(0)]
        top = list(dropwhile(lambda row: not any(row.cells), top))[1:]
    if not sample:
        raise InputError("the matrix has no rows", file.name)
    if header and all(len(cells) == len(header) + 1 for cells in sample) and any(c[-1] for c in sample):
        header = ["", *header]  # R writes no heading over its row names.
    check_alignment(file.name, header or [], sample)
    return header, sample, chain(top, rows)


def numpy_array(file: File) -> "NDArray[Any] | None":
    """Return the array that `numpy.save` wrote, or `None` for another kind of file. Raises `InputError`."""
    if any(member.data.startswith(_NUMPY) for member in file.members):
        raise InputError("it holds several arrays; save the dense matrix alone with numpy.save", file.name)
    if not file.data.startswith(_NUMPY):
        return None
    import numpy as np

    try:
        return np.asarray(np.load(io.BytesIO(file.data), allow_pickle=False))
    except Exception as error:  # The header is Python source, and its parser raises what it likes.
        cause = "the NumPy file is damaged, or holds objects in a pickle, which is never opened"
        raise InputError(cause, file.name) from error


def _from_numpy(matrix: "NDArray[Any]", file: File) -> list[Assignment]:
    import numpy as np

    numeric = matrix.dtype.kind in "fiub"
    if numeric and len(infinite := np.argwhere(np.isinf(matrix))) and matrix.ndim:
        raise InputError("a weight is infinite", file.name, int(infinite[0, 0]) + 1)
    if matrix.ndim == 1 and (matrix.dtype.kind == "U" or (numeric and not np.nan_to_num(matrix % 1).any())):
        return [Assignment(str(label), 1) for label in matrix.tolist()]
    if matrix.ndim != 2 or not numeric or matrix.shape[1] < 2:
        cause = f"expected numbers in documents by topics, and found {matrix.dtype} in shape {matrix.shape}"
        raise InputError(cause, file.name)
    return strongest_topics(matrix)


def strongest_topics(matrix: "NDArray[Any]", topics: Sequence[str] | None = None) -> list[Assignment]:
    """Return the strongest topic in each row of a documents-by-topics array, whose NaNs it overwrites.

    Without names, the topics are numbered from 0.
    """
    import numpy as np

    topics = topics or list(map(str, range(matrix.shape[1])))
    if matrix.dtype.kind == "f":
        matrix[np.isnan(matrix)] = -np.inf  # gensim's blanks, by way of pandas.
    rows = zip(
        matrix.argmax(axis=1).tolist(), matrix.max(axis=1).tolist(), matrix.min(axis=1).tolist(), strict=True
    )
    return [Assignment(topics[topic], high) if high > low else NO_TOPIC for topic, high, low in rows]


def _rows(file: File, counted: bool) -> Iterator[Row]:
    """Yield the rows below any title or comments, split at spaces where nothing else separates."""
    if file.kind == "json" and all(isinstance(cells, list) for _, cells in file.records):
        return (Row(number, ["" if c is None else str(c) for c in cells]) for number, cells in file.records)
    if file.kind in ("json", "zip"):
        table = table_of(file)
        return chain([Row(0, table.header)], table.rows)
    rows = dropwhile(_is_comment, file.stream_rows(blank=True, counted=counted))
    top = list(islice(rows, SAMPLE_ROWS))
    if all(len(row.cells) == 1 for row in top):
        return (Row(number, " ".join(cells).split()) for number, cells in chain(top, rows))
    titles = [index for index, row in enumerate(top[:-1]) if _is_title(row) and not _has_data(top[:index])]
    return chain(dropwhile(lambda row: not any(row.cells), top[titles[-1] + 1 :]) if titles else top, rows)


def _is_comment(row: Row) -> bool:
    return row.cells[0].startswith(("#", "sep=")) and not any(map(is_fraction, row.cells[1:]))


def _is_title(row: Row) -> bool:
    first, *others = row.cells
    return not any(others) and not is_number(first) and not is_missing(first) and (" " in first or not others)


def _has_data(rows: Sequence[Row]) -> bool:
    return any(any(row.cells[1:]) for row in rows)


def _is_header(first: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Tell headings from a row of weights. They are words, or the topics' numbers as pandas writes them."""
    if all(cell in ("0", "1") for cells in (first, *below) for cell in cells):
        return False
    first = without_trailing_blanks(first)
    if counts_up(first) or counts_up([f"{number_in(cell):g}" for cell in first], 3):
        return True
    headings = first[1:] or first
    if any(is_number(cell) and not cell.isdecimal() for cell in first) or all(map(is_missing, headings)):
        return False
    if first[0] and is_among(first[0], NAMES + COUNTERS + TEXTS):
        return True
    if not any(map(is_number, first[2:] or headings)):
        return not first[0].isdecimal()
    # From gensim, the topics come in the order in which they first occur.
    distinct = all(headings) and len(set(first)) == len(first) > 1
    weights = any(is_fraction(cell) for cells in below for cell in cells)
    beyond_a_weight = any(number > 1 for number in map(float, filter(str.isdecimal, headings)))
    if not first[0]:
        return distinct and all(cells[0] and not is_fraction(cells[0]) for cells in below)
    return distinct and weights and (beyond_a_weight or _has_blanks(below))


def _has_blanks(sample: Sequence[Sequence[str]]) -> bool:
    return not all(map(all, sample))
