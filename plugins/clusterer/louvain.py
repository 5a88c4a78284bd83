"""Communities of the photo graph."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from tagscout.core.arrays import Ints, Sparse, rows_of
from tagscout.core.errors import check_positive, check_whole
from tagscout.core.index import Index

MOST_FOR_NETWORKX = 50_000  # stored entries
ROUNDS = 12


@dataclass(frozen=True)
class Louvain:
    """Groups of high modularity (Blondel et al., 2008), as many as the graph has. Costs O(edges) a round.

    A large graph's first levels move many nodes at once, in NumPy; networkx finishes what is left.
    Photos without edges make one group.
    """

    resolution: float = 1.0
    seed: int = 0

    def __post_init__(self) -> None:
        check_positive("clusterer.resolution", self.resolution)
        check_whole("clusterer.seed", self.seed, 0)

    def cluster(self, index: Index, graph: Sparse) -> Ints:
        import networkx

        joined = np.flatnonzero(np.diff(graph.indptr))
        graph, random = graph[joined][:, joined], np.random.default_rng(self.seed)
        nodes: Ints = np.arange(len(joined))  # what each joined photo has been merged into
        while graph.nnz > MOST_FOR_NETWORKX:
            merged = self._move(graph, random)
            if merged.max() + 1 == len(merged):
                break
            members = _membership(merged)
            graph, nodes = csr_array(members.T @ (graph @ members)), merged[nodes]

        groups = np.zeros(graph.shape[0], np.int32)
        network = networkx.from_scipy_sparse_array(graph.astype(np.float64))
        for _, _, loop in networkx.selfloop_edges(network, data=True):
            loop["weight"] /= 2  # networkx counts a loop at both ends
        found = networkx.community.louvain_communities(network, resolution=self.resolution, seed=self.seed)
        for number, community in enumerate(found):
            groups[list(community)] = number
        everyone = np.full(len(index.present), len(found), np.int32)
        everyone[joined] = groups[nodes]
        return everyone

    def _move(self, graph: Sparse, random: np.random.Generator) -> Ints:
        """Louvain's local moves. A random half of the nodes moves each round, or pairs would swap for ever."""
        degrees, loops, groups = graph.sum(axis=1), graph.diagonal(), np.arange(graph.shape[0], dtype=np.int32)
        shares = self.resolution * degrees / degrees.sum()
        for _ in range(ROUNDS):
            movers = np.flatnonzero(random.random(len(groups)) < 0.5)
            totals, links = np.bincount(groups, degrees), graph[movers] @ _membership(groups)
            rows = rows_of(links)
            node, at_home = movers[rows], links.indices == groups[movers[rows]]
            gains = links.data - shares[node] * totals[links.indices]
            gains[at_home] += (shares * degrees - loops)[node[at_home]]  # a node does not count itself
            best = gains == np.maximum.reduceat(gains, links.indptr[:-1])[rows]
            groups[node[best]] = links.indices[best]
        return np.unique(groups, return_inverse=True)[1]


def _membership(groups: Ints) -> Sparse:
    return csr_array((np.ones(len(groups), np.float32), groups, np.arange(len(groups) + 1, dtype=np.int32)))
