"""Workers of mixed quality."""

from dataclasses import dataclass

import numpy as np

from tagscout.core.errors import UserError
from tagscout.plugins.crowd.labelled import Labelled


@dataclass(frozen=True)
class Noisy:
    """Workers take turns. Their error rates lie evenly within `error` × (1 ± `spread`), in a random order."""

    error: float
    spread: float
    workers: int
    needs_truth = True

    def __post_init__(self) -> None:
        if not (0 <= self.error <= 0.5 and 0 <= self.spread <= 1 and 1 <= self.workers <= 10_000):
            raise UserError(
                "Give crowd.error from 0 to 0.5, crowd.spread from 0 to 1, and crowd.workers from 1 to 10,000."
            )

    def gather(self, truth: frozenset[int], rng: np.random.Generator) -> Labelled:
        offsets = np.linspace(-self.spread, self.spread, self.workers)
        errors = self.error * (1 + offsets - offsets.mean())
        return Labelled(truth, rng.permutation(errors).tolist(), int(rng.integers(2**62)))
