"""The researcher's own embeddings of the documents, from a file or an array."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ciphe.adapters.documents import matrices, wide_matrices
from ciphe.adapters.documents.row_matching import DocumentRows, MatrixRows, places_in
from ciphe.adapters.documents.weights import is_missing, is_number, number_in
from ciphe.adapters.tables import File, Row
from ciphe.design import VECTOR_TYPE, Document
from ciphe.errors import InputError

MAX_DIMENSIONS = 256
"""Longer vectors are projected onto so many principal axes, since a study keeps them all."""
ROWS_FITTED = 3000

_LIST = re.compile(r"\[[-+0-9.,eE\s]+\]")
_PUNCTUATION = str.maketrans("[],", "   ")


class Vectors(NamedTuple):
    rows: MatrixRows
    values: NDArray[np.float16]
    """Unit vectors, and zeros for a document that has none."""

    def by_id(self, rows: DocumentRows, documents: Mapping[int, Document]) -> dict[str, bytes]:
        """Return the vectors of the documents, which are given by row. Raises `InputError`."""
        places, known = places_in(self.rows, rows), np.asarray(self.values.any(axis=1))
        return {
            document.id: self.values[place].tobytes()
            for row, document in documents.items()
            if (place := places[row]) is not None and known[place]
        }


def read_vectors(file: File) -> Vectors:
    """Return the vectors in a NumPy file, or in a table with a row for each document. Raises `InputError`."""
    if (array := matrices.numpy_array(file)) is not None:
        return vectors_of(array, file.name)
    try:
        wide = wide_matrices.WideRows(file.name, *_spread(*matrices.opened(file, counted=True)))
    except wide_matrices.NoWeights as error:
        cause = (
            "expected a row for each document, with its id if you wish and otherwise only its vector. "
            "Lists in Parquet are not read; save those with numpy.save"
        )
        raise InputError(cause, file.name) from error
    width = len(wide.layout.topics)
    values: list[NDArray[np.float32]] = []
    blank = set()
    for number, cells in wide:
        if not cells:
            blank.add(len(values))
        numbers = [cells[index] for index in wide.layout.topics] if cells else [""] * width
        values.append(_numbers(numbers, file.name, number))
    found = vectors_of(np.array(values), file.name)
    return found._replace(rows=MatrixRows(file.name, len(values), wide.names, blank))


def _spread(
    header: list[str] | None, sample: list[list[str]], rows: Iterator[Row]
) -> tuple[list[str] | None, list[list[str]], Iterator[Row]]:
    """Give each number its own column, where a table has one column of lists such as [0.1, 0.2]."""
    at = next((index for index, cell in enumerate(sample[0]) if _LIST.fullmatch(cell)), None)
    if at is None or header is None:
        return header, sample, rows

    def spread(cells: list[str]) -> list[str]:
        return [*cells[:at], *cells[at + 1 :], *" ".join(cells[at : at + 1]).translate(_PUNCTUATION).split()]

    numbered = map(str, range(len(spread(sample[0])) - len(header) + 1))
    header = [*header[:at], *header[at + 1 :], *numbered]
    return header, list(map(spread, sample)), (Row(number, spread(cells)) for number, cells in rows)


def _numbers(cells: Sequence[str], file: str, row: int) -> NDArray[np.float32]:
    try:
        return np.array(cells, np.float32)
    except ValueError:
        if wrong := [cell for cell in cells if not is_number(cell) and not is_missing(cell)]:
            raise InputError(f"“{wrong[0][:40]}” is not a number", file, row) from None
        return np.array(list(map(number_in, cells)), np.float32)


def vectors_of(matrix: Any, source: str) -> Vectors:
    """Return a dense or sparse matrix's rows as vectors. Raises `InputError`."""
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    if matrix.ndim != 2 or matrix.dtype.kind not in "fiub" or matrix.shape[1] < 2 or not matrix.shape[0]:
        found = f"found {matrix.dtype} in shape {matrix.shape}"
        raise InputError(f"expected a row of two or more numbers for each document, and {found}", source)
    matrix = matrix.astype(np.float32)
    numbers = matrix if isinstance(matrix, np.ndarray) else matrix.data
    if np.isinf(numbers).any():
        raise InputError("a vector holds an infinite number", source)
    numbers[np.isnan(numbers)] = 0
    matrix = normalize(matrix, copy=False)
    if matrix.shape[1] > MAX_DIMENSIONS:
        fitted = matrix[:: math.ceil(matrix.shape[0] / ROWS_FITTED)]
        axes = randomized_svd(fitted, MAX_DIMENSIONS, n_iter=1, random_state=0)[2]
        matrix = normalize(matrix @ axes.T, copy=False)
    dense = matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
    return Vectors(MatrixRows(source, len(dense)), dense.astype(VECTOR_TYPE))
