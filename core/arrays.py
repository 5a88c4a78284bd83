"""Array types, and the few array helpers that every part needs."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Floats: TypeAlias = NDArray[np.floating]
Ints: TypeAlias = NDArray[np.integer]
Bools: TypeAlias = NDArray[np.bool_]
Sparse: TypeAlias = csr_array

# What a plugin learned, as the store keeps it: arrays, sparse matrices and JSON values, by name.
State: TypeAlias = Mapping[str, Any]


def best(scores: Floats | Ints, count: int | None) -> Ints:
    """Positions of the `count` highest scores (None: all), best first; ties go to the lower position."""
    if count is None or count >= len(scores):
        return np.argsort(-scores, kind="stable")
    if count <= 0:
        return np.empty(0, np.intp)
    contenders = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return contenders[np.argsort(-scores[contenders], kind="stable")[:count]]


def unit(vectors: Floats) -> Floats:
    """Each row at length 1, as float32; a zero row stays zero."""
    vectors = np.asarray(vectors, np.float32)
    lengths = np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None]
    return vectors / np.where(lengths > 0, lengths, 1)


def blocks(items: Any, size: int) -> list[Any]:
    """An array or list in consecutive parts of `size`; the last may be shorter."""
    return [items[start : start + size] for start in range(0, len(items), size)]


def rows_of(matrix: Sparse) -> Ints:
    """The row of each stored entry, to go with `matrix.indices` and `matrix.data`."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def with_data(matrix: Sparse, data: NDArray[Any]) -> Sparse:
    """The same entries holding other values."""
    return csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def ones(matrix: Sparse) -> Sparse:
    """The same entries, each 1."""
    return with_data(matrix, np.ones(matrix.nnz, np.float32))


def lookup(matrix: Sparse, rows: Ints, columns: Ints) -> Floats:
    """The value at each (row, column); 0 where nothing is stored."""
    return matrix[rows, columns] if len(rows) else np.zeros(0, matrix.dtype)


def batches(sizes: Ints, most: int) -> list[slice]:
    """Runs of items whose sizes add up to about `most`."""
    cuts = np.flatnonzero(np.diff(np.cumsum(sizes) // most)) + 1
    return [slice(start, end) for start, end in pairwise([0, *cuts.tolist(), len(sizes)]) if start < end]


def sample(items: Ints, most: int) -> Ints:
    """All of `items`, or a seeded sample of `most` in their order."""
    return items if len(items) <= most else items[np.sort(np.random.default_rng(0).choice(len(items), most, False))]


def sums(groups: Ints, values: Floats, count: int) -> Floats:
    """The sum of the values in each of `count` groups."""
    return np.bincount(groups, values, count).astype(np.float64, copy=False)
