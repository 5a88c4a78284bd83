"""Nearest-neighbour search over the photos' vectors, for graphs, search and hunts alike."""

from dataclasses import dataclass

import numpy as np

from tagscout.core.arrays import Bools, Floats, Ints

BLOCK = 1 << 24  # similarities held at once


@dataclass(frozen=True)
class Neighbours:
    """For each query, the nearest photos, nearest first. Where there are too few, the photo is -1."""

    photos: Ints
    similarities: Floats


@dataclass(frozen=True)
class Index:
    """n unit vectors of width d. A photo without features has a zero row; d is 0 if none has any."""

    vectors: Floats
    present: Bools

    def nearest(self, queries: Floats, k: int) -> Neighbours:
        """The k photos with the largest product with each query, which need not have length 1."""
        photos = np.full((len(queries), k), -1, np.int32)
        similarities = np.zeros((len(queries), k), np.float32)
        width, step = min(k, int(self.present.sum())), max(1, BLOCK // len(self.vectors))
        for start in range(0, len(queries) if width else 0, step):
            block = queries[start : start + step].astype(np.float32) @ self.vectors.T
            block[:, ~self.present] = -np.inf
            top = np.argpartition(block, -width)[:, -width:]
            top = np.take_along_axis(top, np.argsort(-np.take_along_axis(block, top, 1), kind="stable"), 1)
            photos[start : start + step, :width] = top
            similarities[start : start + step, :width] = np.take_along_axis(block, top, 1)
        return Neighbours(photos, similarities)

    def neighbours(self, k: int) -> Neighbours:
        """Each photo's k nearest others."""
        found = self.nearest(self.vectors, k + 1)
        others = np.argsort(found.photos == np.arange(len(self.vectors))[:, None], kind="stable")[:, :k]
        photos, similarities = (np.take_along_axis(part, others, 1) for part in (found.photos, found.similarities))
        photos[(photos == np.arange(len(photos))[:, None]) | ~self.present[:, None]] = -1
        return Neighbours(photos, np.where(photos < 0, 0, similarities))
