"""Greedy centrality: likely photos that would lead to more."""

from dataclasses import dataclass

from tagscout.core.arrays import Ints, best
from tagscout.core.hunt_value import top_sum
from tagscout.core.protocols.hunts import View
from tagscout.plugins.selector.rounds import InRounds, likeliest, links


@dataclass(frozen=True)
class Centrality(InRounds):
    """Ask about the photos with the highest  f(i) · Σ_{j ∈ top L} f(MO_ij),  where L = (k − E) / E.

    E, the matches expected among β questions, is β times the mean f of the first list: the `shortlist` likeliest
    photos. Source: Verroios, section 4.2. Cost: O(shortlist × candidates).
    """

    shortlist: int

    def choose(self, view: View) -> Ints:
        first = likeliest(view, max(self.shortlist, 2 * view.size))
        if len(first) <= view.size:
            return first
        chances = view.chances[first]
        expected = max(view.size * chances.mean(), 1e-9)
        share = max(round((view.wanted - view.confirmed.sum() - expected) / expected), 1)
        return first[best(chances * top_sum(links(view, first), share), view.size)]
