"""The f of the entity-search paper's experiments."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.special import ndtr

from tagscout.core.arrays import Bools, Floats, Ints, State, best
from tagscout.core.errors import UserError
from tagscout.core.protocols.hunts import Clues, Example
from tagscout.plugins.probability.catalogue import KINDS, Catalogue, Profiles
from tagscout.plugins.probability.overlaps import DAY, compact, in_words, km_apart, seconds_apart

OVERLAPS = (*KINDS, "time", "distance", "looks")
SAMPLED_PHOTOS = 64  # their edges give each overlap's mean and variance
REACH = 16  # edges followed for each name of a photo that is not a match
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
        if min(self.top, self.candidates) < 1 or not 0 < self.floor < 1:
            raise UserError("probability.top and candidates must be 1 or more, and floor between 0 and 1.")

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
        first = wide.candidates[best(wide(np.empty((1, 0), int), np.empty((1, 0), bool))[0], size)]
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
    _known: dict[int, Floats] = field(default_factory=dict)  # log g from a row to every candidate

    def __call__(self, asked: Ints, said: Bools, alone: bool = False) -> Floats:
        floor, top = np.float32(np.log(self.method.floor)), self.method.top
        real = self._log_g(np.arange(0 if alone else self._matches))
        real = np.sort(np.vstack([real, np.full((top, len(self.candidates)), floor)]), axis=0)[: -top - 1 : -1]
        leaders = [np.broadcast_to(row, (len(asked), len(row))) for row in real]
        for places, answers in zip(asked.T, said.T, strict=True):
            g = np.where(answers[:, None], self._log_g(places + self._matches), floor)
            for rank, leader in enumerate(leaders):  # one step of an insertion sort, for all at once
                leaders[rank], g = np.maximum(leader, g), np.minimum(leader, g)
        return np.exp(sum(leaders) / top)

    def reason(self, place: int) -> str:
        row, match = place + self._matches, int(self._log_g(np.arange(self._matches))[:, place].argmax())
        alike = self.vectors[row] @ self.vectors[match] > self.catalogue.state["mean"][-1]
        return in_words(self.catalogue, self.profiles, row, match, match < self.examples, bool(alike))

    @property
    def _matches(self) -> int:
        return len(self.profiles.photos) - len(self.candidates)

    def _log_g(self, rows: Ints) -> Floats:
        distinct, inverse = np.unique(rows, return_inverse=True)
        if new := [row for row in distinct.tolist() if row not in self._known]:
            overlaps = _overlaps(self.catalogue, self.profiles, self.vectors, np.array(new))[:, :, self._matches :]
            mean, deviation = (self.catalogue.state[name].astype(np.float32) for name in ("mean", "deviation"))
            varies = np.flatnonzero(deviation > 1e-6)
            scores = (ndtr((overlaps[kind] - mean[kind]) / deviation[kind]) for kind in varies)
            g = sum(np.log(score + 1e-30) for score in scores) / len(varies) if len(varies) else np.log(0.5)
            edges = overlaps.any(axis=0) & (self.profiles.photos[new, None] != self.candidates)
            g = np.log(self.method.floor + (1 - self.method.floor) * edges * np.exp(g), dtype=np.float32)
            self._known.update(zip(new, g, strict=True))
        found = np.array([self._known[row] for row in distinct.tolist()], np.float32)
        return found.reshape(len(distinct), len(self.candidates))[inverse]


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
