"""The stage that prepares hunts."""

from typing import Any

from tagscout.core.collection import Collection
from tagscout.core.index import Index, Indexed, Neighbours
from tagscout.core.protocols.hunts import Clues, Probability
from tagscout.tasks.run import Run
from tagscout.tasks.stage import stage


@stage
def probability(
    run: Run,
    method: Probability,
    collection: Collection,
    features: dict[str, Any],
    index: Indexed,
    neighbours: Neighbours,
) -> dict[str, Any]:
    """Train f on the collection alone, and index what its photos have in common."""
    return dict(method.train(Clues(collection, Index.of(features, index.cells), neighbours)))
