"""Approximate search: photos are sorted into k-means cells, and compared only with their cell's candidates.

Those are the photos whose claims on the cell come within a margin of its strong ones: few where a cell stands alone,
and many in a crowd of its like. They are first compared roughly, along the vectors' main axes. What margin and how many
axes it takes is measured on the collection, against exact neighbours.
"""

from dataclasses import dataclass, replace
from functools import partial
from math import ceil, isqrt
from typing import Self

import numpy as np
from scipy.sparse import csr_array, vstack

from tagscout.core.arrays import Bools, Floats, Ints, Sparse, blocks, unit
from tagscout.core.centres import JOB, claims_of, fit_centres, ladders
from tagscout.core.nearest import Neighbours, scan, shortlisted
from tagscout.core.protocols.running import Spread
from tagscout.core.rough import Rough

AXES, CELL = 128, 128  # cells lie along this many axes, and hold about this many photos
PHOTOS_A_CENTRE = 24  # that k-means sees
TRIED, RANKED = 512, 65_536  # photos whose exact neighbours are found, and photos whose claims stand for everyone's
LOST_TO_AXES = 1 / 8  # of the neighbours that may be missed
FEW = 2500  # new photos; comparing more with everyone costs more than fitting the cells again


@dataclass(frozen=True)
class Cells:
    """Sorting n photos costs O(n · cells · AXES), and finding all their neighbours then O(n · reach · axes)."""

    axes: Floats  # a column each, the main one first: enough to shortlist neighbours by
    centres: Floats
    bars: Floats  # the claim that makes a photo one of each cell's candidates
    recall: float  # the share of the sample's exact neighbours that would be found
    members: Sparse  # cells × photos
    candidates: Sparse  # the same, members included
    changes: int = 0  # photos that came or went since the centres were fitted

    @classmethod
    def fit(cls, vectors: Floats, present: Bools, k: int, recall: float, spread: Spread) -> Self:
        """Cells in which about a share `recall` of each photo's k nearest are found."""
        photos = np.flatnonzero(present)
        shuffled = np.random.default_rng(0).permutation(photos)
        count = min(max(2 * isqrt(len(photos)), len(photos) // CELL), len(photos))
        some = vectors[shuffled[:4096]]
        axes = np.linalg.eigh(some.T @ some)[1][:, ::-1].copy()
        centres = fit_centres(_points(vectors, axes, shuffled[-count * PHOTOS_A_CENTRE :]), count, spread)

        trial = partial(_try, vectors, photos, axes, Rough.of(centres), k)
        cells, claims, listed = map(np.concatenate, zip(*spread(trial, blocks(shuffled[:TRIED], JOB)), strict=True))
        lost = (~listed).mean(axis=0)
        enough = np.argmax(lost <= LOST_TO_AXES * (1 - recall))

        most = max(20_000, len(photos) // 16)  # vectors without any structure would need all pairs
        ranked = _points(vectors, axes, shuffled[:RANKED])
        few, many = (ceil(rank * len(ranked) / len(photos)) for rank in (8 * k, most))
        strong, highest, lowest = ladders(centres, ranked, few, many, spread)
        margin = np.quantile(strong[cells] - claims, min(1, recall + lost[enough]))
        bars = np.clip(strong - margin, lowest, highest).astype(np.float32)

        found = float(np.mean((claims >= bars[cells]) & listed[:, enough]))
        nobody = csr_array((count, len(present)), dtype=bool)
        empty = cls(axes[:, : AXES * (enough + 1)].copy(), centres, bars, found, nobody, nobody)
        return empty._adding(vectors, photos, spread)

    def updated(self, vectors: Floats, present: Bools, now: Ints, spread: Spread) -> Self | None:
        """The same cells after a change, or None if too much has changed. `now` is each photo's new number, or -1."""
        stayed = np.flatnonzero(now >= 0).astype(np.int32)
        new = np.setdiff1d(np.flatnonzero(present), now[stayed], assume_unique=True)
        changes = self.changes + len(new) + self.members.nnz - len(stayed)
        if len(new) > FEW or changes > self.members.nnz / 10:
            return None
        moves = csr_array((np.ones(len(stayed), bool), (stayed, now[stayed])), shape=(len(now), len(present)))
        members, candidates = ((photos @ moves).sorted_indices() for photos in (self.members, self.candidates))
        moved = replace(self, members=members, candidates=candidates, changes=changes)
        return moved._adding(vectors, new, spread) if len(new) else moved

    @property
    def reach(self) -> int:
        """How many candidates a cell has, on average."""
        return self.candidates.nnz // len(self.centres)

    def groups(self) -> list[tuple[Ints, Ints]]:
        """Each cell's members and candidates."""
        return [(_row(self.members, cell), _row(self.candidates, cell)) for cell in range(len(self.centres))]

    def around(self, query: Floats, count: int) -> Ints:
        """The members of the cells nearest to a query: at least `count` of them, ascending."""
        order = np.argsort(-(self.centres @ (query @ self.axes[:, :AXES])))
        enough = np.searchsorted(np.cumsum(np.diff(self.members.indptr)[order]), count) + 1
        return np.sort(np.concatenate([_row(self.members, cell) for cell in order[:enough]]))

    def _adding(self, vectors: Floats, photos: Ints, spread: Spread) -> Self:
        placed = spread(partial(_place, vectors, self.axes, Rough.of(self.centres), self.bars), blocks(photos, JOB))
        by_cell = (vstack(parts, "csr").T.tocsr() for parts in zip(*placed, strict=True))
        members, candidates = (
            csr_array((new.data, photos.astype(np.int32)[new.indices], new.indptr), old.shape) + old
            for new, old in zip(by_cell, (self.members, self.candidates), strict=True)
        )
        return replace(self, members=members, candidates=candidates)


def _row(matrix: Sparse, row: int) -> Ints:
    return matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]


def _points(vectors: Floats, axes: Floats, photos: Ints) -> Floats:
    """Where these photos lie among the cells."""
    return np.concatenate([unit(vectors[part] @ axes[:, :AXES]) for part in blocks(photos, JOB)])


def _try(
    vectors: Floats, photos: Ints, axes: Floats, centres: Rough, k: int, tried: Ints
) -> tuple[Ints, Floats, Bools]:
    """For each photo `tried` and each of its exact neighbours: its cell, the neighbour's claim on that cell,
    and whether AXES axes would shortlist the neighbour, twice as many, and so on to all.
    """
    queries, cells, claims, listed = vectors[tried], [], [], []
    nearest = scan(vectors, queries, photos, Neighbours.none(len(tried), 3 * k), tried).photos
    homes, _ = claims_of(centres, _points(vectors, axes, tried))
    shares = np.stack([queries @ part.T @ part for part in blocks(axes.T, AXES)], axis=2)
    for home, near, blurred in zip(homes, nearest, shares.cumsum(axis=2), strict=True):
        near = near[near >= 0] if len(photos) > 1 else photos  # a lone photo stands in for its neighbours
        cells.append(np.full(len(near[:k]), home))
        claims.append(claims_of(centres, _points(vectors, axes, near[:k]))[1][:, home].copy())
        listed.append((-vectors[near] @ blurred).argsort(axis=0).argsort(axis=0)[:k] < shortlisted(k))
        listed[-1][:, -1] = True  # with all axes, only copies can change places
    return np.concatenate(cells), np.concatenate(claims), np.concatenate(listed)


def _place(vectors: Floats, axes: Floats, centres: Rough, bars: Floats, photos: Ints) -> tuple[Sparse, Sparse]:
    """Two matrices of photos × cells: where each photo is a member, and where it is a candidate."""
    homes, claims = claims_of(centres, _points(vectors, axes, photos))
    rows = np.arange(len(photos))
    claims[rows, homes] = np.inf
    return _marked(rows * len(bars) + homes, claims.shape), _marked(np.flatnonzero(claims >= bars), claims.shape)


def _marked(places: Ints, shape: tuple[int, ...]) -> Sparse:
    """The matrix that is true in these ascending places, counted row by row."""
    starts = np.searchsorted(places, np.arange(shape[0] + 1) * shape[1]).astype(np.int32)
    return csr_array((np.ones(len(places), bool), (places % shape[1]).astype(np.int32), starts), shape=shape)
