"""The paper's baseline."""

from dataclasses import dataclass

from tagscout.core.protocols.running import Spread
from tagscout.core.protocols.tags import Problem, Ranking


@dataclass(frozen=True)
class Typed:
    """Tags stay in the order in which they were typed: the score is 1 / position."""

    def rank(self, problem: Problem, spread: Spread) -> Ranking:
        return Ranking(1 / problem.collection.tags.data)
