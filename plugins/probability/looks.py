"""A measure of looks that fits the collection: what differs between near neighbours counts for little."""

import numpy as np
from scipy.sparse import csr_array

from tagscout.core.arrays import Floats, Ints, Sparse, State, unit
from tagscout.core.index import Index, Neighbours
from tagscout.plugins.probability.diffusion import diffuse, pack, unpack

WIDTH = 256  # principal axes kept
SAMPLE = 2000  # photos from which the measure is learned
NEAR, ROUNDS, SHRINKAGE = 10, 3, 0.5  # neighbours a photo, and times that they are chosen
EDGES, SHARPNESS = 15, 3  # a photo's edges in the graph, and the power of their cosines
BLOCK = 512


def learn_looks(index: Index, neighbours: Neighbours) -> State:
    """Whiten by the differences between neighbours, who mostly show one thing in another pose, light or setting.

    With C the covariance of those differences, the lens is (C + SHRINKAGE · tr C / d)^-½ on the leading principal
    axes; the neighbours are then chosen again through it. Cost: O(n × (d + neighbours) × WIDTH).
    """
    n, seen = len(index.vectors), np.flatnonzero(index.present)
    sample = np.sort(np.random.default_rng(0).permutation(seen)[:SAMPLE])
    centre, lens = np.zeros(index.vectors.shape[1], np.float32), np.eye(index.vectors.shape[1], dtype=np.float32)
    if len(sample) > 4 * NEAR:
        centre, lens = _lens(index.vectors, sample, neighbours.photos[sample])
    state = {"centre": centre, "lens": lens}
    looks = np.vstack([pack(through(state, index.vectors[at : at + BLOCK])) for at in range(0, n, BLOCK)])
    # Numbered along the tour, a photo's neighbours lie near it in memory.
    near = np.r_[index.turns, np.int32(-1)][neighbours.photos[index.tour]]
    return state | {"looks": looks, "alike": diffuse(_graph(looks[index.tour], near))[index.turns]}


def through(state: State, vectors: Floats) -> Floats:
    """Unit vectors as the lens shows them."""
    return unit((vectors - state["centre"]) @ state["lens"]) * vectors.any(axis=1, keepdims=True)


def _lens(vectors: Floats, sample: Ints, near: Ints) -> tuple[Floats, Floats]:
    centre = vectors[sample].mean(axis=0)
    axes = np.linalg.eigh(np.cov(vectors[sample].T, dtype=np.float32).reshape(len(centre), -1))[1][:, -WIDTH:]
    used, rows = np.unique(np.c_[sample, np.where(near < 0, sample[:, None], near)], return_inverse=True)
    points = (vectors[used] - centre) @ axes
    whitening = np.eye(axes.shape[1], dtype=np.float32)
    for _ in range(ROUNDS):
        order = np.argsort(-_similarities(pack(unit(points @ whitening)), rows[:, 0], rows[:, 1:]))[:, :NEAR]
        differences = np.concatenate(points[rows[:, :1]] - points[np.take_along_axis(rows[:, 1:], order, 1)])
        variances, directions = np.linalg.eigh(differences.T @ differences / len(differences))
        whitening = directions / np.sqrt(variances + SHRINKAGE * variances.mean() + 1e-9)
    return centre, axes @ whitening


def _similarities(codes: Ints, rows: Ints, near: Ints) -> Floats:
    """From each of `rows` to those in its row of `near`."""
    blocks = (slice(at, at + BLOCK) for at in range(0, len(rows), BLOCK))
    return np.vstack([np.matvec(unpack(codes[near[at]]), unpack(codes[rows[at]])) for at in blocks])


def _graph(looks: Ints, near: Ints) -> Sparse:
    """Each photo's `EDGES` nearest through the lens, from among its neighbours."""
    n, similarities = len(near), _similarities(looks, np.arange(len(near)), near).clip(0) * (near >= 0)
    order = np.argsort(-similarities)[:, :EDGES]
    weights, others = (np.take_along_axis(part, order, 1) for part in (similarities, near))
    rows, columns = np.nonzero(weights)
    graph = csr_array((weights[rows, columns] ** SHARPNESS, (rows, others[rows, columns])), shape=(n, n))
    return graph + graph.T
