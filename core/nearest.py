"""Nearest neighbours by blocks of matrix products: what every search here is made of."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tagscout.core.arrays import Floats, Ints, blocks
from tagscout.core.rough import Rough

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

    @classmethod
    def first(cls, k: int, keys: Ints) -> Self:
        """The k best of each row of `_keys`, which this sorts."""
        keys.sort()
        photos, bits = keys[:, :k].astype(np.int32), (keys[:, :k] >> 32).astype(np.int32)
        return cls(photos, np.where(photos < 0, 0, _sortable(~bits).view(np.float32)))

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
        return Neighbours.first(k, keys)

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


def scan(vectors: Floats, queries: Floats, among: Ints, best: Neighbours, themselves: Ints | None = None) -> Neighbours:
    """Improve each query's `best` with the photos `among` (ascending), but never with the photo that it is itself.

    A matrix product's last bits depend on its shape. So each contender's product is taken again on its own,
    and the result is the same to the bit however the work was divided.
    """
    noise = NOISE * np.linalg.norm(queries, axis=1, keepdims=True)
    for photos in blocks(among, max(1, BLOCK // len(queries))):
        block = _without(themselves, photos, products(queries, vectors, photos))
        rows, columns = _contenders(block, best.photos.shape[1], best.floor, noise)
        pairs = zip(blocks(rows, GATHERED), blocks(photos[columns], GATHERED), strict=True)
        similarities = [np.vecdot(vectors[photo], queries[row]) for row, photo in pairs]
        best = best.improved(rows, photos[columns], np.concatenate([np.empty(0, np.float32), *similarities]))
    return best


def shortlisted(k: int) -> int:
    """How many photos `skim` looks at closely, to find k."""
    return k + k // 8 + 3


def skim(vectors: Floats, rough: Rough, themselves: Ints, among: Ints, k: int) -> Neighbours:
    """Nearly what `scan` finds for these photos, sooner: only a shortlist from rough products gets true ones."""
    queries, shortlist = vectors[themselves], Neighbours.none(len(themselves), shortlisted(k))
    for photos in blocks(among, max(1, BLOCK // len(queries))):
        block = _without(themselves, photos, rough.products(queries, photos))
        rows, columns = _contenders(block, shortlist.photos.shape[1], shortlist.floor, 0)
        shortlist = shortlist.improved(rows, photos[columns], block[rows, columns])
    lists = zip(blocks(shortlist.photos, 16), blocks(queries[:, None], 16), strict=True)
    similarities = np.concatenate([np.vecdot(vectors.take(photos, axis=0), query) for photos, query in lists])
    return Neighbours.first(k, _keys(shortlist.photos, similarities))


def _without(themselves: Ints | None, photos: Ints, block: Floats) -> Floats:
    """The block of products with `photos`, in which no query can win itself."""
    if themselves is not None:
        places = np.searchsorted(photos, themselves) % len(photos)
        own = photos[places] == themselves
        block[own, places[own]] = -np.inf
    return block


def _contenders(block: Floats, k: int, floor: Floats, noise: Floats | float) -> tuple[Ints, Ints]:
    """Rows and columns of the entries that reach, within `noise`, their row's floor and may be among its k largest."""
    bar = floor[:, None]
    if block.shape[1] > k and (floor == NO_FLOOR).any():
        bar = np.maximum(bar, _reached_by(k, block))
    chosen = block >= bar - noise
    if np.count_nonzero(chosen) > 3 * k * len(block):
        if (floor > NO_FLOOR).all():  # the floors were too low to do without the k-th largest
            return _contenders(block, k, np.full_like(floor, NO_FLOOR), noise)
        tied = chosen & (block <= bar + noise)  # a crowd of copies: only its first can win
        chosen &= ~tied | (tied.cumsum(axis=1, dtype=np.int32) <= 2 * k)
    return np.divmod(np.flatnonzero(chosen), block.shape[1])


def _reached_by(k: int, block: Floats) -> Floats:
    """For each row, a value that k or a few more of its entries reach: the k-th largest of its folds' maxima."""
    folds = max(1, block.shape[1] // (6 * k))
    maxima = block[:, : block.shape[1] // folds * folds].reshape(len(block), folds, -1).max(axis=1)
    maxima.partition(-k)
    return maxima[:, [-k]]


def _keys(photos: Ints, similarities: Floats) -> Ints:
    """One integer that sorts as (-similarity, photo) does: sorting those is many times faster than `lexsort`."""
    bits = ~_sortable((similarities + np.float32(0)).view(np.int32))  # adding 0 turns -0 into 0
    return np.where(photos < 0, _NONE, bits.astype(np.int64) << 32 | photos)


def _sortable(bits: Ints) -> Ints:
    """A float's bits as an integer of the same order, and back."""
    return bits ^ (bits >> 31 & 0x7FFFFFFF)
