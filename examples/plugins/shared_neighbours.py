"""An outside kernel. Choose it with `kernel=shared_neighbours`."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from tagscout import UserError
from tagscout.core.protocols.looks import Looks


@dataclass(frozen=True)
class SharedNeighbours:
    """Two near photos are as alike as the share of their k nearest that they have in common. Cost: O(nk²)."""

    k: int  # the stage before finds at least this many candidates for each photo

    def __post_init__(self) -> None:
        if self.k < 1:
            raise UserError("kernel.k must be at least 1.")

    def graph(self, looks: Looks) -> csr_array:
        near = looks.candidates.photos[:, : self.k]  # n × k, nearest first; -1 where there are fewer
        photos, places = np.nonzero(near >= 0)
        others, shape = near[photos, places], (len(near), len(near))
        member = csr_array((np.ones(len(photos), np.float32), (photos, others)), shape=shape)
        shared = member[photos].multiply(member[others]).sum(axis=1)
        graph = csr_array(((shared + 1) / (self.k + 1), (photos, others)), shape=shape)
        return graph.maximum(graph.T)
