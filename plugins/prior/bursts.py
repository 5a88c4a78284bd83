"""Bursts: one owner's near-identical photos that were tagged in one go, and so speak with one voice."""

import numpy as np
from scipy.sparse import csr_array

from tagscout.core.arrays import Floats, Ints, Sparse, ones
from tagscout.core.protocols.tags import Observed

NEAREST = 5  # neighbours tried; chains of them join a longer burst
SECONDS = 600
ALIKE = 0.9  # the cosine about the collection's mean


def bursts(seen: Observed, mean: Floats) -> Ints:
    """Each photo's burst, numbered from 0.

    Two neighbours share one if their owner and tags are the same, and they are copies of one picture, or were
    taken minutes apart, or have a known owner and look almost the same. A photo with a verdict stands alone.
    """
    from scipy.sparse.csgraph import connected_components

    collection, near = seen.collection, seen.neighbours.photos[:, :NEAREST]
    owner, tags = _marks(collection.facets["owner"].members), _marks(collection.tags)
    free = (tags > 0) & (np.diff(collection.verdicts.indptr) == 0)
    one, place = np.nonzero((near >= 0) & (tags[near] == tags[:, None]) & (owner[near] == owner[:, None]))
    other, centre = near[one, place], float(mean @ mean)
    alike = seen.neighbours.similarities[one, place] - centre >= ALIKE * (1 - centre)
    together = np.abs(collection.taken_at[one] - collection.taken_at[other]) <= SECONDS
    copies = collection.picture[one] == collection.picture[other]
    linked = free[one] & free[other] & (copies | together | (alike & (owner[one] > 0)))
    links = csr_array((np.ones(linked.sum(), bool), (one[linked], other[linked])), shape=(len(near), len(near)))
    return connected_components(links, directed=False)[1]


def _marks(matrix: Sparse) -> Ints:
    """A number for each row, the same for rows with the same entries, and 0 for an empty one."""
    return ones(matrix).astype(np.int64) @ np.random.default_rng(0).integers(1, 1 << 50, matrix.shape[1])
