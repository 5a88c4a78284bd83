"""Approximate search: photos are sorted into k-means cells, and compared only with those near their cell's centre.

How many those must be is measured on the collection itself, against the exact neighbours of a sample.
"""

from dataclasses import dataclass, replace
from functools import partial
from math import isqrt
from typing import Self

import numpy as np
from scipy.sparse import csr_array, vstack

from tagscout.core.arrays import Bools, Floats, Ints, Sparse, blocks, unit
from tagscout.core.nearest import Neighbours, products, scan
from tagscout.core.protocols.running import Spread

STEPS, PHOTOS_A_CENTRE = 4, 24  # of k-means
TRIED, RANKED = 256, 32_768  # photos whose exact neighbours are found, and photos that those are ranked among
JOB = 2048


@dataclass(frozen=True)
class Cells:
    """About 2√n cells. Building them costs O(n^1.5 d), and finding all neighbours then O(n · reach · d)."""

    centres: Floats
    bars: Floats  # the product with each centre that makes a photo one of that cell's candidates
    reach: int  # about how many candidates a cell has
    recall: float  # the share of the sample's exact neighbours that were among its candidates
    members: Sparse  # cells × photos
    candidates: Sparse  # the same, members included
    changes: int = 0  # photos that came or went since the centres were fitted

    @classmethod
    def fit(cls, vectors: Floats, present: Bools, k: int, recall: float, spread: Spread) -> Self:
        """Cells in which about a share `recall` of each photo's k nearest are found."""
        photos = np.flatnonzero(present)
        shuffled = np.random.default_rng(0).permutation(photos)
        count = min(2 * isqrt(len(photos)), len(photos))
        centres = _k_means(vectors[shuffled[-count * PHOTOS_A_CENTRE :]], count, spread)

        ranked, tried = np.sort(shuffled[:RANKED]), blocks(shuffled[:TRIED], TRIED // 2)
        needed = np.concatenate(list(spread(partial(_reaches_needed, vectors, photos, ranked, centres, k), tried)))
        most = max(20_000, len(photos) // 16)  # vectors without any structure would need all pairs
        reach = int(max(min(np.quantile(needed, recall) if len(needed) else 0, most), 4 * k))
        rank = -(-reach * len(ranked) // len(photos))
        bars = np.concatenate(list(spread(partial(_bars, vectors, ranked, rank), blocks(centres, TRIED))))

        nobody = csr_array((count, len(present)), dtype=bool)
        found = float(np.mean(needed <= reach)) if len(needed) else 1.0
        return cls(centres, bars, reach, found, nobody, nobody)._adding(vectors, photos, spread)

    def updated(self, vectors: Floats, present: Bools, now: Ints, spread: Spread) -> Self | None:
        """The same cells after a change, or None if too much has changed. `now` is each photo's new number, or -1."""
        stayed = np.flatnonzero(now >= 0)
        new = np.setdiff1d(np.flatnonzero(present), now[stayed], assume_unique=True)
        changes = self.changes + len(new) + self.members.nnz - len(stayed)
        if changes > self.members.nnz / 4:
            return None
        moves = csr_array((np.ones(len(stayed), bool), (stayed, now[stayed])), shape=(len(now), len(present)))
        moved = replace(self, members=self.members @ moves, candidates=self.candidates @ moves, changes=changes)
        return moved._adding(vectors, new, spread)

    def groups(self) -> list[tuple[Ints, Ints]]:
        """Each cell's members and candidates."""
        return [(_row(self.members, cell), _row(self.candidates, cell)) for cell in range(len(self.centres))]

    def around(self, query: Floats, count: int) -> Ints:
        """The members of the cells nearest to a query: at least `count` of them, ascending."""
        order = np.argsort(-(self.centres @ query), kind="stable")
        enough = np.searchsorted(np.cumsum(np.diff(self.members.indptr)[order]), count) + 1
        return np.sort(np.concatenate([_row(self.members, cell) for cell in order[:enough]]))

    def _adding(self, vectors: Floats, photos: Ints, spread: Spread) -> Self:
        placed = list(spread(partial(_place, vectors, self.centres, self.bars), blocks(photos, JOB) or [photos]))
        members, candidates = (vstack(parts, "csr").T.tocsr() for parts in zip(*placed, strict=True))
        members, candidates = (
            csr_array((new.data, photos.astype(np.int32)[new.indices], new.indptr), old.shape) + old.sorted_indices()
            for new, old in ((members, self.members), (candidates, self.candidates))
        )
        return replace(self, members=members, candidates=candidates)


def _row(matrix: Sparse, row: int) -> Ints:
    return matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]


def _homes(centres: Floats, vectors: Floats) -> Ints:
    return (vectors @ centres.T).argmax(axis=1)


def _k_means(sample: Floats, count: int, spread: Spread) -> Floats:
    """Spherical k-means. A centre that loses all its photos stays where it was."""
    centres, numbers = sample[:count], np.arange(len(sample))
    for _ in range(STEPS):
        homes = np.concatenate(list(spread(partial(_homes, centres), blocks(sample, JOB))))
        members = csr_array((np.ones(len(sample), np.float32), (homes, numbers)), shape=(count, len(sample)))
        centres = unit(members @ sample + 1e-3 * centres)
    return centres


def _reaches_needed(vectors: Floats, photos: Ints, ranked: Ints, centres: Floats, k: int, tried: Ints) -> Floats:
    """For each exact neighbour of the photos `tried`: about how many photos are nearer to that photo's centre."""
    exact = scan(vectors, vectors[tried], photos, Neighbours.none(len(tried), k), tried, repeatable=False).photos
    homes = _homes(centres, vectors[tried])
    ladders, needed = np.sort(products(centres[homes], vectors, ranked)), []
    for home, ladder, found in zip(homes, ladders, exact, strict=True):
        needed.append(len(ladder) - np.searchsorted(ladder, vectors[found[found >= 0]] @ centres[home]))
    return np.concatenate(needed) * len(photos) / len(ranked)


def _bars(vectors: Floats, ranked: Ints, rank: int, centres: Floats) -> Floats:
    if rank >= len(ranked):
        return np.full(len(centres), -np.inf, np.float32)
    return np.partition(products(centres, vectors, ranked), -rank)[:, -rank]


def _place(vectors: Floats, centres: Floats, bars: Floats, photos: Ints) -> tuple[Sparse, Sparse]:
    """Two matrices of photos × cells: where each photo is a member, and where it is a candidate."""
    scores = vectors[photos] @ centres.T
    home = np.zeros(scores.shape, bool)
    home[np.arange(len(photos)), scores.argmax(axis=1)] = True
    return _sparse(home), _sparse(home | (scores >= bars))


def _sparse(marks: Bools) -> Sparse:
    """Many times faster than `csr_array(marks)`."""
    flat = np.flatnonzero(marks).astype(np.int32)
    starts = np.searchsorted(flat, np.arange(len(marks) + 1) * marks.shape[1]).astype(np.int32)
    return csr_array((np.ones(len(flat), bool), flat % marks.shape[1], starts), shape=marks.shape)
