"""What the learned f prepares from a collection, and how it describes photos and examples with it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow.compute as pc
from scipy.sparse import csr_array

from tagscout.core.arrays import Floats, Ints, Sparse, best, lookup, ones, rows_of
from tagscout.core.graphs import kept
from tagscout.core.protocols.hunts import Clues, Example
from tagscout.plugins.probability.catalogue import KINDS, Catalogue, Profiles, points_of
from tagscout.plugins.probability.codes import diffuse, pooled, unpack
from tagscout.plugins.probability.looks import learn_looks, through
from tagscout.plugins.probability.outings import damped, grouping, outing_graph, outings_of, typicality
from tagscout.plugins.probability.overlaps import DAY, compact
from tagscout.plugins.probability.signals import PRIOR, Signals

# The signals made of names: their kinds, and the squared rarity at which shared names count half.
NAMED = {
    "words": (("tags", "words"), 60.0),
    "people": (("people",), 5.0),
    "albums": (("albums",), 0.01),
    "groups": (("groups",), 10.0),
    "place": (("place",), 0.001),
}
LARGE = 8  # photos in an outing that is worth a question for its size alone
STAND_INS = 8  # photos that stand in the graphs for a crop or an outside file
PARTS, ALL_PARTS = (4, 16), 1 << 18  # of an outing's code, and of all: a longer code is truer, where time allows
CROP = 1 / 3  # the weight of a box, against 1 for all signals
RELEVANCE = 0.5  # the share of a tag's weight that depends on its ranked score


@dataclass(frozen=True)
class Atlas(Catalogue):
    """A catalogue, with outings, the rarity of names, a measure of looks, and codes for two graphs."""

    @classmethod
    def of(cls, clues: Clues) -> Self:
        self, collection = super().of(clues), clues.collection
        owner, owners = collection.facets["owner"].members, np.full(len(collection), -1, np.int32)
        owners[rows_of(owner)] = owner.indices
        outings = outings_of(owners, collection.taken_at)
        members, holders = grouping(outings), self.state["holders"]
        leaders = members.indices[members.indptr[:-1]][np.diff(members.indptr) >= LARGE]
        leaders = holders[np.isin(self.state["by_time"], leaders)[holders % len(collection)]]

        term = np.arange(self.state["names"].shape[1], dtype=np.int32)  # a title's word and the same tag are one term
        as_tag = pc.index_in(collection.facets["words"].names.keys, collection.vocabulary.keys).fill_null(-1).to_numpy()
        term[self.starts[KINDS.index("words")] + np.flatnonzero(as_tag >= 0)] = as_tag[as_tag >= 0]
        voices = ones(members @ _terms(self.state["names"], term)).sum(axis=0)
        rarity = np.log((members.shape[0] + 1) / (voices + 0.5)).astype(np.float32)

        self = self.knowing(owners=owners, outings=outings, members=members, leaders=leaders, term=term, rarity=rarity)
        self = self.knowing(**learn_looks(clues.index, clues.neighbours))
        self = self.linked(np.arange(members.shape[0], dtype=np.int32))
        typical = typicality(self.state["graph"], pooled(members, self.state["looks"]), outings, self.state["looks"])
        return self.knowing(typical=typical, active=self._active())

    def knowing(self, **more: Any) -> Self:
        return replace(self, state={**self.state, **more})

    def linked(self, part: Ints, hidden: Sequence[int] = ()) -> Self:
        """The atlas with a graph over this `part` of the outings, made without the `hidden` terms."""
        state, collection, count = self.state, self.clues.collection, self.state["members"].shape[0]
        rarity = state["rarity"] * self.among(state["term"], ("tags", "words", "people", "albums", "groups"))
        rarity[list(hidden)] = 0
        names, points = _terms(state["names"], state["term"]), points_of(collection.lat, collection.lon)
        members = state["members"][part]
        links = outing_graph(members, names, rarity, points, state["owners"], pooled(members, state["looks"]))
        codes, links = diffuse(links, int(np.clip(ALL_PARTS // len(part), *PARTS))), links.tocoo()
        context = np.zeros((count, codes.shape[1]), np.int8)
        context[part] = codes
        graph = csr_array((links.data, (part[links.row], part[links.col])), shape=(count, count))
        return self.knowing(graph=graph, context=context)

    def boxed(self, examples: Sequence[Example]) -> Self:
        """The atlas with one more signal if any example has a box: how much of the crop a photo shows.

        The lens would hide a small thing, as it is just what differs between neighbours. So this is the plain product
        with the crop, from 0 for the average photo to 1 for the likest few.
        """
        state, index = self.state, self.clues.index
        crops = np.array([example.vector for example in examples if example.boxed])
        if not len(crops) or "looks" not in state["active"]:
            return self
        likest = index.nearest(crops, STAND_INS).similarities.mean(axis=1) - crops @ state["centre"]
        weights = np.r_[(1 - CROP) * state["weights"], CROP]
        return self.knowing(crops=crops.T / likest.clip(1e-3), active=[*state["active"], "crop"], weights=weights)

    def signals(self, photos: Ints, examples: Sequence[Example] = (), hidden: int | None = None) -> Signals:
        """One row for each example, then one for each photo, all without the `hidden` term."""
        state, profiles = self.state, self.profiles(photos, examples)
        if hidden is not None:
            profiles = replace(profiles, names=kept(profiles.names, state["term"][profiles.names.indices] != hidden))
        photos, angle = profiles.photos, 2 * np.pi / DAY * profiles.taken_at
        vectors = {name: unpack(state[name][photos]) for name in ("looks", "alike")}
        vectors["context"] = unpack(state["context"][state["outings"][photos]]) * state["typical"][photos, None]
        vectors["hour"] = np.nan_to_num(np.column_stack([np.cos(angle), np.sin(angle)])).astype(np.float32)
        if "crop" in state["active"]:
            shown = (self.clues.index.vectors[photos] - state["centre"]) @ state["crops"]
            vectors["crop"] = shown.clip(0, 1).max(axis=1, keepdims=True) * self.clues.index.present[photos, None]
            vectors["crop"][: len(examples)] = 1
        owners = state["owners"][photos]
        for row, example in enumerate(examples):
            if example.photo is None or example.vector is not None:
                vector = self.vector_of(example)[None]
                vectors["looks"][row] = through(state, vector)[0]
                vectors["alike"][row] = _mean(state["alike"][self.alike(vector, STAND_INS)])
            if example.photo is None:
                names = profiles.names[[row]].indices
                owners[row] = next(iter(names[self.among(names, ["owner"])] - self.starts[KINDS.index("owner")]), -1)
                vectors["context"][row] = _mean(state["context"][state["outings"][self.akin(example)]])
        return Signals(profiles, owners, vectors, self._names(profiles), tuple(state["active"]))

    def akin(self, example: Example) -> Ints:
        """The photos that share the rarest names with an outside file."""
        outside = self.profiles(np.empty(0, int), [example])
        entries, photos = self.sharing(outside, 4 * STAND_INS)
        photos, inverse = np.unique(photos, return_inverse=True)
        shared = np.bincount(inverse, self.state["rarity"][self.state["term"][outside.names.indices[entries]]])
        return photos[shared > 1][best(shared[shared > 1], STAND_INS)]

    def _names(self, profiles: Profiles) -> dict[str, Sparse]:
        names, relevance = profiles.names, self.clues.relevance
        terms, photos = self.state["term"][names.indices], profiles.photos[rows_of(names)]
        weights = self.state["rarity"][terms]
        if relevance is not None:
            tags = (names.indices < relevance.shape[1]) & (photos >= 0)
            weights[tags] *= 1 - RELEVANCE * (1 - lookup(relevance, photos[tags], names.indices[tags]))
        names, found = csr_array((weights, terms, names.indptr), names.shape), {}
        for signal in NAMED.keys() & self.state["active"]:
            kinds, few = NAMED[signal]
            part = compact(kept(names, self.among(terms, kinds)))[1]
            part.sum_duplicates()
            found[signal] = damped(part, few)
        return found

    def _active(self) -> list[str]:
        """The signals that the collection has."""
        state, counts = self.state, dict(zip(KINDS, np.diff(self.starts), strict=True))
        dated = np.isfinite(self.clues.collection.taken_at).any()
        has: dict[str, Any] = {signal: any(counts[kind] for kind in kinds) for signal, (kinds, _) in NAMED.items()}
        has |= {"owner": counts["owner"] > 1, "event": dated and counts["owner"] > 1, "distance": len(state["cells"])}
        has |= {"looks": state["looks"].any(), "alike": state["alike"].any(), "context": state["graph"].nnz}
        return [signal for signal in PRIOR if has.get(signal, dated)]


def _terms(names: Sparse, term: Ints) -> Sparse:
    merged = csr_array((names.data.copy(), term[names.indices], names.indptr.copy()), names.shape)
    merged.sum_duplicates()
    return ones(merged)


def _mean(codes: Ints) -> Floats:
    return unpack(codes).sum(axis=0) / max(len(codes), 1)
