"""Outings, the runs of photos that one owner took together, and the graph of those that have most in common.

One owner's burst of bulk-tagged photos is one voice. An outing pools its photos' names and positions, so a photo
with neither is still reached through its fellows, and through outings that resemble theirs.
"""

import numpy as np
from scipy.sparse import csr_array, vstack

from tagscout.core.arrays import Floats, Ints, Sparse, batches, rows_of, with_data
from tagscout.core.graphs import kept, product, strongest
from tagscout.plugins.probability.codes import pooled, products
from tagscout.plugins.probability.overlaps import HOUR

GAP, LARGEST = 4 * HOUR, 60  # a longer pause ends an outing, and a larger one is cut
EDGES = 20  # of an outing
NEAR_KM, NEAR_WEIGHT = 0.1, 0.4  # the distance at which a link is half its greatest weight, and that weight
SAME_OWNER, LOOKS_GAIN = 0.3, 2.0  # a link's factors: for one owner's outings, and e^(LOOKS_GAIN · likeness)
PAIRS, PAIRS_AT_ONCE, MOST_PARTNERS = 1 << 28, 1 << 20, 256  # limits on comparing by names
FAINT = 0.1  # a smaller cosine of names makes no link
FEW_NAMES = 30.0  # the squared rarity of one rare name
TYPICAL = 0.15  # how much a photo's looks may add to its ties to other outings, or take from them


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
    return csr_array((np.ones(len(groups), np.float32), (groups, np.arange(len(groups), dtype=np.int32))))


def damped(names: Sparse, few: float) -> Sparse:
    """Rows of length under 1: near 1 with many rare names, near 0 with a few common ones."""
    lengths = np.sqrt(np.bincount(rows_of(names), names.data**2, names.shape[0]) + few).astype(np.float32)
    return with_data(names, names.data / lengths[rows_of(names)])


def outing_graph(members: Sparse, names: Sparse, rarity: Floats, points: Floats, owners: Ints, looks: Ints) -> Sparse:
    """Each outing's strongest links: (cosine of names)² + nearness, more for like looks, less for one owner's own.

    `looks` has a code for each outing; `names`, `points` and `owners` are the photos'.
    """
    named = _pooled_names(members, names, rarity)
    partners = int(np.clip(PAIRS // max(named.nnz, 1), 8, MOST_PARTNERS))
    named, near = _dealt(named, partners), _by_distance(members, points)
    holders, owner = named.T.tocsr(), owners[members.indices[members.indptr[:-1]]]

    def links_from(part: slice) -> Sparse:
        cosines = product(named[part], holders)
        links = _strongest(kept(cosines, cosines.data > FAINT), 2 * EDGES).power(2) + near[part]
        rows, columns = part.start + rows_of(links), links.indices
        links.data *= np.exp(LOOKS_GAIN * products(looks, rows, looks, columns[:, None])[:, 0])
        links.data[owner[rows] == owner[columns]] *= SAME_OWNER
        return _strongest(kept(links, rows != columns), EDGES)

    parts = batches(partners * np.diff(named.indptr) + EDGES, PAIRS_AT_ONCE)
    graph = vstack([links_from(part) for part in parts], format="csr")
    return graph + graph.T


def typicality(graph: Sparse, outing_looks: Ints, outings: Ints, looks: Ints) -> Floats:
    """From 1 − 2·TYPICAL to 1: how much each photo looks like the outings that its own is linked to."""
    agreement = products(looks, np.arange(len(looks)), pooled(graph, outing_looks), outings[:, None])[:, 0]
    if not agreement.any():
        return np.ones(len(outings), np.float32)
    return 1 - TYPICAL + TYPICAL * np.tanh((agreement - agreement.mean()) / (2 * agreement.std() + 1e-9))


def _pooled_names(members: Sparse, names: Sparse, rarity: Floats) -> Sparse:
    """Each name that several outings have, by its rarity and the root of the share of photos that have it."""
    counts = members @ names
    weights = np.sqrt(counts.data / members.sum(axis=1)[rows_of(counts)]) * rarity[counts.indices]
    shared = np.bincount(counts.indices, minlength=len(rarity))[counts.indices] > 1
    return damped(kept(with_data(counts, weights), shared & (weights > 0)), FEW_NAMES)


def _dealt(names: Sparse, partners: int) -> Sparse:
    """A common name's holders are dealt into hands of about `partners`, and only meet within their hand."""
    hands = -(-np.bincount(names.indices) // partners)
    hand = (np.cumsum(hands) - hands)[names.indices] + np.random.default_rng(0).integers(hands[names.indices])
    return csr_array((names.data, hand.astype(np.int32), names.indptr), shape=(names.shape[0], hands.sum()))


def _by_distance(members: Sparse, points: Floats) -> Sparse:
    from scipy.spatial import KDTree

    count = members @ np.isfinite(points[:, 0])
    placed, shape = np.flatnonzero(count).astype(np.int32), (members.shape[0],) * 2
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
