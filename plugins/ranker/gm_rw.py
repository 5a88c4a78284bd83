"""A generative model and a random walk (Liu, Hua, Yang, Wang and Zhang, 2009)."""

import logging
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from tagscout.core.arrays import Floats, blocks, lookup, rows_of, sample, with_data
from tagscout.core.errors import UserError, check_number, check_whole
from tagscout.core.index import Index
from tagscout.core.protocols.running import Spread
from tagscout.core.protocols.tags import Problem, Ranking
from tagscout.plugins.ranker.nearby import by_tag_count, check_walk, scaled, walk

MOST_BYTES = 8e9
PRODUCTS_A_SECOND = 3e7  # of two photos' vectors, with their bookkeeping; only for the estimate
BLOCK, SAMPLE = 1 << 24, 4096

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class GmRw:
    """Start from p(x | t) / p(x), then walk over the photo's tags.

    p(x | t) is the mean of K(x, y) over the other photos y that carry t, and p(x) that over all photos. The source
    drops p(x), which changes no photo's order of tags; with it, scores also compare between photos.
    K(x, y) = exp(−‖x − y‖² / σ²), with σ² = `bandwidth` × the mean squared distance. Two tags are linked by
    `visual` × the likeness of their `exemplars` nearest carriers, plus the rest × their link in the tag graph.
    Cost: Σ (photos with a tag)², and a vector in memory for each typed pair.
    """

    exemplars: int
    bandwidth: float
    visual: float
    damping: float

    def __post_init__(self) -> None:
        check_walk(self.bandwidth, self.damping)
        check_whole("ranker.exemplars", self.exemplars, 1)
        check_number("ranker.visual", self.visual, most=1)

    def rank(self, problem: Problem, spread: Spread) -> Ranking:
        tags, vectors = problem.collection.tags, problem.index.vectors
        carriers = with_data(tags, np.arange(tags.nnz)).T.tocsr()
        _announce(np.square(np.diff(carriers.indptr), dtype=float).sum(), 4 * tags.nnz * vectors.shape[1])
        spacing = problem.index.mean_squared_distance()
        density, centres = np.zeros(tags.nnz), np.zeros((tags.nnz, vectors.shape[1]), np.float32)
        for start, end in zip(carriers.indptr, carriers.indptr[1:], strict=False):
            seen = start + np.flatnonzero(problem.index.present[carriers.indices[start:end]])
            if len(seen) > 1:
                pairs = carriers.data[seen]
                density[pairs], centres[pairs] = self._among(vectors[carriers.indices[seen]], spacing)

        density /= self._crowding(problem.index, spacing)[rows_of(tags)]
        scores = np.zeros(tags.nnz)
        for _, pairs in by_tag_count(tags):
            # The mean squared distance between two sets of unit vectors is 2 − 2 × the product of their centres.
            alike = np.exp((2 * centres[pairs] @ centres[pairs].swapaxes(1, 2) - 2) / spacing)
            one, other = np.broadcast_arrays(tags.indices[pairs][:, :, None], tags.indices[pairs][:, None, :])
            linked = lookup(problem.tag_graph, one.ravel(), other.ravel()).reshape(one.shape)
            scores[pairs] = walk(self.visual * alike + (1 - self.visual) * linked, density[pairs], self.damping)
        return Ranking(scaled(scores))

    def _kernel(self, similarities: Floats, spacing: float) -> Floats:
        return np.exp((2 * similarities - 2) / (self.bandwidth * spacing))

    def _crowding(self, index: Index, spacing: float) -> Floats:
        """p(x), estimated on a sample."""
        others = index.vectors[sample(np.arange(len(index.vectors)), SAMPLE)].T
        means = [self._kernel(part @ others, spacing).mean(axis=1) for part in blocks(index.vectors, BLOCK // SAMPLE)]
        return np.maximum(np.concatenate(means), 1e-30)

    def _among(self, vectors: Floats, spacing: float) -> tuple[Floats, Floats]:
        """For each carrier of one tag: its density among the others, and the centre of its exemplars."""
        count, k = len(vectors), min(self.exemplars, len(vectors) - 1)
        densities, centres = [], []
        for rows in np.array_split(np.arange(count), 1 + count * count // BLOCK):
            similar = vectors[rows] @ vectors.T
            similar[np.arange(len(rows)), rows] = -np.inf
            densities.append(self._kernel(similar, spacing).sum(axis=1) / (count - 1))
            chosen = np.argpartition(similar, -k)[:, -k:].ravel()
            mean = np.full(len(chosen), 1 / k, np.float32), chosen, np.arange(len(rows) + 1) * k
            centres.append(csr_array(mean, shape=similar.shape) @ vectors)
        return np.concatenate(densities), np.concatenate(centres)


def _announce(products: float, size: int) -> None:
    cost = f"{products:.2g} photo comparisons (about {products / PRODUCTS_A_SECOND:,.0f} s) and {size / 1e9:.1f} GB"
    if size > MOST_BYTES:
        raise UserError(f"gm_rw would need {cost}; its limit is {MOST_BYTES / 1e9:.0f} GB. Use ranker=twtv.")
    log.info("gm_rw needs %s.", cost)
