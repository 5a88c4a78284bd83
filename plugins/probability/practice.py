"""Learning what each signal is worth, with the collection's own people and tags as things to hunt."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np
from scipy.special import log_softmax, softmax

from tagscout.core.arrays import Bools, Floats, Ints, State, ones
from tagscout.plugins.probability.atlas import Atlas
from tagscout.plugins.probability.catalogue import KINDS
from tagscout.plugins.probability.posterior import MEAN, Link, tilt
from tagscout.plugins.probability.signals import PRIOR
from tagscout.plugins.probability.surroundings import around

CANDIDATES, MOST_OUTINGS = 150, 30_000
OUTINGS = (4, 200)  # a practice entity is seen on this many
TRUST = {"people": 1.0, "tags": 0.1}  # a tag is typed in bulk, and is seldom one thing
GAIN = 8.0  # roughly how many logits all signals together are worth
EVEN, POWER = 0.75, 3.0  # the link, before practice: with signals worth 1 in all, even odds at a covariance near 0.4


class Case(NamedTuple):
    signals: Floats  # from the example to each candidate
    right: Bools
    trust: float


def practise(atlas: Atlas, hunts: int) -> State:
    """The active signals' weights, which add up to 1, and the link.

    Each practice hunt hides one name, takes a photo that has it, and must find its other photos nearby.
    """
    prior = np.array([PRIOR[name] for name in atlas.state["active"]])
    cases = _cases(atlas, hunts)
    weights = _weights(prior / prior.sum(), cases)
    link = Link(EVEN / np.cbrt(max(prior.sum(), 1)), POWER)  # each further signal brings evidence of its own
    # Most photos of a thing lack its tag, so only people can say how likely a match is.
    return {"weights": weights, **asdict(_link(link, weights, [case for case in cases if case.trust == 1]))}


def _weights(prior: Floats, cases: list[Case]) -> Floats:
    """The likeliest w, if matches are picked by softmax(Σₛ wₛ · signalₛ) and log w is normal around the prior."""

    def loss(change: Floats) -> tuple[float, Floats]:
        weights = GAIN * prior * np.exp(change[:-1] + change[-1])
        value, slope = change @ change / 2, np.zeros(len(prior))
        for signals, right, trust in cases:
            picks = log_softmax(weights @ signals)
            value -= trust * picks[right].mean()
            slope += trust * signals @ (np.exp(picks) - right / right.sum()) * weights
        return float(value), np.r_[slope, slope.sum()] + change

    return softmax(np.log(prior) + _least(loss, len(prior) + 1, jac=True)[:-1]) if cases else prior


def _link(prior: Link, weights: Floats, cases: list[Case]) -> Link:
    """The link that best foretells the matches from the example alone."""
    if not cases:
        return prior
    k, right = weights @ np.hstack([case.signals for case in cases]), np.concatenate([case.right for case in cases])
    a, b = tilt(np.array(MEAN), np.array(1.0), np.array(1.0))

    def changed(change: Floats) -> Link:
        return Link(*(np.array([prior.even, prior.power]) * np.exp(change)).tolist())

    def loss(change: Floats) -> float:
        chances = changed(change)(MEAN + a * k, 1 - b * k * k)
        return change @ change / 2 - np.log(np.where(right, chances, 1 - chances)).sum() * len(cases) / right.sum()

    return changed(_least(loss, 2))


def _least(loss: Callable[[Floats], Any], size: int, jac: bool = False) -> Floats:
    from scipy.optimize import minimize

    return minimize(loss, np.zeros(size), jac=jac, method="L-BFGS-B", bounds=[(-3, 3)] * size).x


def _cases(atlas: Atlas, hunts: int) -> list[Case]:
    rng, cases = np.random.default_rng(0), []
    chosen = [(name, int(rng.choice(atlas.holders(name))), trust) for name, trust in _entities(atlas, rng)[:hunts]]
    if chosen:
        atlas = _blinded(atlas, [name for name, _, _ in chosen], [photo for _, photo, _ in chosen])
    for name, photo, trust in chosen:
        photos = np.setdiff1d(_around(atlas, photo, hidden=name), photo)
        if (right := np.isin(photos, atlas.holders(name))).any():
            signals = atlas.signals(np.r_[photo, photos], hidden=name).between(np.array([0]), slice(1, None))
            cases.append(Case(signals[:, 0].astype(float), right, trust))
    return cases


def _around(atlas: Atlas, photo: int, hidden: int | None = None) -> Ints:
    return around(atlas, atlas.signals(np.array([photo]), hidden=hidden), np.ones(1, bool), [], CANDIDATES)


def _blinded(atlas: Atlas, names: list[int], examples: list[int]) -> Atlas:
    """The atlas with a graph of outings that never saw these names; of a large collection, only a part has one."""
    part = np.arange(atlas.state["members"].shape[0])
    if len(part) > MOST_OUTINGS:
        part = np.unique(atlas.state["outings"][np.concatenate([_around(atlas, photo) for photo in examples])])
    return atlas.linked(part, hidden=names)


def _entities(atlas: Atlas, rng: np.random.Generator) -> list[tuple[int, float]]:
    """Names to practise on, the most trusted first."""
    seen_on: Ints = ones(atlas.state["members"] @ atlas.state["names"]).sum(axis=0)
    names = np.flatnonzero((seen_on >= OUTINGS[0]) & (seen_on <= OUTINGS[1]))
    names = names[np.argsort(rng.exponential(size=len(names)) / seen_on[names])]  # drawn in proportion to their use
    kinds = atlas.kind(names)
    return [(name, trust) for kind, trust in TRUST.items() for name in names[kinds == KINDS.index(kind)].tolist()]
