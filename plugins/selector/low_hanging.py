"""The paper's baseline."""

from dataclasses import dataclass

from tagscout.core.arrays import Ints
from tagscout.core.protocols.hunts import View
from tagscout.plugins.selector.rounds import InRounds, likeliest


@dataclass(frozen=True)
class LowHanging(InRounds):
    """Ask about the photos with the highest f. Source: Verroios, section 4.1. Cost: O(candidates)."""

    def choose(self, view: View) -> Ints:
        return likeliest(view, view.size)
