"""Solving each cluster apart (Zhuang and Hoi, section 3.6)."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from tagscout.core.arrays import Floats, Ints, Sparse, with_data
from tagscout.core.protocols.running import Spread

Part: TypeAlias = tuple[Sparse, Sparse]  # T and Sˣ, for some photos


def by_cluster(
    solve: Callable[[Part], Floats], initial: Sparse, photo_graph: Sparse, clusters: Ints, spread: Spread
) -> Floats:
    """A weight for each entry of `initial`, tiled from what `solve` gives for each cluster."""
    order, pairs = np.argsort(clusters, kind="stable"), with_data(initial, np.arange(initial.nnz))
    groups = np.split(order, np.flatnonzero(np.diff(clusters[order])) + 1)
    parts = ((initial[photos], photo_graph[photos][:, photos]) for photos in groups)
    w = np.zeros(initial.nnz, np.float32)
    for photos, solved in zip(groups, spread(solve, parts), strict=True):
        w[pairs[photos].data] = solved
    return w
