"""The learned f at one moment of a hunt."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import softmax

from tagscout.core.arrays import Bools, Floats, Ints, State
from tagscout.plugins.probability.catalogue import Catalogue
from tagscout.plugins.probability.posterior import MEAN, Link, Posterior, in_turn
from tagscout.plugins.probability.reasons import in_words
from tagscout.plugins.probability.signals import Signals

DRAWS, MOST_TEACHERS = 64, 24  # weightings tried, on so many answers
ALIKE = 0.3  # from this likeness on, looks are given as a reason


@dataclass(frozen=True)
class Lesson:
    """What the examples and the answers teach."""

    beliefs: Floats  # 1 for each example, then that of each answered photo
    examples: int
    weights: Floats
    link: Link
    posterior: Posterior

    @classmethod
    def of(cls, known: Signals, beliefs: Floats, examples: int, state: State, doubt: float) -> Self:
        """The collection's weights and link, both adapted to this hunt, and the process given its answers."""
        rows, weights = np.arange(len(beliefs)), np.asarray(state["weights"])
        found = known.between(rows)
        if len(beliefs) > 1 and len(weights) > 1 and doubt:
            # Importance sampling: weightings near the collection's, each counted by how well it foretells the answers.
            noise = np.random.default_rng(0).standard_normal((DRAWS // 2, len(weights)))
            draws, few = np.log(weights) + doubt * np.r_[noise, -noise], slice(MOST_TEACHERS)
            covariances = known.covariance(softmax(draws, axis=1), rows[few], few, found[:, few, few])
            foretold = in_turn(np.full(covariances.shape[:2], MEAN), covariances, beliefs[few])[0]
            weights = softmax(softmax(np.log(foretold).sum(axis=1)) @ draws)
        link = Link(float(state["even"]), float(state["power"]))
        posterior = Posterior.of(known.covariance(weights, rows, found=found).astype(float), beliefs, link)
        link = posterior.link.suited_to(posterior.link(*posterior.unheard)[examples:], beliefs[examples:])
        return cls(beliefs, examples, weights, link, posterior)


@dataclass(frozen=True)
class LearnedChances:
    """`signals` holds the examples, the answered photos and the candidates, in that order."""

    catalogue: Catalogue
    lesson: Lesson
    signals: Signals
    candidates: Ints

    def __call__(self, asked: Ints, said: Bools, alone: bool = False) -> Floats:
        if not asked.size and not alone:
            return np.tile(self.standing, (len(asked), 1))
        mean, variance, explained = self._moments
        distinct, inverse = np.unique(asked, return_inverse=True)
        covariance = self.signals.covariance(self.lesson.weights, distinct + self._known, slice(self._known, None))
        if alone:
            mean, variance = np.full_like(mean, MEAN), np.ones_like(variance)
        else:
            covariance -= explained[:, distinct].T @ explained
        covariance = covariance[inverse]
        _, pull, root = in_turn(mean[asked], np.take_along_axis(covariance, asked[:, None], axis=2), said.astype(float))
        moved = np.einsum("sm,smc->sc", pull.astype(np.float32), covariance)
        root = root.astype(np.float32)
        spent = root * covariance if asked.shape[1] == 1 else root @ covariance  # the same, but faster
        return self.lesson.link(mean + moved, variance - np.einsum("smc,smc->sc", spent, spent))

    @cached_property
    def standing(self) -> Floats:
        """The chances with nothing supposed."""
        lesson, chances = self.lesson, self.lesson.link(*self._moments[:2])
        answered = self.signals.profiles.photos[lesson.examples : self._known]
        _, places, rows = np.intersect1d(self.candidates, answered, True, return_indices=True)
        chances[places] = lesson.link(*lesson.posterior.unheard)[lesson.examples + rows]
        return chances

    def reason(self, place: int) -> str:
        row, lesson = place + self._known, self.lesson
        found = self.signals.between(np.array([row]), slice(self._known))[:, 0]
        match = int(np.where(lesson.beliefs >= 0.5, lesson.weights @ found, -np.inf).argmax())
        alike = dict(zip(self.signals.active, found[:, match], strict=True)).get("looks", 0) > ALIKE
        return in_words(self.catalogue, self.signals.profiles, row, match, match < lesson.examples, bool(alike))

    @property
    def _known(self) -> int:
        return len(self.lesson.beliefs)

    @cached_property
    def _moments(self) -> tuple[Floats, Floats, Floats]:
        """Each candidate's mean and variance, and the part of the covariance that the answers explain, as a factor."""
        posterior = self.lesson.posterior
        k = self.signals.covariance(self.lesson.weights, np.arange(self._known), slice(self._known, None))
        explained = posterior.root.astype(np.float32) @ k
        return MEAN + posterior.pull.astype(np.float32) @ k, 1 - np.square(explained).sum(axis=0), explained
