"""The default selector: ask what is expected to add most to the results."""

from dataclasses import dataclass

import numpy as np

from tagscout.core.arrays import Floats, Ints, best
from tagscout.core.hunt import heard
from tagscout.core.protocols.hunts import View
from tagscout.plugins.selector.rounds import InRounds, likeliest

SPREAD = 3  # the shortlist thins out down the ranking by this power
BLUR = 0.1  # of the k-th rank, as a share of k, while later answers may still move it
LEANING = 1e-3  # between equal gains, towards a likely photo
MOST_PAIRS = 1 << 20  # of a question and a candidate
FIRST = 2  # added to a chance, it puts a confirmed photo before all others


@dataclass(frozen=True)
class Adaptive(InRounds):
    """Look one answer ahead, at `shortlist` photos from all along the ranking and at those whose answers may be wrong.

        gain(q) = E[the sum of the k best chances, after an answer on q] − that sum now

    If an answer moves q's chance by d, it moves photo i's by d · (f(i | q matches) − f(i | q does not)). The less
    reliable the worker, the smaller d; so asking again and asking anew are weighed on one scale. In a round of several,
    each choice lowers the gain of the photos that would tell the same. Cost: O(shortlist × candidates × log).
    """

    shortlist: int

    def choose(self, view: View) -> Ints:
        fresh = likeliest(view, len(view.chances))
        count = min(max(self.shortlist, 2 * view.size), max(MOST_PAIRS // len(view.chances), 1), len(fresh))
        steps = np.arange(count) + (np.linspace(0, 1, count) ** SPREAD * (len(fresh) - count)).astype(int)
        doubt = view.chances * (1 - view.chances)
        again = np.flatnonzero(view.allowed & ~view.undecided & (doubt > 0))
        places = np.r_[fresh[steps], again[best(doubt[again], self.shortlist // 4 + 1)]]

        yes, no = np.split(view.f(np.tile(places, 2)[:, None], np.repeat([[True], [False]], len(places), axis=0)), 2)
        swings = ((yes - no) * view.undecided).astype(np.float32)
        swings[np.arange(len(places)), places] = 1
        gains = _gains(view, places, swings).clip(0) + LEANING * (view.chances * view.undecided)[places]

        alike, chosen = (swings[:, places] * swings[:, places].T).clip(0, 1), []  # squared correlations
        for _ in range(min(view.size, len(places))):
            chosen.append(int(gains.argmax()))
            gains *= 1 - alike[chosen[-1]]
            gains[chosen] = -1
        rest = fresh[~np.isin(fresh, places)]  # of a round too large to weigh
        return np.r_[places[chosen], rest[: view.size - len(chosen)]]


def _gains(view: View, places: Ints, swings: Floats) -> Floats:
    blur = BLUR * view.wanted * min((view.budget - 1) / 5, 1) + 1e-3
    kept = 0.5 + 0.5 * np.tanh((view.wanted - 0.5 - np.arange(len(view.chances))) / (2 * blur))  # by rank
    standing = np.where(view.undecided, 0, np.where(view.confirmed, FIRST, -FIRST))

    def worth(chances: Floats, standing: Floats) -> Floats:
        """The matches among the results, which hold every confirmed photo and no rejected one."""
        ordered = np.sort(chances.clip(0, 1) + standing)[..., ::-1]
        return np.where(ordered >= FIRST, ordered - FIRST, ordered.clip(0)) @ kept

    now, chance, expected = view.chances.astype(np.float32), view.chances[places], np.zeros(len(places))
    reliability = float(np.clip(view.reliability, 1e-6, 1 - 1e-6))
    for right in (reliability, 1 - reliability):  # the chance of a "yes", then of a "no", on a match
        after = np.tile(standing.astype(np.float32), (len(places), 1))
        belief = heard(np.nan_to_num(view.beliefs[places], nan=0.5), right)
        after[np.arange(len(places)), places] = np.where(belief >= 0.5, FIRST, -FIRST)
        moved = now + (heard(chance, right) - chance).astype(np.float32)[:, None] * swings
        expected += (chance * right + (1 - chance) * (1 - right)) * worth(moved, after)
    return expected - worth(now, standing)
