"""Nearest-neighbour search over the photos' vectors, for graphs, search and hunts alike."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from tagscout.core.arrays import Bools, Floats, Ints, blocks, unit
from tagscout.core.nearest import Neighbours, settle
from tagscout.core.protocols.running import Spread, serial

__all__ = ["Index", "Neighbours"]

QUERIES, PHOTOS = 512, 16_384  # the sides of a block of products


@dataclass(frozen=True)
class Index:
    """n unit vectors of width d. A photo without features has a zero row; d is 0 if none has any."""

    vectors: Floats
    present: Bools
    standard: Floats | None = None  # each number's mean and 1 / deviation, where the vectors were standardised

    @classmethod
    def of(cls, features: Mapping[str, Any]) -> Self:
        """From the output of the features stage."""
        return cls(features["vectors"], features["present"], features.get("standard"))

    def place(self, embedded: Floats) -> Floats:
        """What an extractor returned, treated as the collection's own vectors were."""
        return standardised(embedded, self.standard)

    def nearest(self, queries: Floats, k: int) -> Neighbours:
        """The k photos with the largest product with each query, which need not have length 1."""
        queries, found = np.asarray(queries, np.float32), Neighbours.none(len(queries), k)
        for rows in blocks(np.arange(len(queries) if k and self.present.any() else 0), QUERIES):
            found.put(rows, self._scan(queries[rows], k))
        return found

    def neighbours(self, k: int, spread: Spread = serial) -> Neighbours:
        """Each photo's k nearest others."""
        found = Neighbours.none(len(self.present), k)
        jobs = blocks(np.flatnonzero(self.present), QUERIES)
        for rows, part in zip(jobs, spread(partial(self.others, k), jobs), strict=True):
            found.put(rows, part)
        return found

    def others(self, k: int, photos: Ints) -> Neighbours:
        """The k nearest others of a few photos, exactly."""
        return self._scan(self.vectors[photos], k, photos)

    def _scan(self, queries: Floats, k: int, themselves: Ints | None = None) -> Neighbours:
        best, step = Neighbours.none(len(queries), k), PHOTOS * QUERIES // len(queries)
        for start in range(0, len(self.present), step):
            photos = np.arange(start, min(start + step, len(self.present)))
            block = queries @ self.vectors[start : start + step].T
            block[:, np.flatnonzero(~self.present[photos])] = -np.inf
            if themselves is not None:
                rows = np.flatnonzero(themselves // step == start // step)
                block[rows, themselves[rows] - start] = -np.inf
            best = Neighbours.merged([best, settle(block, queries, self.vectors, photos, k, best.floor)], k)
        return best


def standardised(embedded: Floats, standard: Floats | None) -> Floats:
    """Unit vectors, each number first centred and scaled if there is a `standard`."""
    return unit(embedded if standard is None else (embedded - standard[0]) * standard[1])
