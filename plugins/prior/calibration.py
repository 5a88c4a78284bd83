"""From signals to the chance that a tag is typed: a logistic regression for each tag, shrunk to a shared one."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from tagscout.core.arrays import Bools, Floats, Ints, sums

STEPS = 7
START = np.array([0, 0.7, 0.7])  # intercept and slopes: where the shared model stays if the collection says little
LONGEST_STEP = 1.5  # in log-odds, at a signal of 3 deviations


@dataclass(frozen=True)
class Cases:
    """g tags on the photos that carry them, and on s sampled photos that stand for all the others."""

    tags: Ints  # for each carried pair, which of the g
    voices: Floats  # and its weight
    carried: Floats  # 2 × pairs: its two signals
    sampled: Floats  # 2 × g × s
    lacks: Bools  # g × s: whether the sampled photo is without the tag
    everyone: float  # the voices in the collection

    @property
    def uses(self) -> Floats:
        return sums(self.tags, self.voices, len(self.lacks))


def base_odds(uses: Floats, everyone: float) -> Floats:
    """The log-odds of each tag on a photo of which nothing is known."""
    return np.log((uses + 0.5) / (np.maximum(everyone - uses, 0) + 0.5))


def fit(cases: Cases, shrinkage: float) -> Floats:
    """g × 3: each tag's intercept and two slopes, by Newton's method on all tags at once.

    It minimises the log loss + `shrinkage` / 2 · ‖slopes − shared slopes‖², and learns the shared slopes too.
    So a tag with few uses borrows from the others, and a common one goes by how its own use agrees with each signal.
    """
    uses = cases.uses
    stands_for = cases.lacks * ((cases.everyone - uses) / np.maximum(cases.lacks.sum(axis=1), 1))[:, None]
    stands_for, pull = stands_for.astype(np.float32), np.diag([0.1, shrinkage, shrinkage])
    sampled = np.stack([np.ones_like(stands_for), *cases.sampled], axis=1)
    carried = np.stack([np.ones_like(cases.voices), *cases.carried])
    model = np.tile(START / 2, (len(uses), 1))
    model[:, 0] = base = base_odds(uses, cases.everyone)
    for _ in range(STEPS):
        chance = expit(model[:, None].astype(np.float32) @ sampled)
        errors = stands_for[:, None] * chance
        gradient = -np.vecdot(errors, sampled).astype(np.float64)
        hessian = (sampled * (errors * (1 - chance)) @ sampled.swapaxes(1, 2)).astype(np.float64)
        chance = expit(np.einsum("ij,ji->i", model[cases.tags], carried))
        errors = cases.voices * (1 - chance)
        for i in range(3):
            gradient[:, i] += np.bincount(cases.tags, errors * carried[i], len(uses))
            for j in range(3):
                hessian[:, i, j] += np.bincount(cases.tags, errors * chance * carried[i] * carried[j], len(uses))
        gradient[:, 0] += pull[0, 0] * base
        inverse = np.linalg.inv(hessian + pull)
        alone = np.matvec(inverse, np.matvec(hessian, model) + gradient)  # each tag's optimum if the shared were 0
        give = (inverse @ pull)[..., 1:]  # and how it moves with the shared slopes
        shared = np.linalg.solve((len(uses) + 1) * np.eye(2) - give[:, 1:].sum(axis=0), alone[:, 1:].sum(0) + START[1:])
        step = alone + give @ shared - model
        length = np.abs(step[:, 0] + 3 * step[:, 1:].sum(axis=1))
        model += step / np.maximum(1, length / LONGEST_STEP)[:, None]
    return model


def held_out_auc(cases: Cases, slopes: Floats, doubt: float) -> Floats:
    """For each tag, how often a carrier outscores another photo, as if `doubt` more carriers had done so by chance."""
    rows, others = np.arange(len(slopes)), cases.lacks.sum(axis=1)
    sampled = np.where(cases.lacks, np.arctan(np.einsum("gi,igs->gs", slopes, cases.sampled)), 2)
    ordered = (np.sort(sampled, axis=1) + 4 * rows[:, None]).ravel()  # each tag in a range of its own
    carried = np.arctan(np.einsum("pi,ip->p", slopes[cases.tags], cases.carried)) + 4 * cases.tags
    beaten = sum(np.searchsorted(ordered, carried + tie) for tie in (-1e-6, 1e-6)) / 2 - cases.tags * sampled.shape[1]
    shares = np.where(others[cases.tags] > 0, beaten / np.maximum(others[cases.tags], 1), 0.5)
    return (np.bincount(cases.tags, cases.voices * shares, len(rows)) + doubt / 2) / (cases.uses + doubt)
