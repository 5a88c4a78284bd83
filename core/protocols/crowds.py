"""Plugins for the people who answer: merging what they say, and simulating them."""

from dataclasses import dataclass
from typing import Protocol

from tagscout.core.arrays import Bools, Floats, Ints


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
