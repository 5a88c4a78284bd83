"""topHITS: questions (authorities) and results (hubs) that vouch for each other."""

from dataclasses import dataclass

import numpy as np

from tagscout.core.arrays import Ints, best
from tagscout.core.hunt_value import top_sum
from tagscout.core.protocols.hunts import View
from tagscout.plugins.selector.rounds import InRounds, likeliest, links


@dataclass(frozen=True)
class TopHits(InRounds):
    """Alternate these, from centrality with L = k − β, until the best authorities stay the same:

        hub(j) = f(⋃_{i ∈ top β authorities} MO_ij)        authority(i) = f(i) · Σ_{j ∈ top k − β hubs} f(MO_ij)

    Authorities come from the `shortlist` likeliest photos. Source: Verroios, section 4.3.
    Cost: O(shortlist × candidates), and O(β × candidates) a step.
    """

    shortlist: int
    steps: int

    def choose(self, view: View) -> Ints:
        first = likeliest(view, max(self.shortlist, 2 * view.size))
        if len(first) <= view.size:
            return first
        chances, pairs = view.chances[first], links(view, first)
        unasked = max(view.wanted - int(view.confirmed.sum()) - view.size, 1)
        authorities = best(chances * top_sum(pairs, unasked), view.size)
        for _ in range(self.steps):
            asked = first[None, authorities]
            hubs = view.f(asked, np.ones(asked.shape, bool), alone=True)[0] * view.undecided
            hubs[asked] = 0  # a hub is a result that nobody is asked about
            before, authorities = authorities, best(chances * pairs[:, best(hubs, unasked)].sum(axis=1), view.size)
            if set(before) == set(authorities):
                break
        return first[authorities]
