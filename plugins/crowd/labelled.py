"""People who answer from a truth file."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tagscout.core.hunt import Found
from tagscout.core.protocols.hunts import Probability


@dataclass(frozen=True)
class Labelled:
    """Each worker errs at their own rate. A slip depends on the photo and the worker alone, so that the methods
    being compared meet the same ones."""

    truth: frozenset[int]
    errors: Sequence[float]
    seed: int = 0

    @property
    def workers(self) -> int:
        return len(self.errors)

    def known(self, probability: Probability) -> Probability:
        return probability

    def answer(self, photo: int, worker: int) -> bool:
        slips = np.random.default_rng([self.seed, photo, worker]).random() < self.errors[worker]
        return (photo in self.truth) != bool(slips)

    def matches(self, results: Sequence[Found]) -> float:
        return sum(found.photo in self.truth for found in results)
