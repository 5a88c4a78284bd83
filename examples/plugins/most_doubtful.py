"""An outside selector. Choose it with `selector=most_doubtful`."""

from dataclasses import dataclass

import numpy as np

from tagscout.core.protocols.hunts import View


@dataclass(frozen=True)
class MostDoubtful:
    """Ask about the photos whose chance of being a match is nearest to `aim`."""

    aim: float
    round_size: int | None  # questions chosen together; None: the whole budget at once

    def choose(self, view: View) -> np.ndarray:
        distances = np.abs(view.chances[view.fresh] - self.aim)
        return view.fresh[np.argsort(distances, kind="stable")[: view.size]]
