"""Bisecting clustering."""

from dataclasses import dataclass
from heapq import heappop, heappush
from math import isqrt

import numpy as np

from tagscout.core.arrays import Bools, Floats, Ints, Sparse, unit
from tagscout.core.errors import check_whole
from tagscout.core.index import Index
from tagscout.core.nearest import products

USUAL = 120  # groups, as in the paper; a small collection gets √n
SAMPLE, TRIALS, STEPS = 1000, 4, 10


@dataclass(frozen=True)
class Bisecting:
    """Split the largest group in two until there are g (Zhuang and Hoi, section 3.6). Costs O(nd log g).

    Each split seeks the largest I₂ = Σ cos(x, its group's centroid) on a sample of the group.
    Photos without features make one of the groups.
    """

    g: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        check_whole("clusterer.g", self.g, 1, nullable=True)
        check_whole("clusterer.seed", self.seed, 0)

    def cluster(self, index: Index, graph: Sparse) -> Ints:
        groups = np.zeros(len(index.present), np.int32)
        seen, random = np.flatnonzero(index.present), np.random.default_rng(self.seed)
        g = self.g or min(USUAL, isqrt(len(groups)))
        if g == 1 or not len(seen):
            return groups
        groups[~index.present] = 1
        largest = [(-len(seen), 0, seen)]
        for number in range(groups.max() + 1, g):
            _, old, members = heappop(largest)
            if len(members) == 1:
                break
            moved = _split(index.vectors, members, random)
            groups[members[moved]] = number
            for group, part in (old, members[~moved]), (number, members[moved]):
                heappush(largest, (-len(part), group, part))
        return groups


def _split(vectors: Floats, members: Ints, random: np.random.Generator) -> Bools:
    """One side of the best of a few runs of spherical 2-means, which run side by side."""
    sample = vectors[random.choice(members, min(SAMPLE, len(members)), replace=False)]
    total = sample.sum(axis=0)
    starts = sample[[random.choice(len(sample), 2, replace=False) for _ in range(TRIALS)]]
    normals = starts[:, 0] - starts[:, 1]
    for _ in range(STEPS):
        sums = (normals @ sample.T > 0).astype(np.float32) @ sample
        normals = unit(sums) - unit(total - sums)
    i2 = np.linalg.norm(sums, axis=1) + np.linalg.norm(total - sums, axis=1)
    side = products(normals[[i2.argmax()]], vectors, members)[0] > 0
    return side if 0 < side.sum() < len(side) else np.arange(len(side)) >= len(side) // 2  # all are copies
