"""A hunt in memory: from examples and answers to the next questions and the results.

Nothing is kept between steps, so a hunt resumes from its answers alone:

    quest = Quest(clues, probability, probability.train(clues), [Example(photo)], wanted=50)
    answers = {}
    while asked := quest.after(answers).questions(selector, budget=10 - len(answers)):
        answers |= {photo: Tally(float(is_match(photo))) for photo in asked}
    results = quest.after(answers).results()
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tagscout.core.arrays import Floats, Ints, State, best
from tagscout.core.errors import UserError
from tagscout.core.protocols.hunts import Chances, Clues, Example, Probability, Selector, View

DOUBT = 0.05  # f is never taken to be surer than this against what people said


@dataclass(frozen=True)
class Tally:
    """What the answers on one photo come to."""

    belief: float | None  # that it is a match; None if nobody could tell
    count: int = 1


@dataclass(frozen=True)
class Found:
    photo: int
    probability: float
    confirmed: bool


@dataclass(frozen=True)
class Quest:
    """What is sought, where, and with which f."""

    clues: Clues
    probability: Probability
    state: State
    examples: Sequence[Example]
    wanted: int
    seed: int = 0

    def after(self, answers: Mapping[int, Tally]) -> "Standing":
        """Where the hunt stands after these answers, by photo."""
        return Standing(self, answers)


def as_they_stand(f: Chances) -> Floats:
    """Each candidate's chance with nothing supposed."""
    return f(np.empty((1, 0), np.intp), np.empty((1, 0), bool))[0]


def heard(chances: Floats, beliefs: Floats | float) -> Floats:
    """Chances after answers that, from even odds, would have led to `beliefs` (Bayes' rule)."""
    return chances * beliefs / (chances * beliefs + (1 - chances) * (1 - beliefs))


@dataclass(frozen=True)
class Standing:
    """One moment of a hunt. Copies of a picture share its answers, and only one of them is ever asked about."""

    quest: Quest
    answers: Mapping[int, Tally]
    room: int = 0  # candidates needed beyond the results, for a large round of questions

    @cached_property
    def f(self) -> Chances:
        quest = self.quest
        beliefs = {photo: tally.belief for photo, tally in sorted(self.answers.items()) if tally.belief is not None}
        least = quest.wanted + self.room + len(self.answers) - len(beliefs)
        f = quest.probability.start(quest.clues, quest.state, quest.examples, beliefs, least)
        has_vector = any(example.vector is not None for example in quest.examples)
        if not (len(f.candidates) or has_vector or quest.clues.index.present[self._example_photos].any()):
            raise UserError(
                "There is nothing to go on: the example has no features, and no tag, person, album, owner, time or "
                "place in common with another photo. Choose another example, or add one."
            )
        return f

    @cached_property
    def beliefs(self) -> Floats:
        """The belief in each candidate's picture, NaN where there is none."""
        known = {photo: tally.belief for photo, tally in self.answers.items() if tally.belief is not None}
        return self._by_picture(known | dict.fromkeys(self._example_photos, 1.0), np.nan)

    @cached_property
    def chances(self) -> Floats:
        """Each candidate's probability of being a match."""
        chances = as_they_stand(self.f).astype(float)
        if chances.shape != self.f.candidates.shape or not np.isfinite(chances).all():
            raise UserError(
                f"The probability {type(self.quest.probability).__name__} returned NaN or the wrong shape. "
                "Its f must give a row of chances, one for each candidate."
            )
        return np.where(np.isnan(self.beliefs), chances, heard(chances.clip(DOUBT, 1 - DOUBT), self.beliefs))

    def view(self, size: int, budget: int, barred: Collection[int] = (), reliability: float = 1.0) -> View:
        """What a selector may see; `questions` explains the arguments."""
        photos = self.f.candidates
        counts = self._by_picture({photo: tally.count for photo, tally in self.answers.items()}, 0).astype(int)
        first = np.zeros(len(photos), bool)
        first[np.unique(self._pictures, return_index=True)[1]] = True
        allowed = np.where(counts > 0, np.isin(photos, list(self.answers)), first)
        allowed &= self._by_picture(dict.fromkeys([*barred, *self._example_photos], 1), 0) == 0
        rng = np.random.default_rng([self.quest.seed, sum(tally.count for tally in self.answers.values())])
        arrays = (self.chances, self.beliefs, counts, allowed)
        for array in arrays:
            array.flags.writeable = False
        return View(self.f, *arrays, size, budget, self.quest.wanted, reliability, rng)

    def questions(
        self,
        selector: Selector,
        budget: int,
        barred: Collection[int] | None = None,
        reliability: float = 1.0,
        least: int = 1,
    ) -> list[int]:
        """The photos of the next round; none when the hunt is over.

        `budget` is the number of answers left. `barred` photos must not be asked about: those pending with others,
        and those that this worker answered (by default, every answered one). The worker is right with `reliability`.
        The round grows to `least` questions, for a batch that is handed out.
        """
        size = min(max(selector.round_size or budget, least), budget)
        if size <= 0:
            return []
        barred = self.answers if barred is None else barred
        room = size + sum(photo not in self.answers for photo in barred)
        roomy = self if np.isnan(self.beliefs).sum() >= room else Standing(self.quest, self.answers, room)
        view = roomy.view(size, budget, barred, reliability)
        if not view.allowed.any():
            return []
        places = np.asarray(selector.choose(view))
        if not _valid(places, view):
            raise UserError(
                f"The selector {type(selector).__name__} must return at most {size} distinct whole numbers, each a "
                f"place where `view.allowed` is true; it returned {places!r}."
            )
        return view.f.candidates[places.astype(int)].tolist()

    def results(self) -> list[Found]:
        """The likeliest photos, confirmed ones first. Their probabilities add up to the matches to expect."""
        confirmed, kept = self.beliefs > 0.5, np.flatnonzero(~(self.beliefs < 0.5))
        places = kept[best((self.chances + 2 * confirmed)[kept], self.quest.wanted)]
        columns = (self.f.candidates[places], self.chances[places], confirmed[places])
        return [Found(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]

    def reason(self, photo: int) -> str:
        """Why one of the results is there, in a few words."""
        place = int(np.searchsorted(self.f.candidates, photo))
        if np.isnan(self.beliefs[place]):
            return self.f.reason(place)
        if self.beliefs[place] == 0.5:
            return "the answers disagree"
        return "confirmed" if photo in self.answers else "a copy of a confirmed photo"

    @property
    def _example_photos(self) -> list[int]:
        return [example.photo for example in self.quest.examples if example.photo is not None]

    @cached_property
    def _pictures(self) -> Ints:
        return self.quest.clues.collection.picture[self.f.candidates]

    def _by_picture(self, values: Mapping[int, float], otherwise: float) -> Floats:
        """Each candidate's value: its own, else that of a copy."""
        spread = np.full(len(self._pictures), otherwise, float)
        photos, given = np.fromiter(values, np.intp), np.fromiter(values.values(), float)
        for keys, ours in ((self.quest.clues.collection.picture[photos], self._pictures), (photos, self.f.candidates)):
            order, has = np.argsort(keys), np.isin(ours, keys)
            spread[has] = given[order[np.searchsorted(keys[order], ours[has])]]
        return spread


def _valid(places: np.ndarray, view: View) -> bool:
    if places.ndim != 1 or (places.size and places.dtype.kind not in "iu"):
        return False
    return len(set(places)) == len(places) <= view.size and bool(np.isin(places, np.flatnonzero(view.allowed)).all())
