"""The last step of a run. It is never cached: it decides what readers see."""

from dataclasses import asdict
from typing import Any

import numpy as np
from prefect import task
from prefect.cache_policies import NO_CACHE

from tagscout.conf.compose import Config
from tagscout.core.arrays import ones
from tagscout.library.snapshot import Snapshot
from tagscout.store import runs
from tagscout.store.outputs import Key
from tagscout.tasks.run import Run


@task(cache_policy=NO_CACHE, persist_result=False)
def publish(run: Run, config: Config, keys: dict[str, Key]) -> dict[str, Any]:
    """Show this run's results to readers, all at once."""
    snapshot = Snapshot(run.store, run.source, config, keys)
    report = _report(run, snapshot)
    publication = runs.Publication(str(run.source), asdict(config), dict(keys), report)
    scores = snapshot.output("ranking")["scores"] if "ranking" in keys else ones(snapshot.collection.tags).data
    runs.publish(run.store, publication, snapshot.photos, snapshot.collection, scores)
    return report


def _report(run: Run, snapshot: Snapshot) -> dict[str, Any]:
    tags, features = snapshot.collection.tags, snapshot.output("features")
    return {
        "photos": tags.shape[0],
        "tagged": int(np.count_nonzero(np.diff(tags.indptr))),
        "tags": tags.shape[1],
        "pairs": tags.nnz,
        "with_features": int(features["present"].sum()),
        "device": features.get("device"),
        "skipped": [*snapshot.output("ingest")["skipped"], *features["skipped"]],
        "ranker": snapshot.output("ranking")["report"] if "ranking" in snapshot.keys else {},
        "computed": {stage: run.computed[key] for stage, key in snapshot.keys.items() if key in run.computed},
        "cached": [stage for stage, key in snapshot.keys.items() if key not in run.computed],
    }
