"""The default f: a Gaussian process over every signal, weighted for the collection and again for each hunt."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tagscout.core.arrays import Ints, State, best, sample
from tagscout.core.errors import check_number, check_whole
from tagscout.core.protocols.hunts import Clues, Example
from tagscout.plugins.probability.atlas import Atlas
from tagscout.plugins.probability.chances import LearnedChances, Lesson
from tagscout.plugins.probability.practice import practise
from tagscout.plugins.probability.surroundings import around

MOST_HEEDED = 100  # answers of each kind that the process is fitted to, so that a long hunt stays quick
SCOUTS = 8  # outings that are kept for their size, though none of their photos is among the likeliest


@dataclass(frozen=True)
class Learned:
    """A photo matches if z > 0, where z is a Gaussian process with the covariance Σₛ wₛ · signalₛ(i, j).

    So a "yes" raises all that resembles it, and a "no" lowers it. The weights w start from generic priors, are
    fitted on `practice_hunts` for the collection's own people and tags, and move again with each hunt's answers,
    by a factor of about e^`doubt`. Cost of a step: O(answers³ + answers × candidates), whatever the collection's size.
    """

    candidates: int
    practice_hunts: int
    doubt: float

    def __post_init__(self) -> None:
        check_whole("probability.candidates", self.candidates, 1)
        check_whole("probability.practice_hunts", self.practice_hunts, 0)
        check_number("probability.doubt", self.doubt, most=10)

    def train(self, clues: Clues) -> State:
        atlas = Atlas.of(clues)
        return {**atlas.state, **practise(atlas, self.practice_hunts)}

    def start(
        self, clues: Clues, state: State, examples: Sequence[Example], beliefs: Mapping[int, float], least: int
    ) -> LearnedChances:
        atlas, size = Atlas(clues, state).boxed(examples), max(self.candidates, 2 * least)
        answered, said = np.fromiter(beliefs, int), np.fromiter(beliefs.values(), float)
        heeded = np.union1d(*(sample(np.flatnonzero(kind), MOST_HEEDED) for kind in (said >= 0.5, said < 0.5)))
        seen = [*answered, *(example.photo for example in examples if example.photo is not None)]
        teachers, said = answered[heeded], said[heeded]
        known = atlas.signals(teachers, examples)
        lesson = Lesson.of(known, np.r_[np.ones(len(examples)), said], len(examples), atlas.state, self.doubt)

        def over(photos: Ints) -> LearnedChances:
            return LearnedChances(atlas, lesson, atlas.signals(np.r_[teachers, photos], examples), photos)

        wide = over(np.setdiff1d(around(atlas, known, lesson.beliefs >= 0.5, examples, size), seen))
        outings, members = state["outings"][wide.candidates], state["members"]
        order = best(wide.standing * (members.indptr[outings + 1] - members.indptr[outings] - 1).clip(0, least), None)
        scouts = outings[order[np.sort(np.unique(outings[order], return_index=True)[1])[:SCOUTS]]]
        photos = np.union1d(wide.candidates[best(wide.standing, size)], members[scouts].indices)
        return over(np.union1d(answered, np.setdiff1d(photos, seen)))
