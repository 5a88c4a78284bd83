"""The photos worth weighing, found from the matches outward: never by a scan of a large collection."""

from collections.abc import Sequence

import numpy as np

from tagscout.core.arrays import Bools, Floats, Ints, best
from tagscout.core.protocols.hunts import Example
from tagscout.plugins.probability.atlas import Atlas
from tagscout.plugins.probability.codes import unpack
from tagscout.plugins.probability.signals import Signals

SCANNED = 4000  # photos: comparing them all costs no more than the hops
HOPS, STONES = 2, 30  # in each hop, the neighbours of so many of the likest photos so far are looked at
WITHIN_GRAPH = 10  # times the neighbours of a photo: for more than that, the index is searched


def around(atlas: Atlas, known: Signals, matching: Bools, examples: Sequence[Example], size: int) -> Ints:
    """Some `size` photos by each route from the `matching` rows of `known`, with repeats."""
    matches = known.profiles.take(matching)
    photos, reach = matches.photos[matches.photos >= 0], max(2 * size // max(matches.names.nnz, 1), 2)
    stand_ins = np.concatenate([photos, *(atlas.akin(example) for example in examples if example.photo is None)])
    return np.r_[
        _by_looks(atlas, photos, matching @ known.vectors["looks"], examples, size),
        _by_outings(atlas, stand_ins, matching @ known.vectors["context"], size),
        *(atlas.sharing(matches, reach, only)[1] for only in (None, atlas.state["leaders"])),
    ]


def _by_looks(atlas: Atlas, photos: Ints, sought: Floats, examples: Sequence[Example], size: int) -> Ints:
    """The most alike through the lens: of a small collection, or of the neighbours reached from the matches."""
    index, near, looks = atlas.clues.index, atlas.clues.neighbours.photos, atlas.state["looks"]
    searched = [example.vector for example in examples if example.vector is not None]
    if size > WITHIN_GRAPH * near.shape[1]:
        searched.append(index.vectors[photos].sum(axis=0))
    nearest = atlas.alike(np.array(searched), size) if searched else photos

    def likest(found: Ints) -> Ints:
        found = found[(found >= 0) & index.present[found]]
        return found[best(looks[found].astype(np.float32) @ sought, size)]

    if len(looks) <= SCANNED and sought.any():
        return np.r_[nearest, likest(np.arange(len(looks)))]
    found = likest(np.union1d(near[photos], nearest))
    for _ in range(HOPS):
        stones = found[~np.isin(found, photos)][:STONES]
        found, photos = likest(np.union1d(found, near[stones])), np.r_[photos, stones]
    return np.r_[nearest, found]


def _by_outings(atlas: Atlas, photos: Ints, sought: Floats, size: int) -> Ints:
    """The photos of the matches' own outings, and of the best linked within two steps."""
    state = atlas.state
    outings = own = np.unique(state["outings"][photos])
    for _ in range(2):
        outings = np.union1d(outings, state["graph"][outings].indices)
        outings = outings[best(unpack(state["context"][outings]) @ sought, size // 3)]
    return np.r_[state["members"][own].indices, state["members"][outings].indices[: 2 * size]]
