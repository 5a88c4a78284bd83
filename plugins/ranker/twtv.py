"""TW-TV, solved exactly."""

from dataclasses import dataclass

from tagscout.core.arrays import Floats, Ints
from tagscout.core.graphs import System, within
from tagscout.core.protocols.running import Spread
from tagscout.core.protocols.tags import Problem, Ranking


@dataclass(frozen=True)
class TwTv:
    lambda_x: float | None
    lambda_t: float | None
    by_cluster: bool
    least_uses: int

    def rank(self, problem: Problem, spread: Spread) -> Ranking:
        graph = within(problem.photo_graph, problem.clusters) if self.by_cluster else problem.photo_graph
        lambda_x, lambda_t = self.lambda_x or 0, self.lambda_t or 0
        w = System.of(problem.collection.tags, graph, problem.tag_graph, lambda_x, lambda_t).solve(problem.initial)
        return Ranking(w / w.max(initial=1), {"lambda_x": lambda_x, "lambda_t": lambda_t})

    def guess(self, problem: Problem, ranking: Ranking, photos: Ints, tags: Ints) -> Floats:
        return problem.prior.guess(problem, problem.learned, photos, tags)
