"""Stages that relate photos by their looks."""

from typing import Any

from threadpoolctl import threadpool_limits

from tagscout.core.arrays import Ints, Sparse
from tagscout.core.index import Index, Neighbours
from tagscout.core.protocols.looks import Clusterer, Kernel, Looks
from tagscout.library.snapshot import folder_of
from tagscout.tasks.ingest import Ingested
from tagscout.tasks.run import Run
from tagscout.tasks.stage import stage


@stage
def neighbours(run: Run, features: dict[str, Any], k: int) -> Neighbours:
    """Find each photo's nearest others."""
    with threadpool_limits(1):  # the workers already fill the cores
        return Index.of(features).neighbours(min(k, len(features["present"])), run.spread)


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
