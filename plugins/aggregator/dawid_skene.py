"""Dawid and Skene's model of fallible workers, with priors that keep it sane on a handful of answers."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, logit

from tagscout.core.errors import UserError, check_positive, check_whole
from tagscout.core.protocols.crowds import Consensus, Votes
from tagscout.plugins.aggregator.majority import Majority

BARELY = 0.01  # how far from 0.5 a unanimous vote stays, however little its voters are trusted


@dataclass(frozen=True)
class DawidSkene:
    """Expectation-maximisation over each worker's sensitivity aⱼ and specificity bⱼ, and the share π of "yes".

        logit belief(i) = logit π + Σ_{j said yes} log(aⱼ / (1 − bⱼ)) + Σ_{j said no} log((1 − aⱼ) / bⱼ)

    Source: Dawid and Skene, Applied Statistics 28, 1979. Here each worker starts with `worker_weight` imagined
    answers of each class at `accuracy`, and π with `share_weight` imagined items, half of them "yes". Only items
    with several votes teach anything: a vote that nobody checked says nothing of its voter.
    Cost: O(votes) a step.
    """

    accuracy: float
    worker_weight: float
    share_weight: float
    steps: int
    tolerance: float

    def __post_init__(self) -> None:
        if not 0.5 < self.accuracy < 1:
            raise UserError(f"aggregator.accuracy is {self.accuracy}: give a value between 0.5 and 1.")
        check_positive("aggregator.worker_weight", self.worker_weight)
        check_positive("aggregator.share_weight", self.share_weight)
        check_whole("aggregator.steps", self.steps, 1)

    def aggregate(self, votes: Votes) -> Consensus:
        majority = Majority().aggregate(votes)
        workers = len(majority.reliability)
        if workers == 1:  # there is nobody to contradict them
            return majority
        said = csr_array(
            (np.ones(len(votes.item)), (votes.item, 2 * votes.worker + votes.yes)), (len(majority.belief), 2 * workers)
        )
        checked = np.diff(said.indptr) > 1
        lessons, belief = said[checked], majority.belief[checked]
        by_worker, totals = lessons.T.tocsr(), lessons.sum(axis=0).reshape(workers, 2)
        imagined = self.worker_weight * np.array([1 - self.accuracy, self.accuracy])
        for _ in range(self.steps):
            # Each worker's (no, yes) counts where the truth is yes, and where it is no.
            on_yes = (by_worker @ belief).reshape(workers, 2)
            on_yes, on_no = on_yes + imagined, totals - on_yes + imagined[::-1]
            weight = np.log(on_yes / on_yes.sum(1, keepdims=True) * on_no.sum(1, keepdims=True) / on_no).ravel()
            base = logit((belief.sum() + self.share_weight / 2) / (len(belief) + self.share_weight))
            before, belief = belief, expit(base + lessons @ weight)
            if np.abs(belief - before).sum() <= self.tolerance * len(belief):
                break
        belief = np.clip(
            expit(base + said @ weight),
            np.where(majority.belief == 1, 0.5 + BARELY, 0),
            np.where(majority.belief == 0, 0.5 - BARELY, 1),
        )
        return Consensus(belief, (on_yes[:, 1] + on_no[:, 0]) / (on_yes + on_no).sum(1))
