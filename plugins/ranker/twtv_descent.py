"""TW-TV by the paper's Algorithm 1."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from tagscout.core.arrays import Floats, rows_of, with_data
from tagscout.core.errors import UserError, check_number, check_whole
from tagscout.core.graphs import laplacian
from tagscout.core.protocols.running import Spread
from tagscout.core.protocols.tags import Problem, Ranking, TagKernel
from tagscout.plugins.ranker.clusters import Part, by_cluster

MOST_TAGS = 8000  # in one cluster: the series is a dense matrix of this side
TOLERANCE = 1e-5  # the largest change in a sweep that counts as converged


@dataclass(frozen=True)
class TwTvDescent:
    """In each cluster, update rows of W in random order until none changes (Zhuang and Hoi, Algorithm 1):

        Wᵢ = (Tᵢ − λx Σⱼ Lˣᵢⱼ Wⱼ) (I + Σ_{j ≤ order} (−λt Lᵗ / c)ʲ) / c,  with c = λx Lˣᵢᵢ + 1,

    then set negative and untyped entries to 0. That projection stops it above the optimum, which `twtv` reaches.
    Cost: (tags in a cluster)³ for the series, and a Python step for each photo in each sweep.
    """

    lambda_x: float
    lambda_t: float
    order: int
    sweeps: int
    seed: int

    def __post_init__(self) -> None:
        check_number("ranker.lambda_x", self.lambda_x)
        check_number("ranker.lambda_t", self.lambda_t)
        check_whole("ranker.order", self.order, 0)
        check_whole("ranker.sweeps", self.sweeps, 0)
        check_whole("ranker.seed", self.seed, 0)

    def rank(self, problem: Problem, spread: Spread) -> Ranking:
        initial = with_data(problem.collection.tags, problem.initial)
        descend = partial(self.descend, problem.tag_kernel)
        w = by_cluster(descend, initial, problem.photo_graph, problem.clusters, spread)
        return Ranking(w / w.max(initial=1), {"lambda_x": self.lambda_x, "lambda_t": self.lambda_t})

    def descend(self, tag_kernel: TagKernel, part: Part) -> Floats:
        """W's entries for one cluster, from its T and Sˣ."""
        initial, photo_graph = part
        used, tags = np.unique(initial.indices, return_inverse=True)
        if len(used) > MOST_TAGS:
            raise UserError(
                f"One cluster has {len(used):,} tags, and Algorithm 1 holds at most {MOST_TAGS:,}. "
                "Use more clusters, or ranker=twtv."
            )
        if not len(used):
            return initial.data
        lx, lt = laplacian(photo_graph), laplacian(tag_kernel.graph(initial[:, used])).toarray().astype(np.float64)
        # A photo without neighbours keeps the Lˣᵢᵢ = 1 of eq. 2, so one series serves every row.
        inverse = self._series(lt, self.lambda_x + 1)
        pull = with_data(lx, np.where(rows_of(lx) == lx.indices, 0, -self.lambda_x * lx.data))
        pairs, w = with_data(initial, np.arange(initial.nnz)), initial.data.astype(np.float64)
        rows = []
        for photo in np.flatnonzero(np.diff(initial.indptr)):
            own, edges = (slice(*matrix.indptr[photo : photo + 2]) for matrix in (initial, pull))
            theirs = pairs[pull.indices[edges]]
            rows.append((own, theirs.data, np.repeat(pull.data[edges], np.diff(theirs.indptr))))

        rng = np.random.default_rng(self.seed)
        for _ in range(self.sweeps):
            before = w.copy()
            for own, theirs, weights in (rows[row] for row in rng.permutation(len(rows))):
                wanted = inverse[tags[own]]
                update = wanted[:, tags[own]] @ initial.data[own] + wanted[:, tags[theirs]] @ (weights * w[theirs])
                w[own] = np.maximum(update, 0)
            if np.abs(w - before).max() < TOLERANCE:
                break
        return w

    def _series(self, lt: Floats, c: float) -> Floats:
        """Taylor's series for (λt Lᵗ + c I)⁻¹."""
        radius = np.linalg.eigvalsh(lt)[-1] if 2 * self.lambda_t >= c else 0  # a Laplacian's is at most 2
        if self.lambda_t * radius >= c:
            raise UserError(
                f"Algorithm 1's series would diverge: λt·ρ(Lt) = {self.lambda_t * radius:.3g} is not below "
                f"λx + 1 = {c:.3g}. Lower ranker.lambda_t, or use ranker=twtv, which needs no series."
            )
        series = identity = np.eye(len(lt))
        for _ in range(self.order):
            series = identity - self.lambda_t / c * lt @ series
        return series / c
