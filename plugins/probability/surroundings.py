"""The photos worth weighing, found from the matches outward: never by a scan of the collection."""

from collections.abc import Sequence

import numpy as np

from tagscout.core.arrays import Ints, best
from tagscout.core.protocols.hunts import Example
from tagscout.plugins.probability.atlas import Atlas
from tagscout.plugins.probability.diffusion import unpack
from tagscout.plugins.probability.signals import Signals

STEPPING_STONES = 60  # neighbours whose own neighbours are looked at
WITHIN_GRAPH = 10  # times the neighbours of a photo: for more than that, the index is searched


def around(atlas: Atlas, matches: Signals, examples: Sequence[Example], size: int) -> Ints:
    """Some `size` photos by each route, with repeats. `matches` begins with the examples."""
    profiles, reach = matches.profiles, max(2 * size // max(matches.profiles.names.nnz, 1), 2)
    by_names = [atlas.sharing(profiles, reach, only)[1] for only in (None, atlas.state["leaders"])]
    return np.concatenate([_by_looks(atlas, matches, examples, size), _by_outings(atlas, matches, size), *by_names])


def _by_looks(atlas: Atlas, matches: Signals, examples: Sequence[Example], size: int) -> Ints:
    """The most alike of the matches' neighbours and of theirs."""
    near, photos = atlas.clues.neighbours.photos, matches.profiles.photos[matches.profiles.photos >= 0]
    searched = [example.vector for example in examples if example.vector is not None]
    if size > WITHIN_GRAPH * near.shape[1] or len(near) <= size:
        searched.append(atlas.clues.index.vectors[photos].sum(axis=0))
    first = np.r_[near[photos].ravel(), atlas.alike(np.array(searched), size) if searched else []].astype(int)
    first = first[first >= 0]
    found = np.setdiff1d(np.r_[first, near[first[:: len(first) // STEPPING_STONES + 1]].ravel()], -1)
    return found[best(unpack(atlas.state["looks"][found]) @ matches.vectors["looks"].sum(axis=0), size)]


def _by_outings(atlas: Atlas, matches: Signals, size: int) -> Ints:
    """The photos of the matches' own outings, and of the best linked within two steps."""
    state, photos = atlas.state, matches.profiles.photos
    stand_ins = [atlas.akin(matches.profiles, row) for row in np.flatnonzero(photos < 0).tolist()]
    outings = own = np.unique(state["outings"][np.concatenate([photos[photos >= 0], *stand_ins])])
    for _ in range(2):
        outings = np.union1d(outings, state["graph"][outings].indices)
        outings = outings[best(unpack(state["context"][outings]) @ matches.vectors["context"].sum(axis=0), size // 3)]
    return np.r_[state["members"][own].indices, state["members"][outings].indices[: 2 * size]]
