"""A collection for browsing: its groups, and photos a page at a time. No call here costs more than its page."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from tagscout.core.arrays import Ints, Sparse, best, with_data
from tagscout.core.errors import UserError
from tagscout.library.snapshot import Snapshot

SAMPLE = 200  # photos that speak for a group
COVERS, LEADING = 3, 4
NAMING = ("people", "albums", "place", "owner")  # what names a group without tags, best first


@dataclass(frozen=True)
class Group:
    """A cluster. Groups are numbered from 1, the largest first."""

    number: int
    photos: Ints
    covers: list[str]  # the ids of its most typical photos
    tags: list[str]  # those that set it apart
    names: list[str]  # where it has no tags: its people, albums, places or owners


class Overview:
    """Get one from `overview`."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        labels, tags = snapshot.output("clusters"), snapshot.collection.tags
        sizes = np.bincount(labels)
        members = np.split(np.argsort(labels, kind="stable"), np.cumsum(sizes)[:-1])
        self._members = [members[label] for label in best(sizes, None)]
        self._scores = with_data(tags, snapshot.output("ranking")["scores"])
        self._rarity = snapshot.collection.rarity()
        self._groups: dict[int, Group] = {}

    def __len__(self) -> int:
        return len(self._members)

    def group(self, number: int) -> Group:
        if not 1 <= number <= len(self):
            raise UserError(f"There is no group {number}: the last run made {len(self):,}. Go back to the overview.")
        if number not in self._groups:
            self._groups[number] = self._describe(number, self._members[number - 1])
        return self._groups[number]

    def _describe(self, number: int, photos: Ints) -> Group:
        snapshot, sample = self._snapshot, photos[:: -(-len(photos) // SAMPLE)]
        vectors = snapshot.index.vectors[sample]
        covers = snapshot.ids(sample[best(vectors @ vectors.sum(axis=0), COVERS)])
        tags = snapshot.collection.vocabulary.take(_leading(self._scores[sample], self._rarity))
        facets = (snapshot.collection.facets[name] for name in NAMING if not tags)
        names = next(filter(None, (facet.names.take(_leading(facet.members[sample])) for facet in facets)), [])
        return Group(number, photos, covers, tags, names)


@lru_cache(maxsize=1)
def overview(snapshot: Snapshot) -> Overview:
    return Overview(snapshot)


def cards(snapshot: Snapshot, photos: Sequence[str]) -> list[dict[str, Any]]:
    """All that was read about each photo. It has a picture if `pixels` is set."""
    return snapshot.photos.take(np.array([snapshot.row(photo) for photo in photos], np.int64)).to_pylist()


def similar(snapshot: Snapshot, photo: str, count: int) -> list[str]:
    """The photos that look most like this one."""
    nearest = snapshot.neighbours.photos[snapshot.row(photo), :count]
    return snapshot.ids(nearest[nearest >= 0])


def _leading(members: Sparse, weights: Any = 1) -> Ints:
    totals = members.sum(axis=0) * weights
    return best(totals, min(LEADING, int(np.count_nonzero(totals))))
