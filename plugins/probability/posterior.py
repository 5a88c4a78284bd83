"""A Gaussian process z with unit variance, where a photo is a match if z > 0, and what answers do to it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import ndtr

from tagscout.core.arrays import Floats
from tagscout.core.hunt import heard

MEAN = -1.6  # of z: few photos match
SWEEPS, DAMPING = 8, 0.7
SHIFTS, SHIFT_DOUBT = np.linspace(-4, 4, 25), 1.2  # of a hunt's log odds, and their deviation before any answer
CROWDING = 0.2  # see `Link.after`
SOFTNESS = 0.1  # lifts smaller than about this keep their order, but no longer their size


@dataclass(frozen=True)
class Link:
    """From z to a probability: odds = (lift / `even`)^`power`, where lift = mean / deviation − MEAN.

    Φ(mean / deviation) would rank alike, but it takes every match for a borderline one, and so doubts too much.
    """

    even: float
    power: float

    def __call__(self, mean: Floats, variance: Floats) -> Floats:
        odds = np.power(lift(mean, variance) / self.even, self.power)
        return (odds / (1 + odds)).clip(1e-9, 0.999)

    def after(self, matches: float) -> Self:
        """The link once so many matches are known: together they lift all their surroundings, so it takes more."""
        return replace(self, even=float(self.even * matches**CROWDING))

    def suited_to(self, chances: Floats, beliefs: Floats) -> Self:
        """The link with its odds moved, by Bayes' rule, towards answers that it had given these `chances`."""
        odds = chances / (1 - chances) * np.exp(SHIFTS)[:, None]
        support = np.log((beliefs * odds + 1 - beliefs) / (1 + odds)).sum(axis=1) - (SHIFTS / SHIFT_DOUBT) ** 2 / 2
        shift = np.average(SHIFTS, weights=np.exp(support - support.max()))
        return replace(self, even=float(self.even * np.exp(-shift / self.power)))


def lift(mean: Floats, variance: Floats) -> Floats:
    """How far the answers raise a photo above the rest, in deviations; always above 0."""
    raw = mean / np.sqrt(np.maximum(variance, 1e-4)) - MEAN
    return (raw + np.sqrt(raw * raw + SOFTNESS**2)) / 2


def tilt(mean: Floats, variance: Floats, force: Floats) -> tuple[Floats, Floats]:
    """(a, b) such that an answer turns N(mean, variance) into N(mean + a·variance, variance − b·variance²).

    These are the moments of the part above 0 for a `force` of 1, and below for −1; a lesser force does less.
    """
    t = np.clip(np.sign(force) * mean / np.sqrt(variance), -5, 5)
    ratio = np.exp(-t * t / 2) / (np.sqrt(2 * np.pi) * ndtr(t))
    return force * ratio / np.sqrt(variance), force**2 * ratio * (ratio + t) / variance


def force_of(chances: Floats, beliefs: Floats) -> Floats:
    """How much of the way to a certain yes (1) or no (−1) the answers take a photo from its chance."""
    return (heard(chances, beliefs) - chances) / np.where(beliefs > 0.5, 1 - chances, chances)


@dataclass(frozen=True)
class Posterior:
    """For a photo with covariances k to the answered ones: mean = MEAN + k·pull, variance = 1 − ‖root·k‖²."""

    pull: Floats
    root: Floats
    unheard: tuple[Floats, Floats]  # each answered photo's mean and variance, given all answers but its own
    link: Link  # as the answers leave it

    @classmethod
    def of(cls, covariance: Floats, beliefs: Floats, link: Link) -> Self:
        """By expectation propagation (Rasmussen and Williams, section 3.6), all sites at once. Cost: O(answers³)."""
        precision, shift, eye = np.zeros(len(beliefs)), np.zeros(len(beliefs)), np.eye(len(beliefs))
        force = beliefs // 1
        for _ in range(SWEEPS):
            joint = np.linalg.solve(eye + covariance * precision, covariance)
            variance = 1 / (1 / joint.diagonal() - precision)
            mean = variance * (joint @ shift / joint.diagonal() - shift)
            crowded = link.after(force.clip(0).sum())
            force = force_of(crowded(MEAN + mean, variance), beliefs)
            a, b = tilt(MEAN + mean, variance, force)
            shrink = 1 - b * variance
            precision += DAMPING * (b / shrink - precision)
            shift += DAMPING * ((a + b * mean) / shrink - shift)
        scale = np.sqrt(precision)
        root = np.linalg.solve(np.linalg.cholesky(eye + covariance * np.outer(scale, scale)), np.diag(scale))
        return cls(shift - root.T @ (root @ (covariance @ shift)), root, (MEAN + mean, variance), crowded)


def in_turn(mean: Floats, covariance: Floats, beliefs: Floats) -> tuple[Floats, Floats, Floats]:
    """Take m answers one by one, in s cases at once; `mean` is s × m and `covariance` s × m × m.

    Returns each answer's chance before it was known (s × m), then `pull` (s × m) and `root` (s × m × m) as in
    `Posterior`. This is assumed-density filtering: one sweep of expectation propagation. Cost: O(s × m³).
    """
    chances, pull, root = np.zeros(mean.shape), np.zeros(mean.shape), np.zeros(covariance.shape)
    for turn in range(mean.shape[1]):
        k, belief = covariance[:, turn], beliefs[..., turn]
        along = -np.vecmat(np.matvec(root, k), root)
        along[:, turn] += 1
        now, variance = mean[:, turn] + np.vecdot(k, pull), np.maximum(np.vecdot(k, along), 1e-4)
        yes = ndtr(np.clip(now / np.sqrt(variance), -5, 5))
        chances[:, turn] = belief * yes + (1 - belief) * (1 - yes)
        a, b = tilt(now, variance, force_of(yes, belief))
        pull += a[:, None] * along
        root[:, turn] = np.sqrt(b)[:, None] * along
    return chances, pull, root
