"""Majority vote."""

from dataclasses import dataclass

import numpy as np

from tagscout.core.protocols.crowds import Consensus, Votes


@dataclass(frozen=True)
class Majority:
    """The belief is the share of "yes" votes; a worker's reliability is how often their vote is the majority's.

    Cost: O(votes).
    """

    def aggregate(self, votes: Votes) -> Consensus:
        belief = np.bincount(votes.item, votes.yes) / np.bincount(votes.item)
        verdict = np.sign(belief - 0.5)[votes.item]
        agreement = (1 + np.where(votes.yes, verdict, -verdict)) / 2  # a tie counts half
        return Consensus(belief, np.bincount(votes.worker, agreement) / np.bincount(votes.worker))
