"""The default f: a Gaussian process over every signal, weighted for the collection and again for each hunt."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.special import softmax

from tagscout.core.arrays import Bools, Floats, Ints, State, best
from tagscout.core.errors import UserError
from tagscout.core.protocols.hunts import Clues, Example
from tagscout.plugins.probability.atlas import Atlas
from tagscout.plugins.probability.overlaps import in_words
from tagscout.plugins.probability.posterior import Posterior, in_turn
from tagscout.plugins.probability.practice import practise
from tagscout.plugins.probability.signals import Signals

DRAWS, MOST_TAUGHT = 64, 24
SCOUTS = 8
SLOPE, OFFSET = 1.7, 0.0


@dataclass(frozen=True)
class Learned:
    candidates: int
    practice_hunts: int
    mean: float
    doubt: float

    def __post_init__(self) -> None:
        if self.candidates < 1 or self.practice_hunts < 0 or self.doubt < 0:
            raise UserError("probability.candidates must be 1 or more, and practice_hunts and doubt 0 or more.")

    def train(self, clues: Clues) -> State:
        atlas = Atlas.of(clues)
        return {**atlas.state, "weights": practise(atlas, self.practice_hunts)}

    def start(
        self, clues: Clues, state: State, examples: Sequence[Example], beliefs: Mapping[int, float], least: int
    ) -> "LearnedChances":
        atlas, size = Atlas(clues, state), max(self.candidates, 2 * least)
        answered = np.fromiter(beliefs, int)
        said = np.r_[np.ones(len(examples)), np.fromiter(beliefs.values(), float)]
        known = atlas.signals(answered, examples)
        rows = np.arange(len(said))
        found = known.between(rows)
        weights = self._reweighed(known, found, state["weights"], said, len(examples))
        posterior = Posterior.of(known.covariance(weights, rows, found=found).astype(float), self.mean, said)

        def over(photos: Ints) -> LearnedChances:
            signals = atlas.signals(np.r_[answered, photos], examples)
            return LearnedChances(atlas, signals, weights, self.mean, posterior, said, len(examples), photos)

        matches = atlas.signals(answered[said[len(examples) :] >= 0.5], examples)
        wide = over(np.setdiff1d(atlas.around(matches, examples, size), known.profiles.photos))
        chances, outings = wide.standing, state["outings"][wide.candidates]
        worth = chances * (state["members"].indptr[outings + 1] - state["members"].indptr[outings] - 1).clip(0, least)
        order = best(worth, None)
        scouts = outings[order[np.sort(np.unique(outings[order], return_index=True)[1])[:SCOUTS]]]
        photos = np.union1d(wide.candidates[best(chances, size)], state["members"][scouts].indices)
        return over(np.union1d(answered, np.setdiff1d(photos, known.profiles.photos)))

    def _reweighed(self, known: Signals, found: Floats, weights: Floats, said: Floats, examples: int) -> Floats:
        if len(said) < 2 or len(weights) < 2 or not self.doubt:
            return weights
        noise = np.random.default_rng(0).standard_normal((DRAWS // 2, len(weights)))
        draws = softmax(np.log(weights) + self.doubt * np.r_[noise, -noise], axis=1)
        taught = min(len(said), MOST_TAUGHT)
        covariance = known.covariance(draws, np.arange(taught), slice(taught), found[:, :taught, :taught])
        chances = in_turn(np.full((DRAWS, taught), self.mean), covariance, said[:taught])[0]
        return softmax(softmax(np.log(chances).sum(axis=1)) @ np.log(draws))


@dataclass(frozen=True)
class LearnedChances:
    """`signals` holds the examples, the answered photos and the candidates, in that order."""

    atlas: Atlas
    signals: Signals
    weights: Floats
    mean: float
    posterior: Posterior
    said: Floats
    examples: int
    candidates: Ints
    _rows: dict[int, Floats] = field(default_factory=dict)

    def __call__(self, asked: Ints, said: Bools, alone: bool = False) -> Floats:
        if not asked.size and not alone:
            return np.tile(self.standing, (len(asked), 1))
        mean, variance, explained = self._moments
        distinct, inverse = np.unique(asked, return_inverse=True)
        covariance = self._covariance(distinct)
        if alone:
            mean, variance = np.full_like(mean, self.mean), np.ones_like(variance)
        else:
            covariance = covariance - explained[:, distinct].T @ explained
        covariance = covariance[inverse]
        _, pull, root = in_turn(mean[asked], np.take_along_axis(covariance, asked[:, None], axis=2), said.astype(float))
        pull, root = pull.astype(np.float32), root.astype(np.float32)
        if asked.shape[1] == 1:
            return _chance(mean + pull * covariance[:, 0], variance - np.square(root[:, 0] * covariance[:, 0]))
        return _chance(mean + (pull[:, None] @ covariance)[:, 0], variance - np.square(root @ covariance).sum(axis=1))

    @cached_property
    def standing(self) -> Floats:
        return _chance(*self._moments[:2])

    def reason(self, place: int) -> str:
        row = np.array([place + len(self.said)])
        found = self.signals.between(row, slice(len(self.said)))[:, 0]
        match = int(np.where(self.said >= 0.5, self.weights @ found, -np.inf).argmax())
        alike = dict(zip(self.signals.active, found[:, match], strict=True)).get("looks", 0) > 0.3
        return in_words(self.atlas, self.signals.profiles, int(row[0]), match, match < self.examples, bool(alike))

    @cached_property
    def _moments(self) -> tuple[Floats, Floats, Floats]:
        k = self.signals.covariance(self.weights, np.arange(len(self.said)), slice(len(self.said), None))
        explained = self.posterior.root.astype(np.float32) @ k
        mean = self.mean + self.posterior.pull.astype(np.float32) @ k
        return mean, 1 - np.square(explained).sum(axis=0), explained

    def _covariance(self, places: Ints) -> Floats:
        known = len(self.said)
        if new := [place for place in places.tolist() if place not in self._rows]:
            rows = self.signals.covariance(self.weights, np.array(new) + known, slice(known, None))
            self._rows.update(zip(new, rows, strict=True))
        return np.array([self._rows[place] for place in places.tolist()], np.float32).reshape(-1, len(self.candidates))


def _chance(mean: Floats, variance: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh((SLOPE * mean / np.sqrt(np.maximum(variance, 1e-4)) + OFFSET) / 2)
