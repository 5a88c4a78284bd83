"""A Gaussian process z with unit variance, where a photo is a match if z > 0, given some yes/no answers."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr

from tagscout.core.arrays import Floats

SWEEPS, DAMPING = 8, 0.7


def tilt(mean: Floats, variance: Floats, belief: Floats) -> tuple[Floats, Floats, Floats]:
    """How an answer moves N(mean, variance): (the answer's chance, a, b), where the result has the moments
    mean + a·variance and variance − b·variance²."""
    deviation = np.sqrt(variance)
    t, sign = np.clip(mean / deviation, -5, 5), 2 * belief - 1
    chance = belief * ndtr(t) + (1 - belief) * ndtr(-t)
    ratio = sign * np.exp(-t * t / 2) / (np.sqrt(2 * np.pi) * chance)
    return chance, ratio / deviation, np.maximum(ratio * (ratio + t), 0) / variance


@dataclass(frozen=True)
class Posterior:
    """For a photo with covariances k to the answered ones: mean = prior + k·pull, variance = 1 − ‖root·k‖²."""

    pull: Floats
    root: Floats

    @classmethod
    def of(cls, covariance: Floats, prior: float, beliefs: Floats) -> Self:
        """By expectation propagation (Rasmussen and Williams, section 3.6), all sites at once. Cost: O(answers³)."""
        precision, shift, eye = np.zeros(len(beliefs)), np.zeros(len(beliefs)), np.eye(len(beliefs))
        for _ in range(SWEEPS):
            joint = np.linalg.solve(eye + covariance * precision, covariance)
            variance = 1 / (1 / joint.diagonal() - precision)  # of each photo, given all answers but its own
            mean = variance * (joint @ shift / joint.diagonal() - shift)
            _, a, b = tilt(prior + mean, variance, beliefs)
            shrink = 1 - b * variance
            precision += DAMPING * (b / shrink - precision)
            shift += DAMPING * ((a + b * mean) / shrink - shift)
        scale = np.sqrt(precision)
        root = np.linalg.solve(np.linalg.cholesky(eye + covariance * np.outer(scale, scale)), np.diag(scale))
        return cls(shift - root.T @ (root @ (covariance @ shift)), root)


def in_turn(mean: Floats, covariance: Floats, beliefs: Floats) -> tuple[Floats, Floats, Floats]:
    """Take m answers one by one, in s cases at once; `mean` is s × m and `covariance` s × m × m.

    Returns each answer's chance before it was known (s × m), and `pull` (s × m) and `root` (s × m × m) as in
    `Posterior`. This is assumed-density filtering: one sweep of expectation propagation. Cost: O(s × m³).
    """
    chances, pull, root = np.zeros(mean.shape), np.zeros(mean.shape), np.zeros(covariance.shape)
    for turn in range(mean.shape[1]):
        k = covariance[:, turn]
        along = -np.vecmat(np.matvec(root, k), root)
        along[:, turn] += 1
        chances[:, turn], a, b = tilt(mean[:, turn] + np.vecdot(k, pull), np.vecdot(k, along), beliefs[..., turn])
        pull += a[:, None] * along
        root[:, turn] = np.sqrt(b)[:, None] * along
    return chances, pull, root
