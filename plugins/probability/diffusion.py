"""Short codes whose products say how well two nodes of a graph are connected, by any path."""

import numpy as np

from tagscout.core.arrays import Floats, Ints, Sparse
from tagscout.core.graphs import normalised

WIDTH, STEPS, DECAY = 128, 12, 0.95
LOOSE = 0.5  # a node whose edges add up to this gets a code of length √½


def diffuse(graph: Sparse) -> Ints:
    """Packed rows of Σₜ (DECAY · D^-½ S D^-½)ᵗ R, for a random R of ±1: a sketch of the random-walk kernel.

    A loosely attached node gets a shorter code, since its few edges may be wrong. Cost: O(edges × WIDTH × STEPS).
    """
    if not graph.nnz:
        return np.zeros((graph.shape[0], 0), np.int8)
    step = normalised(graph) * np.float32(DECAY)
    noise = 2 * np.random.default_rng(0).integers(2, size=(graph.shape[0], WIDTH), dtype=np.int8) - 1
    codes = step @ noise
    for _ in range(STEPS - 1):
        codes += noise
        codes = step @ codes
    degrees = graph.sum(axis=1)
    settled = np.sqrt(degrees / degrees.sum()).astype(np.float32)  # where every walk ends up says nothing
    codes -= np.outer(settled, settled @ codes)
    firmness = degrees / (degrees + LOOSE)
    codes *= np.sqrt(firmness / (np.vecdot(codes, codes) + 1e-20))[:, None]
    return pack(codes)


def pack(codes: Floats) -> Ints:
    """Rows no longer than 1, in a byte a number."""
    scaled = codes * 127
    return np.rint(scaled, out=scaled).astype(np.int8)


def unpack(codes: Ints) -> Floats:
    return codes * np.float32(1 / 128)  # a little short, so that rounding never makes a row longer than 1
