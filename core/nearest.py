"""Exact nearest neighbours by blocks of matrix products: what every search here is made of."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from tagscout.core.arrays import Bools, Floats, Ints

GATHERED = 256  # rows copied at once: they stay in the processor's cache for the product
NOISE = 1e-5  # more than a product of unit vectors changes with the order of its sum
_NONE = np.iinfo(np.int64).max  # the key of an empty place


@dataclass(frozen=True)
class Neighbours:
    """For each query, the nearest photos, nearest first; ties go to the lower number.

    Where there are too few, the photo is -1 and the similarity 0.
    """

    photos: Ints
    similarities: Floats

    @classmethod
    def none(cls, count: int, k: int) -> Self:
        return cls(np.full((count, k), -1, np.int32), np.zeros((count, k), np.float32))

    @classmethod
    def of(cls, rows: Ints, photos: Ints, similarities: Floats, count: int, k: int) -> Self:
        """The best k for each of `count` queries, out of (row, photo, similarity) in the order of their rows."""
        sizes = np.bincount(rows, minlength=count)
        keys = np.full((count, sizes.max(initial=k)), _NONE)
        keys[np.arange(keys.shape[1]) < sizes[:, None]] = _keys(photos, similarities)
        return cls._best(keys, k)

    @classmethod
    def merged(cls, parts: Iterable["Neighbours"], k: int) -> Self:
        """The best k for each query, out of lists that share no photo."""
        return cls._best(np.hstack([_keys(part.photos, part.similarities) for part in parts]), k)

    @classmethod
    def _best(cls, keys: Ints, k: int) -> Self:
        keys.sort()
        photos, bits = keys[:, :k].astype(np.int32), (keys[:, :k] >> 32).astype(np.int32)
        return cls(photos, np.where(photos < 0, 0, _sortable(~bits).view(np.float32)))

    @property
    def floor(self) -> Floats:
        """What a photo must reach to enter each list."""
        return np.where(self.photos[:, -1] < 0, -np.inf, self.similarities[:, -1])

    def take(self, rows: Ints | slice) -> "Neighbours":
        return Neighbours(self.photos[rows], self.similarities[rows])

    def put(self, rows: Ints, found: "Neighbours") -> None:
        self.photos[rows], self.similarities[rows] = found.photos, found.similarities


def products(queries: Floats, vectors: Floats, photos: Ints) -> Floats:
    """queries · vectors[photos]ᵀ, without a copy of all those rows."""
    result = np.empty((len(queries), len(photos)), np.float32)
    step = GATHERED if len(queries) < 32 else 4 * GATHERED
    for start in range(0, len(photos), step):
        part = slice(start, start + step)
        np.matmul(queries, vectors[photos[part]].T, out=result[:, part])
    return result


def contenders(block: Floats, k: int, noise: float = 0, floor: Floats | None = None) -> tuple[Ints, Ints]:
    """Rows and columns of each row's k largest entries, and of those within `noise` of them.

    Entries that are -inf or under the row's `floor` never count. Of a crowd of ties, the first 2k do.
    """
    bar = np.full(len(block), np.finfo(np.float32).min)
    if block.shape[1] > k:
        bar = np.maximum(bar, np.partition(block, -k)[:, -k])
    bar = (bar if floor is None else np.maximum(bar, floor))[:, None]
    chosen: Bools = block >= bar - noise
    if np.count_nonzero(chosen) > len(block) * (k + 1):
        crowded = np.flatnonzero(chosen.sum(axis=1) > 3 * k)
        tied = chosen[crowded] & (block[crowded] <= bar[crowded] + noise)
        chosen[crowded] &= ~tied | (tied.cumsum(axis=1, dtype=np.int32) <= 2 * k)
    return np.divmod(np.flatnonzero(chosen), block.shape[1])


def settle(
    block: Floats, queries: Floats, vectors: Floats, photos: Ints, k: int, floor: Floats | None = None
) -> Neighbours:
    """The best k in a block of products of queries × photos, the same to the bit whatever else is in the block.

    A matrix product's last bits depend on its shape, so each contender's product is taken again, alone.
    """
    noise = NOISE * float(np.linalg.norm(queries, axis=1).max(initial=0))
    rows, columns = contenders(block, k, noise, floor)
    found, similarities = photos[columns], np.empty(len(rows), np.float32)
    for start in range(0, len(rows), GATHERED // 4):
        part = slice(start, start + GATHERED // 4)
        similarities[part] = np.einsum("ij,ij->i", queries[rows[part]], vectors[found[part]])
    return Neighbours.of(rows, found, similarities, len(block), k)


def _keys(photos: Ints, similarities: Floats) -> Ints:
    """One integer that sorts as (-similarity, photo) does: sorting those is many times faster than `lexsort`."""
    bits = ~_sortable((similarities + np.float32(0)).view(np.int32))  # adding 0 turns -0 into 0
    return np.where(photos < 0, _NONE, bits.astype(np.int64) << 32 | photos)


def _sortable(bits: Ints) -> Ints:
    """A float's bits as an integer of the same order, and back."""
    return bits ^ (bits >> 31 & 0x7FFFFFFF)
