"""What the learned f prepares from a collection, and how it finds the photos around a few matches."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow.compute as pc
from scipy.sparse import csr_array

from tagscout.core.arrays import Floats, Ints, Sparse, State, best, ones, rows_of, unit, with_data
from tagscout.core.graphs import kept
from tagscout.core.protocols.hunts import Clues, Example
from tagscout.plugins.probability.catalogue import KINDS, Catalogue, Profiles, points_of
from tagscout.plugins.probability.diffusion import diffuse, unpack
from tagscout.plugins.probability.looks import learn_looks, through
from tagscout.plugins.probability.outings import damped, grouping, outing_graph, outings_of
from tagscout.plugins.probability.overlaps import DAY, compact
from tagscout.plugins.probability.signals import SIGNALS, Signals

NAMED = {
    "words": ("tags", "words"),
    "people": ("people",),
    "albums": ("albums",),
    "groups": ("groups",),
    "place": ("place",),
}
LARGE = 8  # photos in an outing that is worth a question for its size alone
STAND_INS = 8
RELEVANCE = 0.5


@dataclass(frozen=True)
class Atlas(Catalogue):
    """A catalogue, with outings, the rarity of names, a measure of looks, and codes for two graphs."""

    @classmethod
    def of(cls, clues: Clues) -> Self:
        self, collection = super().of(clues), clues.collection
        names, owner = self.state["names"], collection.facets["owner"].members
        owners = np.full(len(collection), -1, np.int32)
        owners[rows_of(owner)] = owner.indices
        outings = outings_of(owners, collection.taken_at)
        members = grouping(outings)

        term = np.arange(names.shape[1], dtype=np.int32)  # a title's word and the same tag are one term
        as_tag = pc.index_in(collection.facets["words"].names.keys, collection.vocabulary.keys).fill_null(-1).to_numpy()
        term[self.starts[-2] + np.flatnonzero(as_tag >= 0)] = as_tag[as_tag >= 0]
        voices = ones(members @ _terms(names, term)).sum(axis=0)
        rarity = np.log((members.shape[0] + 1) / (voices + 0.5)).astype(np.float32)
        rarity[~np.isin(self.kind(term), [KINDS.index(kind) for kinds in NAMED.values() for kind in kinds])] = 0

        leaders = members.indices[members.indptr[:-1]][np.diff(members.indptr) >= LARGE]
        is_leader = np.isin(self.state["by_time"], leaders)
        state = {"owners": owners, "outings": outings, "members": members, "term": term, "rarity": rarity}
        state |= {"leaders": self.state["holders"][is_leader[self.state["holders"] % len(collection)]]}
        self = replace(self, state={**self.state, **state, **learn_looks(clues.index, clues.neighbours)})
        graph = self.graph(np.arange(members.shape[0]))
        self = replace(self, state={**self.state, "graph": graph, "context": diffuse(graph)})
        return replace(self, state={**self.state, "active": self._active()})

    def graph(self, outings: Ints, hidden: Sequence[int] = ()) -> Sparse:
        """The graph of these outings, without the `hidden` terms."""
        state, collection = self.state, self.clues.collection
        rarity = state["rarity"] * (self.kind(state["term"]) != KINDS.index("place"))
        rarity[list(hidden)] = 0
        names, points = _terms(state["names"], state["term"]), points_of(collection.lat, collection.lon)
        return outing_graph(state["members"][outings], names, rarity, points, state["owners"], state["looks"])

    def signals(self, photos: Ints, examples: Sequence[Example] = (), hidden: int = -1) -> Signals:
        """One row for each example, then one for each photo. The `hidden` term counts for nothing."""
        state, profiles = self.state, self.profiles(photos, examples)
        photos, angle = profiles.photos, 2 * np.pi / DAY * profiles.taken_at
        vectors = {name: unpack(state[name][photos]) for name in ("looks", "alike")}
        vectors["context"] = unpack(state["context"][state["outings"][photos]])
        vectors["hour"] = np.nan_to_num(np.c_[np.cos(angle), np.sin(angle)]).astype(np.float32)
        owners = state["owners"][photos]
        for row, example in enumerate(examples):
            if example.photo is None or example.vector is not None:
                vector = self.vector_of(example)
                vectors["looks"][row] = through(state, vector[None])[0]
                vectors["alike"][row] = _mean(state["alike"][self.alike(vector[None], STAND_INS)])
            if example.photo is None:
                names = profiles.names[[row]].indices
                own = names[self.kind(names) == KINDS.index("owner")] - self.starts[KINDS.index("owner")]
                owners[row] = own[0] if len(own) else -1
                vectors["context"][row] = _mean(state["context"][state["outings"][self._akin(profiles, row)]])
        return Signals(profiles, owners, vectors, self._names(profiles, hidden), tuple(state["active"]))

    def around(self, matches: Signals, examples: Sequence[Example], size: int) -> Ints:
        """Some `size` photos by each route from the matches, with repeats: looks, outings, and shared names."""
        state, profiles, reach = self.state, matches.profiles, -(-size // len(matches.owners))
        photos = profiles.photos[profiles.photos >= 0]
        unseen = [row for row, example in enumerate(examples) if example.photo is None or example.vector is not None]
        near, found = self.clues.neighbours.photos, []
        if "looks" in matches.active:
            searched = [self.vector_of(examples[row]) for row in unseen]
            if size > 10 * near.shape[1]:
                searched.append(self.clues.index.vectors[photos].sum(axis=0))
            first = np.r_[near[photos].ravel(), self.alike(np.array(searched), size) if searched else []].astype(int)
            alike = np.unique(np.r_[first, near[first[first >= 0][:: -(-len(first) // 100)]].ravel()])
            alike = alike[alike >= 0]
            looks = unpack(state["looks"][alike]) @ matches.vectors["looks"].sum(axis=0)
            found.append(alike[best(looks, size)])

        akin = [self._akin(profiles, row) for row in np.flatnonzero(profiles.photos < 0)]
        outings = own = np.unique(state["outings"][np.concatenate([photos, *akin])])
        for _ in range(2):
            outings = np.union1d(outings, state["graph"][outings].indices)
            outings = outings[
                best(unpack(state["context"][outings]) @ matches.vectors["context"].sum(axis=0), size // 4)
            ]
        found += [state["members"][own].indices, state["members"][outings].indices[: 2 * size]]

        names = np.diff(profiles.names.indptr).mean()
        found.append(self.sharing(profiles, max(int(2 * reach / max(names, 1)), 1))[1])
        found.append(self.sharing(profiles, max(int(2 * reach / max(names, 1)), 1), state["leaders"])[1])
        return np.concatenate(found)

    def _akin(self, profiles: Profiles, row: int) -> Ints:
        """The photos that share most with an outside file, which stand in for it in the graph of outings."""
        _, photos = self.sharing(profiles.take(np.array([row])), 4 * STAND_INS)
        photos, shared = np.unique(photos, return_counts=True)
        return photos[shared > 1][best(shared[shared > 1], STAND_INS)]

    def _names(self, profiles: Profiles, hidden: int) -> dict[str, Sparse]:
        names, relevance = profiles.names, self.clues.relevance
        if relevance is not None:
            ranked = (names.indices < relevance.shape[1]) & (profiles.photos >= 0)[rows_of(names)]
            weights = np.ones(names.nnz, np.float32)
            weights[ranked] = 1 - RELEVANCE * (1 - relevance[profiles.photos[profiles.photos >= 0]].data)
            names = with_data(names, weights)
        terms = self.state["term"][names.indices]
        names = csr_array(
            (names.data * self.state["rarity"][terms] * (terms != hidden), terms, names.indptr), names.shape
        )
        kinds, found = self.kind(terms), {}
        for signal in NAMED.keys() & self.state["active"]:
            part = compact(kept(names, np.isin(kinds, [KINDS.index(kind) for kind in NAMED[signal]])))[1]
            part.sum_duplicates()
            found[signal] = damped(part, FEW[signal])
        return found

    def _active(self) -> list[str]:
        """The signals that tell some photos from others."""
        state, collection = self.state, self.clues.collection
        counts = dict(zip(KINDS, np.diff(self.starts), strict=True))
        dated = np.isfinite(collection.taken_at).any()
        has = {signal: any(counts[kind] for kind in kinds) for signal, kinds in NAMED.items()}
        has |= {"owner": counts["owner"] > 1, "event": dated and counts["owner"] > 1, "distance": len(state["cells"])}
        has |= {"looks": state["looks"].any(), "alike": state["alike"].any(), "context": state["graph"].nnz}
        return [signal for signal in SIGNALS if has.get(signal, dated)]


FEW = {"words": 60, "people": 5, "albums": 0.01, "groups": 10, "place": 0.001}


def _terms(names: Sparse, term: Ints) -> Sparse:
    merged = csr_array((names.data.copy(), term[names.indices], names.indptr.copy()), names.shape)
    merged.sum_duplicates()
    return ones(merged)


def _mean(codes: Ints) -> Floats:
    return unpack(codes).sum(axis=0) / max(len(codes), 1)
