"""Nearest-neighbour search over the photos' vectors, for graphs, search and hunts alike."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self, TypeAlias

import numpy as np

from tagscout.core.arrays import Bools, Floats, Ints, blocks, unit
from tagscout.core.cells import FEW, Cells
from tagscout.core.nearest import Neighbours, scan, skim
from tagscout.core.protocols.running import Spread, serial
from tagscout.core.rough import Rough

__all__ = ["Index", "Indexed", "Neighbours", "standardised"]

QUERIES = 512  # in one block of products
PROBED = 8000  # the fewest photos that an approximate search compares a query with

# Some photos, those to compare them with, and their best so far, and whether a skim will do.
Job: TypeAlias = tuple[Ints, Ints, Neighbours, bool]


@dataclass(frozen=True)
class Indexed:
    """How the photos are searched, and what a later run needs to start from this one."""

    cells: Cells | None
    checksums: Ints  # of each photo's vector
    k: int
    recall: float | None  # None: exact


@dataclass(frozen=True)
class Index:
    """n unit vectors of width d. A photo without features has a zero row; d is 0 if none has any.

    Searches are exact, unless there are `cells`.
    """

    vectors: Floats
    present: Bools
    cells: Cells | None = None
    standard: Floats | None = None  # each number's mean and 1 / deviation, where the vectors were standardised

    @classmethod
    def of(cls, features: Mapping[str, Any], cells: Cells | None = None) -> Self:
        """From the outputs of the stages of those names."""
        return cls(features["vectors"], features["present"], cells, features.get("standard"))

    def place(self, embedded: Floats) -> Floats:
        """What an extractor returned, treated as the collection's own vectors were."""
        return standardised(embedded, self.standard)

    def mean_squared_distance(self) -> float:
        """Over all pairs of photos, which for unit vectors is 2 − 2‖their mean‖²."""
        mean = self.vectors.sum(axis=0, dtype=np.float64) / max(1, self.present.sum())
        return max(2 - 2 * float(mean @ mean), 1e-4)  # rounding must not part identical photos

    def nearest(self, queries: Floats, k: int) -> Neighbours:
        """The k photos with the largest product with each query, which need not have length 1."""
        queries, found = np.asarray(queries, np.float32), Neighbours.none(len(queries), k)
        for rows in blocks(np.arange(len(queries) if k else 0), 1 if self.cells else QUERIES):
            among = self._photos
            if self.cells:
                among = self.cells.around(queries[rows[0]], max(PROBED, self.cells.reach, 10 * k))
            found.put(rows, scan(self.vectors, queries[rows], among, found.take(rows)))
        return found

    def neighbours(self, k: int, spread: Spread = serial, earlier: tuple[Neighbours, Ints] | None = None) -> Neighbours:
        """Each photo's k nearest others.

        `earlier` is a result from before some photos came or went, and the number that each of its photos has now,
        or -1. Then only lists that lost a photo are made anew, and the rest are offered the new photos.
        """
        found = Neighbours.none(len(self.present), k)
        new, intact = self.present.copy(), np.zeros(len(self.present), bool)
        if earlier:
            before, now = earlier
            new[now[now >= 0]] = False
            intact[_carry_over(before, now, found)] = True
        rough = Rough.of(self.vectors, self.cells.axes, spread) if self.cells else None
        for photos, lists in spread(partial(_work, self.vectors, rough), self._jobs(found, new, intact)):
            found.put(photos, lists)
        return found

    @cached_property
    def tour(self) -> Ints:
        """All photos, cell by cell. Work that reads their neighbours' rows in this order finds them still in cache."""
        if self.cells is None:
            return np.arange(len(self.present))
        return np.r_[self.cells.members.indices, np.flatnonzero(~self.present)]

    @cached_property
    def turns(self) -> Ints:
        """Each photo's place in the `tour`."""
        turns = np.empty(len(self.present), np.int32)
        turns[self.tour] = np.arange(len(turns))
        return turns

    @cached_property
    def _photos(self) -> Ints:
        return np.flatnonzero(self.present)

    def _jobs(self, found: Neighbours, new: Bools, intact: Bools) -> Iterator[Job]:
        everyone, lost = [(self._photos, self._photos)], ~new & ~intact
        groups = self.cells.groups() if self.cells else everyone
        # A few new photos are compared with everyone: the cells were not fitted to them, and they may show new things.
        for_new = everyone if intact.any() and new.sum() <= FEW else groups
        for lists, wanted in ((groups, lost), (for_new, new)):
            for members, candidates in lists:
                for part in blocks(members[wanted[members]], QUERIES):
                    yield part, candidates, found.take(part), lists is not everyone
        for members, candidates in for_new if intact.any() else []:
            among = candidates[new[candidates]]
            for part in blocks(members[intact[members]], QUERIES) if len(among) else []:
                yield part, among, found.take(part), False


def standardised(embedded: Floats, standard: Floats | None) -> Floats:
    """Unit vectors, each number first centred and scaled if there is a `standard`."""
    return unit(embedded if standard is None else (embedded - standard[0]) * standard[1])


def _work(vectors: Floats, rough: Rough | None, job: Job) -> tuple[Ints, Neighbours]:
    photos, among, best, skimmed = job
    if rough and skimmed:
        return photos, skim(vectors, rough, photos, among, best.photos.shape[1])
    return photos, scan(vectors, vectors[photos], among, best, photos)


def _carry_over(before: Neighbours, now: Ints, found: Neighbours) -> Ints:
    """Renumber into `found` the lists whose photos all stayed, and return their new rows."""
    renumbered, rows = np.r_[now, -1].astype(np.int32), [np.empty(0, np.int32)]
    for part in blocks(np.flatnonzero(now >= 0), 64 * QUERIES):
        lists = before.take(part)
        photos = renumbered[lists.photos]
        whole = ((photos < 0) == (lists.photos < 0)).all(axis=1)
        rows.append(now[part[whole]])
        found.put(rows[-1], Neighbours(photos[whole], lists.similarities[whole]))
    return np.concatenate(rows)
