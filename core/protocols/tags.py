"""Plugins that rank tags, and what they see.

A *typed* pair is a (photo, tag) entry of `collection.tags`. Values for typed pairs are flat arrays in the order of
those entries. Other pairs are named by two arrays of equal length, `photos` and `tags`.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol, Self, runtime_checkable

from tagscout.core.arrays import Floats, Ints, Sparse, State
from tagscout.core.collection import Collection
from tagscout.core.index import Index, Indexed, Neighbours
from tagscout.core.protocols.running import Spread


@dataclass(frozen=True)
class TagTexts:
    """Unit vectors for the names of some tags, in the photos' space. Empty where features have no text tower."""

    tags: Ints  # ascending
    vectors: Floats
    tower: bool = False  # whether other words can be embedded too

    def centred(self, vectors: Floats) -> Floats:
        """Text vectors without what all tags' have in common. That mean is shrunk, or a lone tag would be it."""
        return vectors - self.vectors.sum(axis=0) / (len(self.vectors) + 10)


@dataclass(frozen=True)
class Observed:
    """What a prior sees."""

    collection: Collection
    index: Index
    neighbours: Neighbours
    texts: TagTexts


class TagKernel(Protocol):
    def graph(self, tags: Sparse) -> Sparse:
        """Sᵗ from a photos × tags matrix: symmetric, in 0..1, with a unit diagonal."""


class Prior(Protocol):
    def fit(self, seen: Observed) -> State:
        """What it learned. Under "typed" stands T: a value in (0, 1] for each typed pair.

        Under "predictable" may stand how well pictures predict each tag's use: an AUC on held-out photos.
        The audit judges tags by it, and none without it.
        """

    def guess(self, seen: Observed, learned: State, photos: Ints, tags: Ints) -> Floats:
        """On T's scale, what these pairs would be worth had nobody typed them; 0 where it has no opinion."""

    def describe(self, seen: Observed, learned: State, vector: Floats, near: Ints) -> Floats:
        """The same for every tag on a picture from outside, given its vector and the photos nearest to it."""


@dataclass(frozen=True)
class Problem(Observed):
    """What a ranker sees."""

    photo_graph: Sparse  # Sˣ
    tag_graph: Sparse  # Sᵗ
    tag_kernel: TagKernel  # to build Sᵗ again for a part of the collection
    clusters: Ints  # each photo's group, from 0
    prior: Prior
    learned: State  # the prior's

    _PLAIN = "photo_graph", "tag_graph", "clusters"
    STAGES = "collection", "features", "index", "neighbours", "tag_texts", "prior", *_PLAIN

    @classmethod
    def of(cls, output: Callable[[str, Any], Any], tag_kernel: TagKernel, prior: Prior) -> Self:
        """From what gives the output of each of `STAGES`, as a record of the type that it is asked for."""
        index = Index.of(output("features", None), output("index", Indexed).cells)
        seen = output("collection", Collection), index, output("neighbours", Neighbours), output("tag_texts", TagTexts)
        plain = {stage: output(stage, None) for stage in cls._PLAIN}
        return cls(*seen, **plain, tag_kernel=tag_kernel, prior=prior, learned=output("prior", None))

    @property
    def initial(self) -> Floats:
        """T, for each typed pair."""
        return self.learned["typed"]


@dataclass(frozen=True)
class Ranking:
    scores: Floats  # in 0..1, for each typed pair
    report: dict[str, Any] = field(default_factory=dict)  # JSON values worth telling, such as the λ it chose
    learned: dict[str, Any] = field(default_factory=dict)  # a `State`, for `guess`


class Ranker(Protocol):
    def rank(self, problem: Problem, spread: Spread) -> Ranking:
        """Score the typed pairs."""


@runtime_checkable
class Guesser(Protocol):
    """A ranker that also scores untyped pairs. Search with any other ranker finds only photos that carry the tag."""

    def guess(self, problem: Problem, ranking: Ranking, photos: Ints, tags: Ints) -> Floats:
        """Scores for untyped pairs, on the scale of `ranking.scores`. A pair at 0 is never shown.

        Search asks for one tag on many photos, suggestions for many tags on one photo, and the audit for a mix.
        """
