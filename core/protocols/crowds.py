"""Plugins for the people who answer: merging what they say, and simulating them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from tagscout.core.arrays import Bools, Floats, Ints
from tagscout.core.hunt import Found
from tagscout.core.protocols.hunts import Probability


@dataclass(frozen=True)
class Votes:
    """Yes/no answers, at most one for each (item, worker). Both are numbered from 0, without gaps."""

    item: Ints
    worker: Ints
    yes: Bools


@dataclass(frozen=True)
class Consensus:
    belief: Floats  # for each item, the chance of "yes" going by its votes
    reliability: Floats  # for each worker, the estimated share of right answers


class Aggregator(Protocol):
    def aggregate(self, votes: Votes) -> Consensus:
        """What one or more votes add up to. Unanimous votes stand, and a lone worker's are certain."""


class Panel(Protocol):
    """The simulated people of one hunt. They alone know the truth."""

    @property
    def workers(self) -> int:
        """How many take turns."""

    def known(self, probability: Probability) -> Probability:
        """f as the hunt gets to know it."""

    def answer(self, photo: int, worker: int) -> bool:
        """Whether this worker says that the photo is a match."""

    def matches(self, results: Sequence[Found]) -> float:
        """How many of the results are matches."""


class Crowd(Protocol):
    @property
    def needs_truth(self) -> bool:
        """False for a crowd that makes up its own."""

    def gather(self, truth: frozenset[int], rng: np.random.Generator) -> Panel:
        """The people for a hunt whose matches are the photos `truth`."""
