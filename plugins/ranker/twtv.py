"""TW-TV, solved exactly."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from tagscout.core.arrays import Floats, Ints, Sparse, rows_of, with_data
from tagscout.core.errors import check_number, check_whole
from tagscout.core.graphs import System, kept, normalised, within
from tagscout.core.protocols.running import Spread
from tagscout.core.protocols.tags import Problem, Ranking
from tagscout.plugins.ranker.clusters import Part, by_cluster
from tagscout.plugins.ranker.support import Support, choose

MOST_LAMBDA = 1000  # beyond it, single precision no longer solves the system


@dataclass(frozen=True)
class TwTv:
    """min λx·tr(WᵀLˣW) + λt·tr(WLᵗWᵀ) + ‖W − T‖² over the typed pairs (Zhuang and Hoi, eq. 6); see `System`.

    The graphs shrink w by up to c = 1 + λx + λt, so the score is c·w / (1 + (c − 1)·w), which is T at λ = 0.
    """

    lambda_x: float | None
    lambda_t: float | None
    by_cluster: bool
    least_uses: int

    def __post_init__(self) -> None:
        check_number("ranker.lambda_x", self.lambda_x, most=MOST_LAMBDA, nullable=True)
        check_number("ranker.lambda_t", self.lambda_t, most=MOST_LAMBDA, nullable=True)
        check_whole("ranker.least_uses", self.least_uses, 0)

    def rank(self, problem: Problem, spread: Spread) -> Ranking:
        tags, photo_graph, tag_graph = problem.collection.tags, problem.photo_graph, problem.tag_graph
        if self.by_cluster:
            photo_graph = within(photo_graph, problem.clusters)
        report = choose(problem, photo_graph, self.lambda_x, self.lambda_t)
        lambdas = report["lambda_x"], report["lambda_t"]

        common = problem.collection.uses() >= self.least_uses
        tag_graph = kept(tag_graph, common[rows_of(tag_graph)] & common[tag_graph.indices])
        solved = common[tags.indices]
        w = np.asarray(problem.initial, np.float32) / (1 + sum(lambdas))  # what a pair gets without support
        initial, solve = kept(with_data(tags, problem.initial), solved), partial(_solve, tag_graph, lambdas)
        if self.by_cluster:
            w[solved] = by_cluster(solve, initial, photo_graph, problem.clusters, spread)
        else:
            w[solved] = solve((initial, photo_graph))

        photo_graph, tag_graph = normalised(photo_graph), normalised(tag_graph)
        support = vars(Support(photo_graph, tag_graph, 1 - tag_graph.diagonal()))
        learned = {"w": w, "lambdas": lambdas, "top": float(w.max(initial=1)), "support": support}
        return Ranking(_score(w, learned), report, learned)

    def guess(self, problem: Problem, ranking: Ranking, photos: Ints, tags: Ints) -> Floats:
        learned, t = ranking.learned, problem.prior.guess(problem, problem.learned, photos, tags)
        lambda_x, lambda_t = learned["lambdas"]
        w = with_data(problem.collection.tags, learned["w"])
        return _score(Support(**learned["support"]).extend(w, lambda_x, lambda_t, t, photos, tags), learned)


def _solve(tag_graph: Sparse, lambdas: tuple[float, float], part: Part) -> Floats:
    initial, photo_graph = part
    return System.of(initial, photo_graph, tag_graph, *lambdas).solve(initial.data)


def _score(w: Floats, learned: dict) -> Floats:
    w, shrunk = np.minimum(w / learned["top"], 1), sum(learned["lambdas"])
    return np.minimum((1 + shrunk) * w / (1 + shrunk * w), 1).astype(np.float32)
