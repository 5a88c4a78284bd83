"""The entity-search paper's experiment, which needs no labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from tagscout.core.arrays import Bools, Floats, Ints, State
from tagscout.core.errors import check_number
from tagscout.core.hunt import Found, as_they_stand
from tagscout.core.protocols.hunts import Chances, Clues, Example, Probability


@dataclass(frozen=True)
class Synthetic:
    """The configured f is taken for the truth, fₜ. The hunt knows only fₖ = fₜ ± ε, with a coin for each use.

    A photo that is asked about matches with chance fₜ. Of the other results the expected number is counted, Σ fₜ,
    which has the mean of the paper's draws and less noise. Source: Verroios, section 5.
    """

    epsilon: float
    needs_truth = False

    def __post_init__(self) -> None:
        check_number("crowd.epsilon", self.epsilon, most=1)

    def gather(self, truth: frozenset[int], rng: np.random.Generator) -> "Imagined":
        return Imagined(self.epsilon, int(rng.integers(2**62)), rng)


@dataclass(frozen=True)
class Imagined:
    """Answers from fₜ as it stood when the hunt last worked it out."""

    epsilon: float
    seed: int
    coins: np.random.Generator
    true: dict[int, float] = field(default_factory=dict)
    workers = 1

    def known(self, probability: Probability) -> Probability:
        return Known(probability, self)

    def answer(self, photo: int, worker: int) -> bool:
        # One draw a photo, so that the selectors being compared have the same luck.
        return bool(np.random.default_rng([self.seed, photo]).random() < self.true[photo])

    def matches(self, results: Sequence[Found]) -> float:
        return sum(1 if found.confirmed else self.true[found.photo] for found in results)


@dataclass(frozen=True)
class Known:
    """Makes fₖ of fₜ, and tells the panel fₜ."""

    probability: Probability
    panel: Imagined

    def train(self, clues: Clues) -> State:
        return self.probability.train(clues)

    def start(
        self, clues: Clues, state: State, examples: Sequence[Example], beliefs: Mapping[int, float], least: int
    ) -> Chances:
        f = self.probability.start(clues, state, examples, beliefs, least)
        self.panel.true.update(zip(f.candidates.tolist(), as_they_stand(f).tolist(), strict=True))
        return Blurred(f, self.panel.epsilon, self.panel.coins) if self.panel.epsilon else f


@dataclass(frozen=True)
class Blurred:
    f: Chances
    epsilon: float
    coins: np.random.Generator

    @property
    def candidates(self) -> Ints:
        return self.f.candidates

    def __call__(self, asked: Ints, said: Bools, alone: bool = False) -> Floats:
        true = self.f(asked, said, alone)
        return np.clip(true + np.where(self.coins.integers(2, size=true.shape, dtype=bool), 1, -1) * self.epsilon, 0, 1)

    def reason(self, place: int) -> str:
        return self.f.reason(place)
