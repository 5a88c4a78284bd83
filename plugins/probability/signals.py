"""The ways in which two photos can be alike. Each is a positive semi-definite kernel, at most 1."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tagscout.core.arrays import Floats, Ints, Sparse, rows_of
from tagscout.plugins.probability.catalogue import Profiles
from tagscout.plugins.probability.overlaps import DAY, HOUR, km_apart, seconds_apart

# What each is worth before anything is learned: round guesses, the same for every collection.
PRIOR = {
    "words": 1.0,  # of tags and titles, by rarity and ranked relevance
    "people": 1.0,
    "albums": 1.0,
    "groups": 0.3,
    "place": 0.2,
    "owner": 0.2,
    "day": 0.5,  # same owner, within hours
    "moment": 0.2,  # same owner, within minutes
    "event": 0.05,  # any owner, within hours
    "hour": 0.05,  # of the day
    "distance": 0.7,
    "context": 1.5,  # linked in the graph of outings
    "looks": 0.7,
    "alike": 0.35,  # linked in the graph of looks
}
NEAR_KM = 0.2
OWN = 0.02  # the share of variance that a photo shares with no other
GAPS = 0.7  # how far photos of one day share what is unknown of them


@dataclass(frozen=True)
class Signals:
    """Some photos, ready to be compared."""

    profiles: Profiles
    owners: Ints
    vectors: dict[str, Floats]  # the signals that are products of dense rows
    names: dict[str, Sparse]  # and of sparse ones
    active: tuple[str, ...]  # those that the collection has

    def between(self, rows: Ints, columns: slice = slice(None)) -> Floats:
        """Each active signal, from `rows` to `columns`."""
        same, seconds = self.owners[rows, None] == self.owners[columns], seconds_apart(self.profiles, rows, columns)
        event = np.exp(seconds / np.float32(-DAY / 2))
        rules = {
            "owner": lambda: same,
            "day": lambda: same * event,
            "moment": lambda: same * np.exp(seconds / np.float32(-HOUR / 2)),
            "event": lambda: event,
            "distance": lambda: 1 / (1 + km_apart(self.profiles, rows, columns) / np.float32(NEAR_KM)),
        }
        found = np.empty((len(self.active), *same.shape), np.float32)
        for signal, name in zip(found, self.active, strict=True):
            if name in self.vectors:
                signal[:] = self.vectors[name][rows] @ self.vectors[name][columns].T
            elif name in self.names:
                signal[:] = (self.names[name] @ self.names[name][rows].toarray().T)[columns].T
            else:
                signal[:] = rules[name]()
        return found

    @cached_property
    def missing(self) -> Floats:
        """For each active signal and photo, 1 less the photo's likeness to itself: 1 where it is unknown."""
        known = {name: np.vecdot(rows, rows) for name, rows in self.vectors.items()}
        known |= {name: np.bincount(rows_of(rows), rows.data**2, len(self.owners)) for name, rows in self.names.items()}
        known |= {"owner": np.ones(len(self.owners)), "distance": np.isfinite(self.profiles.points[:, 0])}
        dated = np.isfinite(self.profiles.taken_at)
        known_rows = np.array([known.get(name, dated) for name in self.active], np.float32)
        return (1 - known_rows.reshape(len(self.active), len(self.owners))).clip(0)

    def covariance(
        self, weights: Floats, rows: Ints, columns: slice = slice(None), found: Floats | None = None
    ) -> Floats:
        """The signals mixed by `weights`, which add up to 1 along their last axis. A photo's own variance is 1."""
        found = self.between(rows, columns) if found is None else found
        weights = weights.astype(np.float32) * np.float32(1 - OWN)
        mixed = np.tensordot(weights, found, 1)
        if "day" in self.active:
            gaps = np.sqrt(GAPS * weights @ self.missing)
            mixed += gaps[..., rows, None] * gaps[..., None, columns] * found[self.active.index("day")]
        return np.where(rows[:, None] == np.arange(len(self.owners))[columns], 1, mixed)
