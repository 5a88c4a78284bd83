"""Stages that relate photos by their looks."""

import logging
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pyarrow.compute as pc
from threadpoolctl import threadpool_limits

from tagscout.core.arrays import Floats, Ints, Sparse, blocks
from tagscout.core.cells import Cells
from tagscout.core.errors import UserError
from tagscout.core.index import Index, Indexed, Neighbours
from tagscout.core.protocols.looks import Clusterer, Kernel, Looks
from tagscout.library.snapshot import folder_of
from tagscout.tasks.ingest import Ingested
from tagscout.tasks.run import Run
from tagscout.tasks.stage import stage

MOST_NEIGHBOURS = 1 << 30  # over all photos; each takes 8 bytes
log = logging.getLogger(__name__)


@stage
def index(
    run: Run, features: dict[str, Any], k: int, approximate_from: int, recall: float, _ingested: Ingested
) -> Indexed:
    """Sort a large collection into cells, for approximate search."""
    vectors, present = features["vectors"], features["present"]
    if (k := min(k, len(present))) > (most := MOST_NEIGHBOURS // len(present)):
        raise UserError(f"Lower neighbours.k and kernel.k: for {len(present):,} photos the limit is {most:,}.")
    exact = present.sum() < max(approximate_from, 1)
    checksums = np.concatenate([_checksums(part) for part in blocks(vectors, 256)])
    indexed = Indexed(None, checksums, k, None if exact else recall)
    if exact:
        return indexed
    with threadpool_limits(1):  # the workers already fill the cores
        before, now = _earlier(run, indexed, _ingested)
        cells = before and before.cells and before.cells.updated(vectors, present, now, run.spread)
        cells = cells or Cells.fit(vectors, present, k, recall, run.spread)
    if cells.recall < recall - 0.01:
        log.warning(
            "These vectors form few clusters, so only about %.0f%% of the nearest neighbours will be found. "
            "For all of them, slowly: neighbours.approximate_from=%d",
            *(100 * cells.recall, 10 * len(present)),
        )
    return replace(indexed, cells=cells)


@stage
def neighbours(run: Run, features: dict[str, Any], indexed: Indexed, _ingested: Ingested) -> Neighbours:
    """Find each photo's nearest others, starting from those of the last run."""
    before, now = _earlier(run, indexed, _ingested)
    lists = run.previous("neighbours", Neighbours) if before else None
    with threadpool_limits(1):
        return Index.of(features, indexed.cells).neighbours(indexed.k, run.spread, lists and (lists, now))


@stage
def photo_graph(
    run: Run, kernel: Kernel, features: dict[str, Any], neighbours: Neighbours, pictures: str, _ingested: Ingested
) -> Sparse:
    """Weigh how alike near photos look."""

    def files() -> list[str | None]:
        folder = folder_of(run.source)
        return [file and str(folder / file) for file in _ingested.photos["file"].to_pylist()]

    with threadpool_limits(1):
        return kernel.graph(Looks(Index.of(features), neighbours, files, run.spread))


@stage
def clusters(run: Run, clusterer: Clusterer, features: dict[str, Any], graph: Sparse) -> Ints:
    """Group the photos that look alike."""
    return clusterer.cluster(Index.of(features), graph)


def _checksums(vectors: Floats) -> Ints:
    """Each row's bits, weighted at random and summed modulo 2⁶⁴; 0 for a photo without features."""
    return vectors.view(np.uint32) @ _weights(vectors.shape[1])


@cache
def _weights(width: int) -> Ints:
    return np.random.default_rng(0).integers(2**64, size=width, dtype=np.uint64)


def _earlier(run: Run, indexed: Indexed, ingested: Ingested) -> tuple[Indexed | None, Ints]:
    """The last run's index if it was made the same way, and each of its photos' number now, or -1.

    A photo stays if its id and its vector do. Ids fix the numbering, so those that stay keep their order and ties.
    """
    photos, before = run.previous("ingest", Ingested), run.previous("index", Indexed)
    if not photos or not before or (before.k, before.recall) != (indexed.k, indexed.recall):
        return None, np.empty(0, np.int32)
    now = pc.index_in(photos.photos["id"], ingested.photos["id"]).fill_null(-1).to_numpy()
    return before, np.where((before.checksums == indexed.checksums[now]) & (before.checksums != 0), now, -1)
