"""Workers of mixed quality, who answer from a truth file. One who never errs is `crowd=perfect`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tagscout.core.errors import check_number, check_whole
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


@dataclass(frozen=True)
class Noisy:
    """Workers take turns. Their error rates lie evenly within `error` × (1 ± `spread`), in a random order."""

    error: float
    spread: float
    workers: int
    needs_truth = True

    def __post_init__(self) -> None:
        check_number("crowd.error", self.error, most=0.5)
        check_number("crowd.spread", self.spread, most=1)
        check_whole("crowd.workers", self.workers, 1)
        check_number("crowd.workers", self.workers, most=10_000)

    def gather(self, truth: frozenset[int], rng: np.random.Generator) -> Labelled:
        offsets = np.linspace(-self.spread, self.spread, self.workers)
        errors = self.error * (1 + offsets - offsets.mean())
        return Labelled(truth, rng.permutation(errors).tolist(), int(rng.integers(2**62)))
