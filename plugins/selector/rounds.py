"""What selectors share."""

from dataclasses import dataclass

import numpy as np

from tagscout.core.arrays import Floats, Ints, best, blocks
from tagscout.core.errors import check_whole
from tagscout.core.protocols.hunts import View

ROWS_AT_ONCE = 256


@dataclass(frozen=True)
class InRounds:
    """With `round_size` null the whole budget is spent at once (CORE); else in rounds of β′ (GENERAL)."""

    round_size: int | None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            check_whole(f"selector.{name}", value, 1, nullable=name == "round_size")


def likeliest(view: View, count: int) -> Ints:
    """The `count` places with the best chances among those never asked about."""
    fresh = view.fresh
    return fresh[best(view.chances[fresh], count)]


def links(view: View, places: Ints) -> Floats:
    """f(MO_ij): the chance of each unanswered candidate j, were i of `places` the only match known."""
    parts = blocks(places[:, None], ROWS_AT_ONCE)
    chances = np.vstack([view.f(part, np.ones(part.shape, bool), alone=True) * view.undecided for part in parts])
    chances[np.arange(len(places)), places] = 0
    return chances
