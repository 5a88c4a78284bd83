"""The f of the entity-search paper's experiments."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from tagscout.core.arrays import Bools, Floats, Ints, State, best, blocks
from tagscout.core.errors import UserError, check_whole
from tagscout.core.hunt import as_they_stand
from tagscout.core.protocols.hunts import Clues, Example
from tagscout.plugins.probability.catalogue import KINDS, Catalogue, Profiles
from tagscout.plugins.probability.overlaps import DAY, compact, km_apart, seconds_apart
from tagscout.plugins.probability.reasons import in_words

OVERLAPS = (*KINDS, "time", "distance", "looks")
SAMPLED_PHOTOS = 64  # their edges give each overlap's mean and variance
REACH = 16  # edges followed for each name of a photo that is not a match
ROWS_AT_ONCE = 256
SECOND_LIST = 20  # the likeliest candidates, whose own surroundings are candidates too


@dataclass(frozen=True)
class Paper:
    """The geometric mean of a photo's `top` best overlaps with the matches. A "no" teaches it nothing.

        f(i) = (Π_{j ∈ top M} g(i, j))^(1/M)        g(i, j) = (Π_k Φ((overlapₖ(i, j) − μₖ) / σₖ))^(1/K)

    k runs over the K kinds of overlap that vary in the collection, and μ and σ are taken over a sample of its edges.
    `floor` stands in for a missing overlap, and g is scaled to lie above it.
    Source: Verroios, "Detecting Entities in Images using Metadata and the Crowd", section 5.
    Cost: O(matches × candidates).
    """

    top: int
    floor: float
    candidates: int
    trains_at_once = True  # it only indexes, so a hunt may choose it whatever the run trained

    def __post_init__(self) -> None:
        check_whole("probability.top", self.top, 1)
        check_whole("probability.candidates", self.candidates, 1)
        if not 0 < self.floor < 1:
            raise UserError(f"probability.floor is {self.floor}. Give a number between 0 and 1.")

    def train(self, clues: Clues) -> State:
        catalogue, vectors, edges = Catalogue.of(clues), clues.index.vectors, []
        for photo in np.random.default_rng(0).permutation(len(vectors))[:SAMPLED_PHOTOS, None]:
            rows = np.r_[photo, np.setdiff1d(_around(catalogue, photo), photo)]
            edges.append(_overlaps(catalogue, catalogue.profiles(rows), vectors[rows], np.array([0]))[:, 0, 1:])
        sample = np.hstack(edges) if sum(edge.size for edge in edges) else np.zeros((len(OVERLAPS), 1))
        return {
            **catalogue.state,
            "mean": sample.mean(axis=1, dtype=float),
            "deviation": sample.std(axis=1, dtype=float),
        }

    def start(
        self, clues: Clues, state: State, examples: Sequence[Example], beliefs: Mapping[int, float], least: int
    ) -> "PaperChances":
        catalogue, size = Catalogue(clues, state), max(self.candidates, least)
        answered = np.fromiter(beliefs, int)
        matches = catalogue.profiles(answered[np.fromiter(beliefs.values(), float) >= 0.5], examples)
        looks = np.vstack([*map(catalogue.vector_of, examples), clues.index.vectors[matches.photos[len(examples) :]]])
        known = np.r_[answered, matches.photos]

        def over(photos: Ints) -> PaperChances:
            rows = np.r_[matches.photos[len(examples) :], photos]
            vectors = np.vstack([looks, clues.index.vectors[photos]])
            return PaperChances(self, catalogue, catalogue.profiles(rows, examples), vectors, len(examples), photos)

        reach = max(size // len(matches.photos), least + len(known))
        wide = over(np.setdiff1d(np.r_[catalogue.sharing(matches, reach)[1], catalogue.alike(looks, reach)], known))
        first = wide.candidates[best(as_they_stand(wide), size)]
        second = _around(catalogue, first[:SECOND_LIST])
        second, links = np.unique(second[~np.isin(second, np.r_[first, known])], return_counts=True)
        return over(np.unique(np.r_[answered, first, second[best(links, size // 2)]]))


@dataclass(frozen=True)
class PaperChances:
    """`profiles` holds the examples, the confirmed photos and the candidates, in that order."""

    method: Paper
    catalogue: Catalogue
    profiles: Profiles
    vectors: Floats
    examples: int
    candidates: Ints

    def __call__(self, asked: Ints, said: Bools, alone: bool = False) -> Floats:
        floor, top = np.float32(np.log(self.method.floor)), self.method.top
        real = np.vstack([self._from_matches[: 0 if alone else None], np.full((top, len(self.candidates)), floor)])
        leaders = [np.broadcast_to(row, (len(asked), len(row))) for row in np.sort(real, axis=0)[: -top - 1 : -1]]
        distinct, inverse = np.unique(asked, return_inverse=True)
        supposed = self._log_g(distinct + self._matches)
        for rows, answers in zip(inverse.T, said.T, strict=True):
            g = np.where(answers[:, None], supposed[rows], floor)
            for rank, leader in enumerate(leaders):  # one step of an insertion sort, for all at once
                leaders[rank], g = np.maximum(leader, g), np.minimum(leader, g)
        return np.exp(np.mean(leaders, axis=0))

    def reason(self, place: int) -> str:
        row, match = place + self._matches, int(self._from_matches[:, place].argmax())
        alike = self.vectors[row] @ self.vectors[match] > self.catalogue.state["mean"][-1]
        return in_words(self.catalogue, self.profiles, row, match, match < self.examples, bool(alike))

    @property
    def _matches(self) -> int:
        return len(self.profiles.photos) - len(self.candidates)

    @cached_property
    def _from_matches(self) -> Floats:
        return self._log_g(np.arange(self._matches))

    def _log_g(self, rows: Ints) -> Floats:
        """From each of `rows` to every candidate."""
        mean, deviation = (self.catalogue.state[name].astype(np.float32) for name in ("mean", "deviation"))
        varies, floor = np.flatnonzero(deviation > 1e-6), self.method.floor
        found = np.empty((len(rows), len(self.candidates)), np.float32)
        for at in blocks(np.arange(len(rows)), ROWS_AT_ONCE):
            overlaps = _overlaps(self.catalogue, self.profiles, self.vectors, rows[at])[:, :, self._matches :]
            scores = (ndtr((overlaps[kind] - mean[kind]) / deviation[kind]) for kind in varies)
            g = np.exp(sum(np.log(score + 1e-30) for score in scores) / len(varies)) if len(varies) else 0.5
            edges = overlaps.any(axis=0) & (self.profiles.photos[rows[at], None] != self.candidates)
            found[at] = np.log(floor + (1 - floor) * edges * g)
        return found


def _around(catalogue: Catalogue, photos: Ints) -> Ints:
    """Photos with an edge to any of these, with repeats."""
    alike = catalogue.clues.neighbours.photos[photos, :REACH]
    return np.r_[catalogue.sharing(catalogue.profiles(photos), REACH)[1], alike[alike >= 0]]


def _overlaps(catalogue: Catalogue, profiles: Profiles, vectors: Floats, rows: Ints) -> Floats:
    """Each of `OVERLAPS`, from each of `rows` to every row: names in common, then closeness from 0 to 1."""
    used, names = compact(profiles.names)
    overlaps = np.zeros((len(OVERLAPS), len(rows), names.shape[0]), np.float32)
    ours, kinds = names[rows].toarray(), catalogue.kind(used)
    for kind in np.intersect1d(kinds, range(len(KINDS))):
        overlaps[kind] = (names @ (ours * (kinds == kind)).T).T
    overlaps[-3] = np.exp(-seconds_apart(profiles, rows) / DAY)
    overlaps[-2] = np.exp(-km_apart(profiles, rows))
    overlaps[-1] = vectors[rows] @ vectors.T
    return overlaps
