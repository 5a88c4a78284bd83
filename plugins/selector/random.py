"""The baseline that knows nothing."""

from dataclasses import dataclass

from tagscout.core.arrays import Ints
from tagscout.core.protocols.hunts import View
from tagscout.plugins.selector.rounds import InRounds


@dataclass(frozen=True)
class Random(InRounds):
    """Ask about any of the candidates, drawn with the hunt's seed."""

    def choose(self, view: View) -> Ints:
        return view.rng.permutation(view.fresh)[: view.size]
