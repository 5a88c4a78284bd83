"""Photos' vectors, smoothed over their nearest neighbours."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from tagscout.core.arrays import Floats, Ints, Sparse
from tagscout.core.protocols.tags import Observed

AT_ONCE = 2048  # photos or tags
TOURED = 20_000  # pairs, from which it pays to take near photos together
GATHERED = 64  # rows copied at once: they stay in the processor's cache


@dataclass(frozen=True)
class Context:
    """A photo is judged by its own vector blended with the mean of its k nearest, which has weight `weight`."""

    k: int
    weight: float

    def blend(self, seen: Observed, photos: Ints) -> Sparse:
        """Rows that sum to 1: times the collection's vectors, they give these photos' blended ones."""
        near, width = seen.neighbours.photos[photos, : self.k], 1 + min(self.k, seen.neighbours.photos.shape[1])
        weights, columns = np.empty((len(photos), width), np.float32), np.empty((len(photos), width), np.int32)
        weights[:, 1:], columns[:, 1:] = (near >= 0) * np.float32(self._share), np.maximum(near, 0)
        weights[:, 0], columns[:, 0] = 1 - weights[:, 1:].sum(axis=1), photos
        starts = np.arange(len(photos) + 1, dtype=np.int32) * width
        return csr_array((weights.ravel(), columns.ravel(), starts), shape=(len(photos), len(seen.collection)))

    def vectors(self, seen: Observed, photos: Ints) -> Floats:
        return self.blend(seen, photos) @ seen.index.vectors

    def outside(self, seen: Observed, vector: Floats, near: Ints) -> Floats:
        """The same for a picture that is not in the collection."""
        return vector + np.float32(self._share) * (seen.index.vectors[near[: self.k]] - vector).sum(axis=0)

    def by_block(self, seen: Observed, photos: Ints) -> Iterator[tuple[Ints, Ints, Ints, Floats]]:
        """Some pairs' photos, a block at a time: its pairs, their rows in it, its photos and their vectors."""
        turns = seen.index.turns[photos] if len(photos) > TOURED else photos
        order = np.argsort(turns, kind="stable")
        starts = np.flatnonzero(np.diff(turns[order], prepend=-1))
        for pairs in np.split(order, starts[AT_ONCE::AT_ONCE]):
            _, first, rows = np.unique(turns[pairs], return_index=True, return_inverse=True)
            block = photos[pairs[first]]
            yield pairs, rows, block, self.vectors(seen, block)

    @property
    def _share(self) -> float:
        return self.weight / (1 + self.weight) / max(1, self.k)


def dots(left: Floats, rows: Ints, right: Floats, others: Ints) -> Floats:
    """left[rows] · right[others], row by row, without a copy of them all."""
    result = np.empty(len(rows), np.float32)
    for part in (slice(start, start + GATHERED) for start in range(0, len(rows), GATHERED)):
        np.vecdot(left.take(rows[part], axis=0), right.take(others[part], axis=0), out=result[part])
    return result
