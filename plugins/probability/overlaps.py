"""How far apart photos are."""

import numpy as np
from scipy.sparse import csr_array

from tagscout.core.arrays import Floats, Ints, Sparse
from tagscout.plugins.probability.catalogue import Profiles

MINUTE, HOUR, DAY = 60, 3600, 86400


def seconds_apart(profiles: Profiles, rows: Ints, columns: slice = slice(None)) -> Floats:
    """From each of `rows` to each of `columns`; infinite where unknown."""
    apart = np.abs(profiles.taken_at[rows, None] - profiles.taken_at[columns]).astype(np.float32)
    return np.where(np.isnan(apart), np.inf, apart)


def km_apart(profiles: Profiles, rows: Ints, columns: slice = slice(None)) -> Floats:
    """From each of `rows` to each of `columns`, in a straight line; infinite where unknown."""
    points, squares = profiles.points, np.square(profiles.points).sum(axis=1)
    apart = (squares[rows, None] + squares[columns] - 2 * points[rows] @ points[columns].T).astype(np.float32)
    return np.where(np.isnan(apart), np.inf, np.sqrt(np.abs(apart)))


def compact(names: Sparse) -> tuple[Ints, Sparse]:
    """The names in use, and the matrix with those columns only: products then cost nothing for the others."""
    used, columns = np.unique(names.indices, return_inverse=True)
    return used, csr_array((names.data, columns, names.indptr), shape=(names.shape[0], len(used)))
