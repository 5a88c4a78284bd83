"""What the rival rankers share: a photo's neighbours, and a random walk over its tags."""

from collections.abc import Iterator

import numpy as np

from tagscout.core.arrays import Floats, Ints, Sparse
from tagscout.core.errors import UserError, check_positive
from tagscout.core.index import Neighbours
from tagscout.core.protocols.tags import Problem

PAIRS_AT_ONCE = 1 << 14


def nearest(problem: Problem, k: int) -> Neighbours:
    """Each photo's k nearest others: those that the run already has, where they are enough."""
    k, known = min(k, len(problem.collection) - 1), problem.neighbours
    if k > known.photos.shape[1]:
        return problem.index.neighbours(k)
    return Neighbours(known.photos[:, :k], known.similarities[:, :k])


def check_walk(bandwidth: float, damping: float) -> None:
    check_positive("ranker.bandwidth", bandwidth)
    if not 0 <= damping < 1:
        raise UserError(f"ranker.damping is {damping}. Give a number from 0 and under 1.")


def by_tag_count(tags: Sparse) -> Iterator[tuple[Ints, Ints]]:
    """Batches of b photos with t tags each, and their b × t pairs, so that their small problems solve at once."""
    counts = np.diff(tags.indptr)
    for count in np.unique(counts[counts > 0]):
        photos = np.flatnonzero(counts == count)
        for batch in np.array_split(photos, min(len(photos), 1 + len(photos) * count // PAIRS_AT_ONCE)):
            yield batch, tags.indptr[batch][:, None] + np.arange(count)


def walk(links: Floats, start: Floats, damping: float) -> Floats:
    """Where r = α Pᵀ r + (1 − α) `start` settles, with P the b × t × t `links` scaled to rows that sum to 1."""
    identity = np.eye(links.shape[-1])
    sums = links.sum(axis=2, keepdims=True)
    steps = np.where(sums > 0, links / np.where(sums > 0, sums, 1), identity)
    return np.linalg.solve(identity - damping * steps.swapaxes(1, 2), (1 - damping) * start[..., None])[..., 0]


def scaled(scores: Floats) -> Floats:
    """In 0..1, with the order kept."""
    return np.maximum(scores / (scores.max(initial=0) or 1), 0).astype(np.float32)
