"""Learning what each signal is worth, with the collection's own people and tags as things to hunt."""

import numpy as np
from scipy.special import softmax

from tagscout.core.arrays import Floats, Ints, ones
from tagscout.core.protocols.hunts import Example
from tagscout.plugins.probability.atlas import Atlas
from tagscout.plugins.probability.catalogue import KINDS
from tagscout.plugins.probability.diffusion import diffuse, unpack
from tagscout.plugins.probability.signals import PRIOR

CANDIDATES = 150
OUTINGS = (4, 200)  # a practice entity is seen on this many
TRUST = {"people": 1.0, "tags": 0.1}  # a tag is typed in bulk, and is seldom one thing
GAIN = 8.0  # roughly how many logits all signals together are worth


def practise(atlas: Atlas, hunts: int) -> Floats:
    """The active signals' weights, which add up to 1.

    Each practice hunt hides one name, takes a photo that has it, and should pick that name's other photos from
    its surroundings by softmax(Σₛ wₛ · signalₛ). log w has a standard normal prior around `PRIOR`.
    """
    from scipy.optimize import minimize

    prior = np.array([PRIOR[name] for name in atlas.state["active"]])
    prior /= prior.sum()
    if not (lessons := _lessons(atlas, hunts)):
        return prior

    def loss(change: Floats) -> tuple[float, Floats]:
        weights = GAIN * prior * np.exp(change[:-1] + change[-1])
        value, slope = change @ change / 2, np.zeros(len(prior))
        for signals, right, trust in lessons:
            picks = softmax(weights @ signals)
            value -= trust * right @ np.log(picks)
            slope += trust * signals @ (picks - right) * weights
        return value, np.r_[slope, slope.sum()] + change

    found = minimize(loss, np.zeros(len(prior) + 1), jac=True, method="L-BFGS-B", bounds=[(-3, 3)] * (len(prior) + 1))
    return softmax(np.log(prior) + found.x[:-1])


def _lessons(atlas: Atlas, hunts: int) -> list[tuple[Floats, Floats, float]]:
    """For each practice hunt: signals × candidates, each candidate's share of the matches, and the hunt's trust."""
    state, rng, cases = atlas.state, np.random.default_rng(0), []
    for name, trust in _entities(atlas, rng)[:hunts]:
        holders = atlas.holders(name)
        example = [Example(int(rng.choice(holders)))]
        around = atlas.around(atlas.signals(np.empty(0, int), example, hidden=name), example, CANDIDATES)
        photos = np.setdiff1d(around, [example[0].photo])
        if (right := np.isin(photos, holders)).any():
            cases.append((name, np.r_[example[0].photo, photos], right / right.sum(), trust))
    if not cases:
        return []
    # The graph of outings knows the hidden names, so the practice hunts get one of their own.
    outings = np.unique(state["outings"][np.concatenate([photos for _, photos, _, _ in cases])])
    context = diffuse(atlas.graph(outings, hidden=[name for name, *_ in cases]))
    lessons = []
    for name, photos, right, trust in cases:
        signals = atlas.signals(photos, hidden=name)
        signals.vectors["context"] = unpack(context[np.searchsorted(outings, state["outings"][photos])])
        lessons.append((signals.between(np.array([0]), slice(1, None))[:, 0].astype(float), right, trust))
    return lessons


def _entities(atlas: Atlas, rng: np.random.Generator) -> list[tuple[int, float]]:
    """Names to practise on, the most trusted first."""
    seen_on: Ints = ones(atlas.state["members"] @ atlas.state["names"]).sum(axis=0)
    names = np.flatnonzero((seen_on >= OUTINGS[0]) & (seen_on <= OUTINGS[1]))
    names = names[np.argsort(rng.exponential(size=len(names)) / seen_on[names])]  # drawn in proportion to their use
    kinds = atlas.kind(names)
    return [(name, trust) for kind, trust in TRUST.items() for name in names[kinds == KINDS.index(kind)].tolist()]
