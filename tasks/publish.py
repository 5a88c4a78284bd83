"""The last steps of a run. They are never cached: they decide what readers see, and what stays on disk."""

from dataclasses import asdict
from typing import Any

import numpy as np
from prefect import get_run_logger, task
from prefect.cache_policies import NO_CACHE

from tagscout.conf.compose import Config
from tagscout.library.snapshot import Snapshot
from tagscout.store import outputs, pruning, runs
from tagscout.store.outputs import Key
from tagscout.tasks.changes import census, moved_tags, photo_changes
from tagscout.tasks.run import Run


@task(task_run_name="publish", cache_policy=NO_CACHE, persist_result=False)
def publish(run: Run, config: Config, keys: dict[str, Key], vectors: str | None) -> dict[str, Any]:
    """Show this run's results to readers, all at once."""
    snapshot = Snapshot(run.store, run.source, config, keys)
    # Without photos, no stage but the first has run.
    ranked = (snapshot.collection, snapshot.output("ranking")["scores"]) if len(snapshot.photos) else None
    report = _report(run, snapshot) | (_findings(snapshot) if ranked else {}) | _changes(run, snapshot)
    publication = runs.Publication(str(run.source), asdict(config), dict(keys), report | {"vectors": vectors})
    return runs.publish(run.store, publication, snapshot.photos, ranked)


@task(task_run_name="prune", cache_policy=NO_CACHE, persist_result=False)
def prune(run: Run, keep: int) -> None:
    """Delete the cached outputs that nothing needs any more."""
    run.tokens.save()
    get_run_logger().info("Freed %.1f MB.", pruning.prune(run.store, keep) / 1e6)


def _changes(run: Run, snapshot: Snapshot) -> dict[str, Any]:
    before, keys = None, run.last.outputs if run.last else {}
    if all(stage in keys and outputs.exists(run.store, keys[stage]) for stage in ("ingest", "collection", "ranking")):
        before = Snapshot(run.store, run.source, snapshot.config, keys)
    photos = snapshot.photos
    earlier = before.photos if before else photos[:0]
    if before and keys["ingest"] == snapshot.keys["ingest"]:
        earlier = photos = photos[:0]  # nothing to compare
    same = not len(snapshot.photos) or (before and keys["ranking"] == snapshot.keys["ranking"])
    return {"changes": photo_changes(earlier, photos), "moved_tags": [] if same else moved_tags(before, snapshot)}


def _report(run: Run, snapshot: Snapshot) -> dict[str, Any]:
    return census(snapshot.photos) | {
        "skipped": snapshot.output("ingest")["skipped"],
        "computed": {stage: run.computed[key] for stage, key in snapshot.keys.items() if key in run.computed},
        "cached": [stage for stage, key in snapshot.keys.items() if key not in run.computed],
    }


def _findings(snapshot: Snapshot) -> dict[str, Any]:
    tags, features = snapshot.collection.tags, snapshot.output("features")
    return {
        "tagged": int(np.count_nonzero(np.diff(tags.indptr))),
        "tags": tags.shape[1],
        "pairs": tags.nnz,
        "with_features": int(features["present"].sum()),
        "device": features.get("device"),
        "skipped": [*snapshot.output("ingest")["skipped"], *features["skipped"]],
        "ranker": snapshot.output("ranking")["report"],
    }
