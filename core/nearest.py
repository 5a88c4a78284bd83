"""Exact nearest neighbours by blocks of matrix products: what every search here is made of."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tagscout.core.arrays import Floats, Ints, blocks

BLOCK = 1 << 23  # products held at once
GATHERED = 64  # rows copied at once: they stay in the processor's cache for the product
NOISE = 1e-5  # more than a product of unit vectors changes with the order of its sum
NO_FLOOR = np.float32(-1e38)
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

    @property
    def floor(self) -> Floats:
        """What a photo must reach to enter each list."""
        return np.where(self.photos[:, -1] < 0, NO_FLOOR, self.similarities[:, -1])

    def improved(self, rows: Ints, photos: Ints, similarities: Floats) -> "Neighbours":
        """These lists after further photos were offered to them, in the order of their `rows`."""
        count, k = self.photos.shape
        sizes = np.bincount(rows, minlength=count)
        keys = np.full((count, k + sizes.max()), _NONE)
        keys[:, :k] = _keys(self.photos, self.similarities)
        keys[:, k:][np.arange(sizes.max()) < sizes[:, None]] = _keys(photos, similarities)
        keys.sort()
        photos, bits = keys[:, :k].astype(np.int32), (keys[:, :k] >> 32).astype(np.int32)
        return Neighbours(photos, np.where(photos < 0, 0, _sortable(~bits).view(np.float32)))

    def take(self, rows: Ints) -> "Neighbours":
        return Neighbours(self.photos[rows], self.similarities[rows])

    def put(self, rows: Ints, found: "Neighbours") -> None:
        self.photos[rows], self.similarities[rows] = found.photos, found.similarities


def products(queries: Floats, vectors: Floats, photos: Ints) -> Floats:
    """queries · vectors[photos]ᵀ for ascending `photos`, without a copy of all those rows."""
    if len(photos) and photos[-1] - photos[0] + 1 == len(photos):
        return queries @ vectors[photos[0] : photos[-1] + 1].T
    result = np.empty((len(queries), len(photos)), np.float32)
    step = GATHERED if len(queries) < 32 else 8 * GATHERED
    for start in range(0, len(photos), step):
        part = slice(start, start + step)
        np.matmul(queries, vectors[photos[part]].T, out=result[:, part])
    return result


def scan(
    vectors: Floats,
    queries: Floats,
    among: Ints,
    best: Neighbours,
    themselves: Ints | None = None,
    repeatable: bool = True,
) -> Neighbours:
    """Improve each query's `best` with the photos `among` (ascending), but never with the photo that it is itself.

    A matrix product's last bits depend on its shape. With `repeatable`, each contender's product is taken again
    on its own, so the result is the same to the bit however the work was divided.
    """
    k = best.photos.shape[1]
    noise = NOISE * np.linalg.norm(queries, axis=1, keepdims=True) if repeatable else 0
    for photos in blocks(among, max(1, BLOCK // len(queries))):
        block = products(queries, vectors, photos)
        if themselves is not None:
            places = np.searchsorted(photos, themselves) % len(photos)
            own = photos[places] == themselves
            block[own, places[own]] = -np.inf
        rows, columns = _contenders(block, k, best.floor, noise)
        similarities = _one_by_one(queries, rows, vectors, photos[columns]) if repeatable else block[rows, columns]
        best = best.improved(rows, photos[columns], similarities)
    return best


def _contenders(block: Floats, k: int, floor: Floats, noise: Floats | float) -> tuple[Ints, Ints]:
    """Rows and columns of the entries that reach, within `noise`, both their row's floor and its k-th largest."""
    bar = floor[:, None]
    if block.shape[1] > k and (floor == NO_FLOOR).any():
        bar = np.maximum(bar, np.vstack([np.partition(part, -k)[:, [-k]] for part in blocks(block, 16)]))
    chosen = block >= bar - noise
    if np.count_nonzero(chosen) > 3 * k * len(block):
        if (floor > NO_FLOOR).all():  # the floors were too low to do without the k-th largest
            return _contenders(block, k, np.full_like(floor, NO_FLOOR), noise)
        tied = chosen & (block <= bar + noise)  # a crowd of copies: only its first can win
        chosen &= ~tied | (tied.cumsum(axis=1, dtype=np.int32) <= 2 * k)
    return np.divmod(np.flatnonzero(chosen), block.shape[1])


def _one_by_one(queries: Floats, rows: Ints, vectors: Floats, photos: Ints) -> Floats:
    pairs = zip(blocks(rows, GATHERED), blocks(photos, GATHERED), strict=True)
    return np.concatenate([np.empty(0, np.float32), *(np.einsum("ij,ij->i", queries[r], vectors[p]) for r, p in pairs)])


def _keys(photos: Ints, similarities: Floats) -> Ints:
    """One integer that sorts as (-similarity, photo) does: sorting those is many times faster than `lexsort`."""
    bits = ~_sortable((similarities + np.float32(0)).view(np.int32))  # adding 0 turns -0 into 0
    return np.where(photos < 0, _NONE, bits.astype(np.int64) << 32 | photos)


def _sortable(bits: Ints) -> Ints:
    """A float's bits as an integer of the same order, and back."""
    return bits ^ (bits >> 31 & 0x7FFFFFFF)
