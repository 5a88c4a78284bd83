"""Outings, the runs of photos that one owner took together, and the graph of those that have most in common.

One owner's burst of bulk-tagged photos is one voice. An outing pools its photos' names and positions, so a photo
with neither is still reached through its fellows, and through outings that resemble theirs.
"""

import numpy as np
from scipy.sparse import csr_array, diags_array, vstack

from tagscout.core.arrays import Floats, Ints, Sparse, rows_of, unit, with_data
from tagscout.core.graphs import kept, normalised, strongest
from tagscout.plugins.probability.diffusion import pack, unpack
from tagscout.plugins.probability.overlaps import HOUR, compact

GAP, LARGEST = 4 * HOUR, 60  # a longer pause ends an outing, and a larger one is cut
EDGES = 20  # of an outing
NEAR_KM, NEAR_WEIGHT = 0.1, 0.4  # the distance at which a link is half its greatest weight, and that weight
SAME_OWNER, LOOKS_GAIN = 0.3, 2.0  # a link's factors: for one owner's outings, and e^(LOOKS_GAIN · likeness)
PAIRS, PAIRS_AT_ONCE, MOST_PARTNERS = 1 << 28, 1 << 22, 256  # limits on comparing by names
FEW_NAMES = 30.0  # the squared rarity of one rare name
TYPICAL = 0.15  # how much a photo's looks may add to its ties to other outings, or take from them
ROWS, COLUMNS = 1024, 64  # of the looks, unpacked at once


def outings_of(owners: Ints, taken_at: Floats) -> Ints:
    """Each photo's outing, from 0. An undated photo is one by itself."""
    order = np.lexsort((taken_at, owners))
    begins = np.r_[True, (np.diff(owners[order]) != 0) | ~(np.diff(taken_at[order]) < GAP)]
    run, starts = np.cumsum(begins) - 1, np.flatnonzero(begins)
    sizes = np.bincount(run)[run]
    part = (np.arange(len(order)) - starts[run]) * -(-sizes // LARGEST) // sizes
    outings = np.empty(len(order), np.int32)
    outings[order] = np.cumsum(begins | (np.diff(part, prepend=0) != 0)) - 1
    return outings


def grouping(groups: Ints) -> Sparse:
    """Groups × members."""
    return csr_array((np.ones(len(groups), np.float32), (groups, np.arange(len(groups)))))


def damped(names: Sparse, few: float) -> Sparse:
    """Rows of length under 1: near 1 with many rare names, near 0 with a few common ones."""
    lengths = np.sqrt(np.bincount(rows_of(names), names.data**2, names.shape[0]) + few).astype(np.float32)
    return with_data(names, names.data / lengths[rows_of(names)])


def outing_graph(members: Sparse, names: Sparse, rarity: Floats, points: Floats, owners: Ints, looks: Ints) -> Sparse:
    """Each outing's strongest links: (cosine of names)² + nearness, more for like looks, less for one owner's own."""
    means = _averaging(members)
    pooled = means @ names
    pooled = with_data(pooled, np.sqrt(pooled.data) * rarity[pooled.indices])
    shared = np.bincount(pooled.indices, minlength=len(rarity))[pooled.indices] > 1
    links = _by_names(damped(kept(pooled, shared & (pooled.data > 0)), FEW_NAMES)) + _by_distance(members, points)
    rows, owner = rows_of(links), owners[members.indices[members.indptr[:-1]]]
    weights = links.data * np.where(owner[rows] == owner[links.indices], np.float32(SAME_OWNER), 1)
    if looks.shape[1] and links.nnz:
        mean_looks = _mean_looks(means, looks)
        for at in (slice(start, start + ROWS) for start in range(0, links.nnz, ROWS)):
            alike = np.vecdot(unpack(mean_looks[rows[at]]), unpack(mean_looks[links.indices[at]]))
            weights[at] *= np.exp(LOOKS_GAIN * alike)
    graph = _strongest(kept(with_data(links, weights), rows != links.indices), EDGES)
    return graph + graph.T


def typicality(graph: Sparse, members: Sparse, outings: Ints, looks: Ints) -> Floats:
    """From 1 − 2·TYPICAL to 1: how much each photo looks like the outings within two steps of its own."""
    step, means = normalised(graph), _averaging(members)
    agreement, squares = np.zeros(len(outings), np.float32), np.full(members.shape[0], 1e-9, np.float32)
    for start in range(0, looks.shape[1] if graph.nnz else 0, COLUMNS):  # a part at a time, to save memory
        own = unpack(looks[:, start : start + COLUMNS])
        others = step @ (means @ own)
        others += step @ others
        agreement += np.vecdot(own, others[outings])
        squares += np.vecdot(others, others)
    agreement /= np.sqrt(squares)[outings]
    if not agreement.any():
        return np.ones(len(outings), np.float32)
    return 1 - TYPICAL + TYPICAL * np.tanh((agreement - agreement.mean()) / (2 * agreement.std() + 1e-9))


def _averaging(members: Sparse) -> Sparse:
    return csr_array(diags_array(1 / members.sum(axis=1)) @ members)


def _mean_looks(means: Sparse, looks: Ints) -> Ints:
    parts = (means[at : at + ROWS] for at in range(0, means.shape[0], ROWS))
    return np.vstack([pack(unit(part @ unpack(looks[used]))) for used, part in map(compact, parts)])


def _by_names(names: Sparse) -> Sparse:
    """Squared cosines. A common name's holders are dealt into hands, and only meet within their hand."""
    if not names.nnz:
        return csr_array((names.shape[0],) * 2, dtype=np.float32)
    partners = int(np.clip(PAIRS // names.nnz, 8, MOST_PARTNERS))
    hands = -(-np.bincount(names.indices) // partners)
    hand = (np.cumsum(hands) - hands)[names.indices] + np.random.default_rng(0).integers(hands[names.indices])
    dealt = csr_array((names.data, hand, names.indptr))
    others, step = dealt.T.tocsr(), max(1, PAIRS_AT_ONCE * names.shape[0] // (partners * names.nnz))
    blocks = [_strongest(dealt[at : at + step] @ others, 2 * EDGES) for at in range(0, names.shape[0], step)]
    return vstack(blocks, format="csr").power(2)


def _by_distance(members: Sparse, points: Floats) -> Sparse:
    from scipy.spatial import KDTree

    count = members @ np.isfinite(points[:, 0])
    placed, shape = np.flatnonzero(count), (members.shape[0],) * 2
    if len(placed) < 2:
        return csr_array(shape, dtype=np.float32)
    centres = (members @ np.nan_to_num(points))[placed] / count[placed, None]
    centres += np.random.default_rng(0).normal(0, 0.002, centres.shape)  # the tree cannot part equal points
    km, near = KDTree(centres).query(centres, min(EDGES + 1, len(placed)))
    weights = (NEAR_WEIGHT / (1 + km / NEAR_KM)).astype(np.float32)
    return csr_array((weights.ravel(), (np.repeat(placed, near.shape[1]), placed[near.ravel()])), shape=shape)


def _strongest(links: Sparse, k: int) -> Sparse:
    """About k entries a row: ties, which equal tags make in thousands, are broken at random."""
    jitter = 1 + 0.01 * np.random.default_rng(0).random(links.nnz, np.float32)
    return strongest(with_data(links, links.data * jitter), k)
