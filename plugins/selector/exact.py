"""The optimum of CORE and GENERAL, for hunts small enough."""

from dataclasses import dataclass
from decimal import Decimal
from itertools import combinations
from math import comb

import numpy as np

from tagscout.core.arrays import Ints
from tagscout.core.errors import UserError
from tagscout.core.hunt_value import phi
from tagscout.core.protocols.hunts import View
from tagscout.plugins.selector.rounds import InRounds


@dataclass(frozen=True)
class Exact(InRounds):
    """Try every set of β candidates, and ask the one with the highest φ′.

    Source: Verroios, section 2.3; NP-hard by its section 3. Cost: C(candidates, β) × 2^β calls of f.
    """

    most_subsets: int

    def choose(self, view: View) -> Ints:
        fresh, size = view.fresh, view.size
        if len(fresh) <= size:
            return fresh
        if (count := comb(len(fresh), size)) > self.most_subsets:
            shown = f"{count:,}" if count < 10**15 else f"{Decimal(count):.2e}"
            raise UserError(
                f"selector=exact would have to try {shown} sets of {size} among {len(fresh):,} candidates, and "
                f"selector.most_subsets is {self.most_subsets:,}. Use selector.round_size=1, or another selector."
            )
        subsets = np.array(list(combinations(fresh, size)), int)
        return subsets[phi(view, subsets).argmax()]
