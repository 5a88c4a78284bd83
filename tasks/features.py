"""The stage that gives each photo a vector."""

from typing import Any

import numpy as np

from tagscout.conf.compose import Plugin
from tagscout.core.arrays import unit
from tagscout.tasks.ingest import Ingested
from tagscout.tasks.run import Run
from tagscout.tasks.stage import stage


@stage
def features(run: Run, extractor: Plugin, pictures: str, _ingested: Ingested) -> dict[str, Any]:
    """Embed the pictures that were not embedded before."""
    count = len(_ingested.photos)
    return {"vectors": np.zeros((count, 0), np.float32), "present": np.zeros(count, bool), "skipped": []}


@stage
def given_features(run: Run, path: str, stamp: list[int], ingested: Ingested) -> dict[str, Any]:
    """Take the vectors that the user brought."""
    vectors = unit(np.load(path)[ingested.source_rows])
    return {"vectors": vectors, "present": vectors.any(axis=1), "skipped": []}
