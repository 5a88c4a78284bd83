"""Codes: rows no longer than 1, in a byte a number. Only a few at a time are ever unpacked."""

from collections.abc import Callable

import numpy as np

from tagscout.core.arrays import Floats, Ints, Sparse, unit
from tagscout.core.graphs import normalised
from tagscout.plugins.probability.overlaps import compact

PART = 32  # numbers of a graph's code that are made at once, to save memory
STEPS, DECAY = 12, 0.95
LOOSE = 0.5  # a node whose edges add up to this gets a code of length √½
ROWS = 1024  # unpacked at once, so that they stay in the processor's cache


def pack(rows: Floats) -> Ints:
    return np.rint(rows * 127).astype(np.int8)


def unpack(codes: Ints) -> Floats:
    return codes * np.float32(1 / 128)  # a little short, so that rounding never makes a row longer than 1


def stacked(count: int, work: Callable[[slice], np.ndarray], step: int = ROWS) -> np.ndarray:
    """The `count` rows that `work` gives, `step` at a time. `np.vstack` would hold them all twice."""
    sort = work(slice(0))
    rows = np.empty((count, *sort.shape[1:]), sort.dtype)
    for start in range(0, count, step):
        rows[start : start + step] = work(slice(start, start + step))
    return rows


def products(ours: Ints, rows: Ints, theirs: Ints, columns: Ints) -> Floats:
    """From each of `ours[rows]` to `theirs[columns]`, where `columns` has a row for each."""

    def work(at: slice) -> Floats:
        return np.matvec(theirs[columns[at]].astype(np.float32), unpack(ours[rows[at]]) / 128)

    return stacked(len(rows), work, ROWS // columns.shape[1] + 1)


def pooled(weights: Sparse, codes: Ints) -> Ints:
    """The direction of each row of `weights` · `codes`."""

    def work(at: slice) -> Ints:
        used, part = compact(weights[at])
        return pack(unit(part @ codes[used].astype(np.float32)))

    return stacked(weights.shape[0], work)


def diffuse(graph: Sparse, parts: int) -> Ints:
    """Codes whose products say how well two nodes of a graph are connected, by any path.

    They are rows of Σₜ (DECAY · D^-½ S D^-½)ᵗ R, for a random R of ±1: a sketch of the random-walk kernel.
    Each product is off by about (parts × PART)^-½. A loosely attached node gets a shorter code, since its few edges
    may be wrong. Cost: O(edges × parts × PART × STEPS).
    """
    if not graph.nnz:
        return np.zeros((graph.shape[0], 0), np.int8)
    step, degrees, rng = normalised(graph), graph.sum(axis=1), np.random.default_rng(0)
    step.data *= DECAY
    settled = np.sqrt(degrees / degrees.sum()).astype(np.float32)  # where every walk ends up says nothing
    lengths = np.sqrt(degrees / (degrees + LOOSE) / parts).astype(np.float32)[:, None]

    def part() -> Ints:
        noise = 2 * rng.integers(2, size=(graph.shape[0], PART), dtype=np.int8) - 1
        walks = step @ noise
        for _ in range(STEPS - 1):
            walks += noise
            walks = step @ walks
        drift = settled @ walks
        return stacked(len(walks), lambda at: pack(unit(walks[at] - np.outer(settled[at], drift)) * lengths[at]))

    return np.hstack([part() for _ in range(parts)])
