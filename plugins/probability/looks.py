"""A measure of looks that fits the collection: what differs between near neighbours counts for little."""

import numpy as np
from scipy.sparse import csr_array

from tagscout.core.arrays import Floats, Ints, Sparse, State, sample, unit
from tagscout.core.index import Index, Neighbours
from tagscout.plugins.probability.codes import diffuse, pack, products, stacked

AXES = 256  # principal axes kept
SAMPLE = 2000  # photos from which the measure is learned
NEAR, ROUNDS = 10, 2  # neighbours a photo, and times that they are chosen
SHRINKAGE, NOISE = 0.4, 0.5  # as shares of the mean variance between neighbours, and of the median axis's
PARTS = 4  # of a photo's code in the graph
EDGES, SHARPNESS = 10, 3  # a photo's edges in the graph, and the power of their cosines


def learn_looks(index: Index, neighbours: Neighbours) -> State:
    """Whiten by the differences between neighbours, who mostly show one thing in another pose, light or setting.

    With C the covariance of those differences, the r-th neighbour's counting 1 / r, the lens is
    (C + SHRINKAGE · tr C / d)^-½ on the leading principal axes; the neighbours are then chosen again through it.
    Whitening would raise mere noise, so an axis of variance λ is first scaled by λ / (λ + NOISE · the median λ).
    Cost: O(n × (d + neighbours) × AXES).
    """
    vectors, seen = index.vectors, sample(np.flatnonzero(index.present), SAMPLE)
    centre, lens = np.zeros(vectors.shape[1], np.float32), np.eye(vectors.shape[1], dtype=np.float32)
    if len(seen) > 4 * NEAR:
        centre, lens = _lens(vectors, seen, neighbours.photos[seen])
    state = {"centre": centre, "lens": lens}
    looks = stacked(len(vectors), lambda at: pack(through(state, vectors[at])))
    return state | {"looks": looks, "alike": diffuse(_graph(looks, index, neighbours), PARTS)[index.turns]}


def through(state: State, vectors: Floats) -> Floats:
    """Unit vectors as the lens shows them."""
    return unit((vectors - state["centre"]) @ state["lens"]) * vectors.any(axis=1, keepdims=True)


def _lens(vectors: Floats, photos: Ints, near: Ints) -> tuple[Floats, Floats]:
    centre = vectors[photos].mean(axis=0)
    spreads, axes = np.linalg.eigh(np.cov(vectors[photos].T, dtype=np.float32).reshape(len(centre), -1))
    spreads, axes = spreads[-AXES:, None].clip(1e-9), axes[:, -AXES:]
    used, rows = np.unique(np.c_[photos, np.where(near < 0, photos[:, None], near)], return_inverse=True)
    points = stacked(len(used), lambda at: (vectors[used[at]] - centre) @ axes)

    def improved(lens: Floats) -> Floats:
        codes = stacked(len(points), lambda at: pack(unit(points[at] @ lens)))
        differences = points[rows[:, 0]] - points[_nearest(codes, rows[:, 0], rows[:, 1:], NEAR)[0].T]
        variances, directions = np.linalg.eigh(sum(part.T @ part / r for r, part in enumerate(differences, 1)))
        whitening = directions / np.sqrt(variances + SHRINKAGE * variances.mean() + 1e-6)
        return spreads / (spreads + NOISE * np.median(spreads)) * whitening

    lens = np.eye(len(spreads), dtype=np.float32)
    for _ in range(ROUNDS):
        lens = improved(lens)
    return centre, axes @ lens


def _nearest(codes: Ints, photos: Ints, near: Ints, count: int) -> tuple[Ints, Floats]:
    """The `count` of each photo's `near` ones that are most like it, and how like; 0 where it has too few."""
    likeness = products(codes, photos, codes, near).clip(0) * (near >= 0)
    order = np.argsort(-likeness)[:, :count]
    return np.take_along_axis(near, order, 1), np.take_along_axis(likeness, order, 1)


def _graph(looks: Ints, index: Index, neighbours: Neighbours) -> Sparse:
    """Each photo's `EDGES` nearest through the lens. Numbered along the tour, they lie near it in memory."""
    n, count = len(looks), min(EDGES, neighbours.photos.shape[1])
    others, likeness = np.empty((n, count), np.int32), np.empty((n, count), np.float32)
    for at in (slice(start, start + SAMPLE) for start in range(0, n, SAMPLE)):
        others[at], likeness[at] = _nearest(looks, index.tour[at], neighbours.photos[index.tour[at]], count)
    starts = count * np.arange(n + 1, dtype=np.int32)
    graph = csr_array((likeness.ravel() ** SHARPNESS, index.turns[others.ravel()], starts), shape=(n, n))
    return graph + graph.T
