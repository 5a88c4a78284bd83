"""What all kernels share: which pairs of photos become edges."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from tagscout.core.arrays import Floats, Sparse, ones, with_data
from tagscout.core.errors import check_whole
from tagscout.core.graphs import kept
from tagscout.core.protocols.looks import Looks


@dataclass(frozen=True)
class NeighbourKernel(ABC):
    """Joins two photos if either is among the other's k nearest, or with `mutual` if both are."""

    k: int = 10
    weighted: bool = True  # otherwise every edge is 1
    mutual: bool = False

    def __post_init__(self) -> None:
        check_whole("kernel.k", self.k, 1)

    @abstractmethod
    def weigh(self, looks: Looks, cosines: Sparse) -> Floats:
        """The similarity of each stored pair. `cosines` has each pair once, above the diagonal."""

    def graph(self, looks: Looks) -> Sparse:
        cosines = self._pairs(looks)
        upper = with_data(cosines, np.clip(self.weigh(looks, cosines), 0, 1).astype(np.float32))
        graph = csr_array(upper + upper.T)  # which drops the zeros
        return graph if self.weighted else ones(graph)

    def _pairs(self, looks: Looks) -> Sparse:
        photos, cosines = looks.candidates.photos[:, : self.k], looks.candidates.similarities[:, : self.k]
        found, count = photos >= 0, len(photos)
        rows, columns = np.repeat(np.arange(count, dtype=np.int32), found.sum(1)), photos[found]
        pairs = np.minimum(rows, columns), np.maximum(rows, columns)
        sums, times = (
            csr_array((values, pairs), shape=(count, count))
            for values in (cosines[found], np.ones(len(rows), np.float32))
        )
        means = with_data(sums, sums.data / times.data)
        return kept(means, times.data == 2) if self.mutual else means
