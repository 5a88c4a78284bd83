"""Content-based image annotation refinement (Wang, Jing, Zhang and Zhang, 2007), as the tag-ranking paper adapts it."""

from dataclasses import dataclass

import numpy as np

from tagscout.core.arrays import lookup
from tagscout.core.errors import check_whole
from tagscout.core.protocols.running import Spread
from tagscout.core.protocols.tags import Problem, Ranking
from tagscout.plugins.ranker.nearby import by_tag_count, check_walk, nearest, scaled, walk


@dataclass(frozen=True)
class Ciar:
    """A Markov chain over each photo's tags, biased by what the photo shows.

    Its k nearest photos y weigh K(x, y) = exp(−‖x − y‖² / σ²), with σ² = `bandwidth` × the mean squared distance.
    The chain restarts at the density p(t | x) ∝ Σ_{y has t} K, and steps from s to t as Σ_{y has both} K.
    Cost: k × (tags on a photo)² a photo.
    """

    k: int
    bandwidth: float
    damping: float

    def __post_init__(self) -> None:
        check_walk(self.bandwidth, self.damping)
        check_whole("ranker.k", self.k, 1)

    def rank(self, problem: Problem, spread: Spread) -> Ranking:
        tags, near = problem.collection.tags, nearest(problem, self.k)
        width = self.bandwidth * problem.index.mean_squared_distance()
        scores = np.zeros(tags.nnz)
        for photos, pairs in by_tag_count(tags):
            similar = near.similarities[photos]
            weights = np.exp(2 * np.minimum(similar - similar[:, :1], 0) / width) * (near.photos[photos] >= 0)
            weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1)
            others, asked = np.broadcast_arrays(near.photos[photos][:, :, None], tags.indices[pairs][:, None, :])
            carries = (lookup(tags, others.ravel(), asked.ravel()) > 0).reshape(others.shape).astype(np.float32)
            together = (carries * weights[..., None]).swapaxes(1, 2) @ carries
            scores[pairs] = walk(together, np.einsum("btt->bt", together), self.damping)
        return Ranking(scaled(scores))
