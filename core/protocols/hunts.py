"""Plugins that say how likely each photo is to show the thing sought, and which to ask about."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pyarrow as pa

from tagscout.core.arrays import Bools, Floats, Ints, Sparse, State
from tagscout.core.collection import Collection
from tagscout.core.index import Index, Neighbours


@dataclass(frozen=True)
class Clues:
    """Everything that hunts know about a collection."""

    collection: Collection
    index: Index
    neighbours: Neighbours
    relevance: Sparse | None = None  # the ranked score, 0..1, of each entry of `collection.tags`


@dataclass(frozen=True)
class Example:
    """A picture known to show the thing: a photo of the collection, a crop of one, or an outside file."""

    photo: int | None = None
    vector: Floats | None = None  # the unit features of a crop or outside file; they stand for the photo's own
    row: pa.Table | None = None  # an outside file's metadata, as one row in `PHOTO_SCHEMA`
    boxed: bool = False  # `vector` is a crop's


class Chances(Protocol):
    """The paper's f at one moment of a hunt. Photos are named by their place in `candidates`."""

    @property
    def candidates(self) -> Ints:
        """The c photos worth weighing, ascending: all answered ones and those around the matches, no example."""

    def __call__(self, asked: Ints, said: Bools, alone: bool = False) -> Floats:
        """Each candidate's chance (s × c) under s suppositions: in each row, `asked` got the answers `said`.

        Both are s × m, and m may be 0. With `alone`, the examples and the real answers are forgotten.
        With nothing supposed, an answered photo's chance leaves its own answers out.
        """

    def reason(self, place: int) -> str:
        """A few words on why a candidate may be a match."""


class Probability(Protocol):
    def train(self, clues: Clues) -> State:
        """What can be learned and indexed ahead of any hunt."""

    def start(
        self, clues: Clues, state: State, examples: Sequence[Example], beliefs: Mapping[int, float], least: int
    ) -> Chances:
        """f, given the examples and the belief (0..1) in each answered photo.

        It has `least` unanswered candidates or more, where that many photos have anything in common with a match.
        """


@dataclass(frozen=True)
class View:
    """What a selector sees of a hunt. Every array has one entry for each of `f.candidates`."""

    f: Chances
    chances: Floats  # as they stand; for an answered photo, f and its belief together
    beliefs: Floats  # what its answers aggregate to; NaN without a yes or a no
    counts: Ints  # answers so far, "can't tell" included
    allowed: Bools  # may go to this worker: not pending, not theirs already, not a copy of another
    size: int  # questions to choose now, at most
    budget: int  # answers left, these included
    wanted: int  # k, the number of results
    reliability: float  # the chance that the next answer is right
    rng: np.random.Generator  # seeded by the hunt and its number of answers

    @property
    def fresh(self) -> Ints:
        """The places that may be asked about and never were."""
        return np.flatnonzero(self.allowed & (self.counts == 0))

    @property
    def undecided(self) -> Bools:
        """Where f alone speaks."""
        return np.isnan(self.beliefs)

    @property
    def confirmed(self) -> Bools:
        return self.beliefs >= 0.5


class Selector(Protocol):
    @property
    def round_size(self) -> int | None:
        """β′, the questions chosen together. None: the whole budget at once."""

    def choose(self, view: View) -> Ints:
        """At most `view.size` distinct allowed places, the most useful first."""
