"""The default selector: ask what is expected to add most to the results."""

from dataclasses import dataclass

import numpy as np

from tagscout.core.arrays import Ints, best
from tagscout.core.hunt_value import top_sum
from tagscout.core.protocols.hunts import View
from tagscout.plugins.selector.rounds import InRounds, likeliest

POL = None
POWER = 1.5
EXTRA = 0.0


@dataclass(frozen=True)
class Adaptive(InRounds):
    shortlist: int

    def choose(self, view: View) -> Ints:
        order = likeliest(view, len(view.chances))
        if POL:
            return order[[min(int(POL * (view.wanted - view.confirmed.sum())), len(order) - 1)]]
        places = order[np.unique((np.linspace(0, 1, self.shortlist) ** POWER * (len(order) - 1)).astype(int))]
        now = view.chances * ~(view.beliefs < 0.5)
        yes, no = (view.f(places[:, None], np.full((len(places), 1), said)) for said in (True, False))
        swing = (yes - no) * view.undecided
        swing[np.arange(len(places)), places] = 1
        p = now[places, None].astype(np.float32)
        now = now.astype(np.float32)
        k = round(view.wanted * (1 + EXTRA * (view.budget - 1) / 9))
        value = p[:, 0] * top_sum((now + (1 - p) * swing), k) + (1 - p[:, 0]) * top_sum(now - p * swing, k)
        return places[best(value, view.size)]
