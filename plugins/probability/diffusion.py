"""Short codes whose products say how well two nodes of a graph are connected, by any path."""

import numpy as np

from tagscout.core.arrays import Floats, Ints, Sparse, unit
from tagscout.core.graphs import normalised

WIDTH, STEPS, DECAY = 128, 8, 0.95
LOOSE = 0.3  # a node with this share of the median degree gets a code of length √½


def diffuse(graph: Sparse) -> Ints:
    """Packed rows of Σₜ (DECAY · D^-½ S D^-½)ᵗ R, for a random R: a sketch of the random-walk kernel.

    A loosely attached node gets a shorter code, since its few edges may be wrong. Cost: O(edges × WIDTH × STEPS).
    """
    if not graph.nnz:
        return np.zeros((graph.shape[0], 0), np.int8)
    step = normalised(graph) * np.float32(DECAY)
    noise = np.random.default_rng(0).standard_normal((graph.shape[0], WIDTH), np.float32)
    codes = step @ noise
    for _ in range(STEPS - 1):
        codes += noise
        codes = step @ codes
    degrees = graph.sum(axis=1)
    return pack(unit(codes) * np.sqrt(degrees / (degrees + LOOSE * np.median(degrees[degrees > 0])))[:, None])


def pack(codes: Floats) -> Ints:
    """Rows no longer than 1, in a byte a number."""
    return np.rint(codes * 127).astype(np.int8)


def unpack(codes: Ints) -> Floats:
    return codes * np.float32(1 / 127)
