"""Approximate search: photos are sorted into k-means cells, and compared only with their cell's candidates.

A photo's claim on a cell is its product with the centre, less half of that with its own centre; without that
discount, photos of rare things, far from every centre, would be nobody's candidates. A cell's candidates are the
photos with the strongest claims. How many it takes is measured on the collection, against exact neighbours.
"""

from dataclasses import dataclass, replace
from functools import partial
from math import isqrt
from typing import Self

import numpy as np
from scipy.sparse import csr_array, vstack

from tagscout.core.arrays import Bools, Floats, Ints, Sparse, blocks, unit
from tagscout.core.nearest import Neighbours, scan
from tagscout.core.protocols.running import Spread

AXES, CELL = 128, 128  # cells lie in the vectors' main axes, and hold about this many photos
STEPS, PHOTOS_A_CENTRE = 4, 24  # of k-means
TRIED, RANKED = 512, 32_768  # photos whose exact neighbours are found, and photos that those are ranked among
FEW = 2500  # new photos; comparing more with everyone costs more than fitting the cells again
JOB = 256


@dataclass(frozen=True)
class Cells:
    """Sorting n photos costs O(n · cells · AXES), and finding all their neighbours then O(n · reach · d)."""

    axes: Floats  # d × AXES
    centres: Floats
    bars: Floats  # the claim that makes a photo one of each cell's candidates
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
        count = min(max(2 * isqrt(len(photos)), len(photos) // CELL), len(photos))
        some = vectors[shuffled[:4096]]
        axes = np.linalg.eigh(some.T @ some)[1][:, -AXES:].copy()

        def projected(sample: Ints) -> Floats:
            return np.concatenate([unit(vectors[part] @ axes) for part in blocks(sample, JOB)])

        centres = _k_means(projected(shuffled[-count * PHOTOS_A_CENTRE :]), count, spread)
        ranked = projected(shuffled[:RANKED])
        claims = partial(_claims, ranked, _nearest_centres(centres, ranked, spread)[1])
        tried = partial(_ranks_needed, vectors, photos, axes, centres, claims, k)
        needed = np.concatenate(list(spread(tried, blocks(shuffled[:TRIED], JOB)))) * len(photos) / len(ranked)

        most = max(20_000, len(photos) // 16)  # vectors without any structure would need all pairs
        reach = int(max(min(np.quantile(needed, recall) if len(needed) else 0, most), 4 * k))
        rank = -(-reach * len(ranked) // len(photos))
        bars = np.concatenate(list(spread(partial(_bars, claims, rank), blocks(centres, JOB))))
        found = float(np.mean(needed <= reach)) if len(needed) else 1.0
        nobody = csr_array((count, len(present)), dtype=bool)
        return cls(axes, centres, bars, reach, found, nobody, nobody)._adding(vectors, photos, spread)

    def updated(self, vectors: Floats, present: Bools, now: Ints, spread: Spread) -> Self | None:
        """The same cells after a change, or None if too much has changed. `now` is each photo's new number, or -1."""
        stayed = np.flatnonzero(now >= 0).astype(np.int32)
        new = np.setdiff1d(np.flatnonzero(present), now[stayed], assume_unique=True)
        changes = self.changes + len(new) + self.members.nnz - len(stayed)
        if len(new) > FEW or changes > self.members.nnz / 10:
            return None
        moves = csr_array((np.ones(len(stayed), bool), (stayed, now[stayed])), shape=(len(now), len(present)))
        moved = replace(self, members=self.members @ moves, candidates=self.candidates @ moves, changes=changes)
        return moved._adding(vectors, new, spread)

    def groups(self) -> list[tuple[Ints, Ints]]:
        """Each cell's members and candidates."""
        return [(_row(self.members, cell), _row(self.candidates, cell)) for cell in range(len(self.centres))]

    def around(self, query: Floats, count: int) -> Ints:
        """The members of the cells nearest to a query: at least `count` of them, ascending."""
        order = np.argsort(-(self.centres @ (query @ self.axes)))
        enough = np.searchsorted(np.cumsum(np.diff(self.members.indptr)[order]), count) + 1
        return np.sort(np.concatenate([_row(self.members, cell) for cell in order[:enough]]))

    def _adding(self, vectors: Floats, photos: Ints, spread: Spread) -> Self:
        placed = spread(partial(_place, vectors, self.axes, self.centres, self.bars), blocks(photos, JOB) or [photos])
        by_cell = (vstack(parts, "csr").T.tocsr() for parts in zip(*placed, strict=True))
        members, candidates = (
            csr_array((new.data, photos.astype(np.int32)[new.indices], new.indptr), old.shape) + old.sorted_indices()
            for new, old in zip(by_cell, (self.members, self.candidates), strict=True)
        )
        return replace(self, members=members, candidates=candidates)


def _row(matrix: Sparse, row: int) -> Ints:
    return matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]


def _home(centres: Floats, points: Floats) -> tuple[Ints, Floats]:
    scores = points @ centres.T
    homes = scores.argmax(axis=1)
    return homes, scores[np.arange(len(points)), homes]


def _nearest_centres(centres: Floats, points: Floats, spread: Spread) -> tuple[Ints, Floats]:
    """Each point's nearest centre, and its product with it."""
    homes, scores = zip(*spread(partial(_home, centres), blocks(points, JOB) or [points]), strict=True)
    return np.concatenate(homes), np.concatenate(scores)


def _k_means(points: Floats, count: int, spread: Spread) -> Floats:
    """Spherical k-means. A centre that loses all its points stays where it was."""
    centres, numbers = points[:count], np.arange(len(points))
    for _ in range(STEPS):
        homes, _ = _nearest_centres(centres, points, spread)
        members = csr_array((np.ones(len(points), np.float32), (homes, numbers)), shape=(count, len(points)))
        centres = unit(members @ points + 1e-3 * centres)
    return centres


def _claims(points: Floats, at_home: Floats, centres: Floats) -> Floats:
    """centres × points."""
    claims = centres @ points.T
    claims -= at_home / 2
    return claims


def _ranks_needed(
    vectors: Floats, photos: Ints, axes: Floats, centres: Floats, ranked_claims: partial, k: int, tried: Ints
) -> Ints:
    """For each exact neighbour of the photos `tried`: how many ranked photos have more claim on that photo's cell."""
    exact = scan(vectors, vectors[tried], photos, Neighbours.none(len(tried), k), tried, repeatable=False).photos
    homes, _ = _home(centres, vectors[tried] @ axes)
    needed = []
    for home, ladder, found in zip(homes, np.sort(ranked_claims(centres[homes])), exact, strict=True):
        points = unit(vectors[found[found >= 0]] @ axes)
        claims = _claims(points, _home(centres, points)[1], centres[home])
        needed.append(len(ladder) - np.searchsorted(ladder, claims))
    return np.concatenate(needed)


def _bars(ranked_claims: partial, rank: int, centres: Floats) -> Floats:
    claims = ranked_claims(centres)
    if rank >= claims.shape[1]:
        return np.full(len(centres), -np.inf, np.float32)
    claims.partition(-rank)
    return claims[:, -rank].copy()


def _place(vectors: Floats, axes: Floats, centres: Floats, bars: Floats, photos: Ints) -> tuple[Sparse, Sparse]:
    """Two matrices of photos × cells: where each photo is a member, and where it is a candidate."""
    claims, rows = unit(vectors[photos] @ axes) @ centres.T, np.arange(len(photos))
    homes = claims.argmax(axis=1)
    claims -= claims[rows, homes, None] / 2
    claims[rows, homes] = np.inf
    return _marked(rows * len(centres) + homes, claims.shape), _marked(np.flatnonzero(claims >= bars), claims.shape)


def _marked(places: Ints, shape: tuple[int, ...]) -> Sparse:
    """The matrix that is true in these ascending places, counted row by row."""
    starts = np.searchsorted(places, np.arange(shape[0] + 1) * shape[1]).astype(np.int32)
    return csr_array((np.ones(len(places), bool), (places % shape[1]).astype(np.int32), starts), shape=shape)
