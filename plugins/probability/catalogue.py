"""Every name that photos can share, in one numbering, and the photos around any photo without a scan."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array, hstack

from tagscout.core.arrays import Floats, Ints, Sparse, State, ones, rows_of
from tagscout.core.collection import FACETS, Collection
from tagscout.core.protocols.hunts import Clues, Example
from tagscout.core.text import Vocabulary

KINDS = ("tags", *FACETS)
EARTH_KM = 6371.0
CELLS_KM = (0.25, 4.0)  # photos in the same cube of such a side are each other's candidates


@dataclass(frozen=True)
class Profiles:
    """What some photos or examples look like, and when, where and under which names they were taken."""

    photos: Ints  # -1 for an outside file
    names: Sparse  # 1 for each name, as the catalogue numbers them
    taken_at: Floats
    points: Floats  # on the globe, in km; NaN where unknown
    vectors: Floats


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
        codes = _cells(_points(collection.lat, collection.lon))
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

    def uses(self, names: Ints) -> Ints:
        """How many photos have each name."""
        bounds = (names.astype(np.int64) + np.array([[0], [1]])) * len(self.clues.collection)
        return np.diff(np.searchsorted(self.state["holders"], bounds), axis=0)[0]

    def spelling(self, name: int) -> str:
        kind = int(self.kind(np.array(name)))
        return _kinds(self.clues.collection)[kind][0][name - self.starts[kind]]

    def profiles(self, photos: Ints, examples: Sequence[Example] = ()) -> Profiles:
        """One row for each example, then one for each photo."""
        collection, vectors = self.clues.collection, self.clues.index.vectors
        photos = np.r_[[-1 if example.photo is None else example.photo for example in examples], photos].astype(int)
        names, vectors = self.state["names"][photos], np.asarray(vectors[photos])
        taken_at, lat, lon = (column[photos] for column in (collection.taken_at, collection.lat, collection.lon))
        for row, example in enumerate(examples):
            if example.photo is None:
                outside = Collection.of(example.row) if example.row is not None else None
                names = _with_row(names, row, self._names_of(outside) if outside else np.empty(0, np.int32))
                known = (outside.taken_at[0], outside.lat[0], outside.lon[0]) if outside else (np.nan,) * 3
                (taken_at[row], lat[row], lon[row]), vectors[row] = known, 0
            if example.vector is not None:
                vectors[row] = example.vector
        return Profiles(photos, names, taken_at, _points(lat, lon), vectors)

    def sharing(self, profiles: Profiles, rows: Ints, reach: int | Ints) -> tuple[Ints, Ints]:
        """For each name of these rows, its `reach` holders nearest in time: (the entry of `names[rows]`, photo)."""
        names, holders, n = profiles.names[rows], self.state["holders"], len(self.clues.collection)
        photos, when = profiles.photos[rows], np.searchsorted(self.state["times"], profiles.taken_at[rows])
        turn = np.where(photos >= 0, self.state["turn"][photos], when)[rows_of(names)]
        base = names.indices.astype(np.int64) * n
        first, middle, last = np.searchsorted(holders, [base, base + turn, base + n])
        count = np.minimum(last - first, reach)
        start = np.clip(middle - count // 2, first, last - count)
        entry = np.repeat(np.arange(len(count)), count)
        at = np.arange(len(entry)) + (start - np.cumsum(count) + count)[entry]
        return entry, self.state["by_time"][holders[at] % n]

    def alike(self, profiles: Profiles, rows: Ints, reach: int) -> Ints:
        """The `reach` photos that look most like each of these rows."""
        vectors = profiles.vectors[rows]
        found = self.clues.index.nearest(vectors[vectors.any(axis=1)], reach).photos
        return found[found >= 0]

    def _names_of(self, outside: Collection) -> Ints:
        """The catalogue's numbers for the names of a collection of one photo."""
        parts = []
        for (ours, _), (theirs, _) in zip(_kinds(self.clues.collection), _kinds(outside), strict=True):
            found = [number for name in theirs.keys.to_pylist() if (number := ours.find(name)) is not None]
            parts.append(csr_array((np.ones(len(found)), found, [0, len(found)]), shape=(1, len(ours))))
        return _names(outside, parts, self.state["cells"]).indices


def _kinds(collection: Collection) -> list[tuple[Vocabulary, Sparse]]:
    facets = [collection.facets[name] for name in FACETS]
    return [(collection.vocabulary, collection.tags), *((facet.names, facet.members) for facet in facets)]


def _names(collection: Collection, members: list[Sparse], cells: Ints) -> Sparse:
    codes = _cells(_points(collection.lat, collection.lon))
    photos, scales = np.nonzero(np.isin(codes, cells))
    where = (photos, np.searchsorted(cells, codes[photos, scales]))
    in_cell = csr_array((np.ones(len(photos)), where), shape=(len(collection), len(cells)))
    dated = csr_array(np.isfinite(collection.taken_at)[:, None])
    return ones(hstack([*members, in_cell, dated], format="csr", dtype=np.float32))


def _points(lat: Floats, lon: Floats) -> Floats:
    lat, lon = np.radians(lat), np.radians(lon)
    return EARTH_KM * np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=1)


def _cells(points: Floats) -> Ints:
    """A code for each point's cube at each scale; -1 for an unknown point."""
    cubes = ((np.nan_to_num(points)[:, None] + EARTH_KM) / np.array(CELLS_KM)[:, None]).astype(np.int64)
    codes = cubes @ [1, 1 << 18, 1 << 36] + (np.arange(len(CELLS_KM)) << 54)
    return np.where(np.isfinite(points).all(axis=1)[:, None], codes, -1)


def _with_row(matrix: Sparse, row: int, columns: Ints) -> Sparse:
    start, end = matrix.indptr[row : row + 2]
    indices = np.r_[matrix.indices[:start], columns, matrix.indices[end:]]
    indptr = matrix.indptr + (np.arange(len(matrix.indptr)) > row) * (len(columns) - (end - start))
    return csr_array((np.ones(len(indices), np.float32), indices, indptr), shape=matrix.shape)
