"""Every name that photos can share, in one numbering, and the photos around any photo without a scan."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array, hstack, vstack

from tagscout.core.arrays import Bools, Floats, Ints, Sparse, State, ones, rows_of
from tagscout.core.collection import FACETS, Collection
from tagscout.core.photos import photo_table
from tagscout.core.protocols.hunts import Clues, Example
from tagscout.core.text import Vocabulary

KINDS = ("tags", *FACETS)
EARTH_KM = 6371.0
CELLS_KM = (0.25, 4.0)  # photos in the same cube of such a side are each other's candidates


@dataclass(frozen=True)
class Profiles:
    """When, where and under which names some photos or examples were taken."""

    photos: Ints  # -1 for an outside file
    names: Sparse  # 1 for each name, as the catalogue numbers them
    taken_at: Floats
    points: Floats  # on the globe, in km; NaN where unknown

    def take(self, rows: Bools) -> "Profiles":
        return Profiles(self.photos[rows], self.names[rows], self.taken_at[rows], self.points[rows])


@dataclass(frozen=True)
class Catalogue:
    """Names are numbered kind after kind, then come the map's cells, then one name that all dated photos have.

    Each name's holders are kept in order of time, so that a name held by a million photos costs no more than
    a rare one: only the holders nearest in time are read.
    """

    clues: Clues
    state: State

    @classmethod
    def of(cls, clues: Clues) -> Self:
        collection, n = clues.collection, len(clues.collection)
        codes = _cells(points_of(collection.lat, collection.lon))
        cells = np.unique(codes[codes >= 0])
        names = _names(collection, [members for _, members in _kinds(collection)], cells)
        by_time = np.argsort(collection.taken_at, kind="stable").astype(np.int32)
        turn = np.argsort(by_time).astype(np.int32)
        holders = np.sort(names.indices.astype(np.int64) * n + turn[rows_of(names)])
        state = {"names": names, "cells": cells, "by_time": by_time, "turn": turn, "holders": holders}
        return cls(clues, state | {"times": collection.taken_at[by_time]})

    @cached_property
    def starts(self) -> Ints:
        """The first name of each of `KINDS`, then the first cell."""
        return np.cumsum([0, *(len(names) for names, _ in _kinds(self.clues.collection))])

    def kind(self, names: Ints) -> Ints:
        """Each name's place in `KINDS`; one more than the last for cells and the name of dated photos."""
        return np.searchsorted(self.starts, names, "right") - 1

    def among(self, names: Ints, kinds: Sequence[str]) -> Bools:
        """Which names are of these kinds."""
        return np.array([kind in kinds for kind in (*KINDS, None)])[self.kind(names)]

    def uses(self, names: Ints) -> Ints:
        """How many photos have each name."""
        bounds = (names.astype(np.int64) + np.array([[0], [1]])) * len(self.clues.collection)
        return np.diff(np.searchsorted(self.state["holders"], bounds), axis=0)[0]

    def spelling(self, name: int) -> str:
        kind = int(self.kind(np.array(name)))
        return _kinds(self.clues.collection)[kind][0][name - self.starts[kind]]

    def holders(self, name: int) -> Ints:
        """The photos that have a name."""
        n, keys = len(self.clues.collection), self.state["holders"]
        return self.state["by_time"][keys[slice(*np.searchsorted(keys, [name * n, (name + 1) * n]))] % n]

    def profiles(self, photos: Ints, examples: Sequence[Example] = ()) -> Profiles:
        """One row for each example, then one for each photo."""
        collection = self.clues.collection
        photos = np.r_[[-1 if example.photo is None else example.photo for example in examples], photos].astype(int)
        names = self.state["names"][photos]
        taken_at, lat, lon = (column[photos] for column in (collection.taken_at, collection.lat, collection.lon))
        for row in np.flatnonzero(photos < 0).tolist():
            outside = Collection.of(examples[row].row or photo_table([{"id": ""}]))
            names = vstack([names[:row], self._names_of(outside), names[row + 1 :]], format="csr")
            taken_at[row], lat[row], lon[row] = outside.taken_at[0], outside.lat[0], outside.lon[0]
        return Profiles(photos, names, taken_at, points_of(lat, lon))

    def vector_of(self, example: Example) -> Floats:
        """An example's features; zeros if it has none."""
        vectors = self.clues.index.vectors
        if example.vector is not None:
            return example.vector
        return np.zeros(vectors.shape[1], np.float32) if example.photo is None else vectors[example.photo]

    def sharing(self, profiles: Profiles, reach: int, only: Ints | None = None) -> tuple[Ints, Ints]:
        """For each entry of `profiles.names`, the name's `reach` holders nearest in time: (entry, photo).

        `only` is a part of the state's "holders", to look at those only.
        """
        names, photos, n = profiles.names, profiles.photos, len(self.clues.collection)
        holders = self.state["holders"] if only is None else only
        when = np.searchsorted(self.state["times"], profiles.taken_at)
        turn = np.where(photos >= 0, self.state["turn"][photos], when)[rows_of(names)]
        base = names.indices.astype(np.int64) * n
        first, middle, last = np.searchsorted(holders, [base, base + turn, base + n])
        count = np.minimum(last - first, reach)
        start = np.clip(middle - count // 2, first, last - count)
        entry = np.repeat(np.arange(len(count)), count)
        at = np.arange(len(entry)) + (start - np.cumsum(count) + count)[entry]
        return entry, self.state["by_time"][holders[at] % n]

    def alike(self, vectors: Floats, reach: int) -> Ints:
        """The `reach` photos that look most like each vector."""
        found = self.clues.index.nearest(vectors[vectors.any(axis=1)], reach).photos
        return found[found >= 0]

    def _names_of(self, outside: Collection) -> Sparse:
        """The names of a collection of one photo, as the catalogue numbers them."""
        parts = []
        for (ours, _), (theirs, _) in zip(_kinds(self.clues.collection), _kinds(outside), strict=True):
            found = [number for name in theirs.keys.to_pylist() if (number := ours.find(name)) is not None]
            parts.append(csr_array((np.ones(len(found)), found, [0, len(found)]), shape=(1, len(ours))))
        return _names(outside, parts, self.state["cells"])


def _kinds(collection: Collection) -> list[tuple[Vocabulary, Sparse]]:
    facets = [collection.facets[name] for name in FACETS]
    return [(collection.vocabulary, collection.tags), *((facet.names, facet.members) for facet in facets)]


def _names(collection: Collection, members: list[Sparse], cells: Ints) -> Sparse:
    codes = _cells(points_of(collection.lat, collection.lon))
    photos, scales = np.nonzero(np.isin(codes, cells))
    where = (photos, np.searchsorted(cells, codes[photos, scales]))
    in_cell = csr_array((np.ones(len(photos)), where), shape=(len(collection), len(cells)))
    dated = csr_array(np.isfinite(collection.taken_at)[:, None])
    return ones(hstack([*members, in_cell, dated], format="csr", dtype=np.float32))


def points_of(lat: Floats, lon: Floats) -> Floats:
    lat, lon = np.radians(lat), np.radians(lon)
    return EARTH_KM * np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=1)


def _cells(points: Floats) -> Ints:
    """A code for each point's cube at each scale; -1 for an unknown point."""
    cubes = ((np.nan_to_num(points)[:, None] + EARTH_KM) / np.array(CELLS_KM)[:, None]).astype(np.int64)
    codes = cubes @ [1, 1 << 18, 1 << 36] + (np.arange(len(CELLS_KM)) << 54)
    return np.where(np.isfinite(points[:, :1]), codes, -1)
