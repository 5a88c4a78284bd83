"""The `evaluate` flow: the same stages as a run, scored instead of published."""

import csv
import logging
from dataclasses import asdict, replace
from datetime import datetime
from functools import cache
from math import nan
from pathlib import Path
from typing import Any

from prefect import flow

from tagscout.conf.compose import Config, variants
from tagscout.core.errors import UserError
from tagscout.core.metrics import Scores
from tagscout.core.verdicts import Decisions
from tagscout.flows import artifacts, pipeline
from tagscout.flows.comparison import Variant, compare
from tagscout.flows.plots import plots
from tagscout.store import outputs
from tagscout.store.outputs import Key
from tagscout.store.store import Store
from tagscout.tasks import samples
from tagscout.tasks.labels import Labels
from tagscout.tasks.publish import prune
from tagscout.tasks.run import Run
from tagscout.tasks.score_hunts import score_hunts
from tagscout.tasks.score_tags import score_hidden_tags, score_tags

HUNT_PLUGINS = ("probability", "selector", "crowd", "aggregator")

log = logging.getLogger(__name__)


@flow(name="evaluate", flow_run_name=artifacts.run_name, persist_result=False)
def evaluate_flow(
    source: str,
    workspace: str,
    vectors: str | None = None,
    overrides: list[str] | None = None,
    truth: str | None = None,
    hunts: str | None = None,
    out: str | None = None,
) -> dict[str, Any]:
    """Score the ranked tags and simulated hunts of one config, or of several: `ranker=twtv,typed` compares both."""
    if hunts and not truth:
        raise UserError("--hunts needs --truth, which says what each hunt should find.")
    configs, results = variants(overrides or []), []
    with Run(Store(workspace), Path(source), configs[0][1].plugin("runner")) as run:
        labels_of = cache(lambda ingested, encoding: Labels.read(truth, hunts, _ids(run, ingested), encoding))
        for settings, config in configs:
            if settings:
                log.info("Scoring %s", " ".join(map("=".join, settings.items())))
            ingested, wanted = pipeline.read(run, config), config["evaluation"]
            labels = labels_of(ingested, wanted["encoding"])
            features = pipeline.embed(run, config, ingested, vectors)
            if wanted["photos"] is not None:
                ingested = samples.sample_photos(run, ingested=ingested, count=wanted["photos"], seed=wanted["seed"])
                features = samples.sample_features(run, features=features, count=wanted["photos"], seed=wanted["seed"])
                labels = labels.within(_ids(run, ingested))
            keys = pipeline.analyse(run, config, ingested, features, Decisions())
            scores = _tag_scores(run, config, keys, labels) | _hunt_scores(run, config, keys, labels)
            results.append(Variant(settings, scores))
        prune(run, configs[0][1]["prune"]["keep"])
        folder = Path(out) if out else run.store.root / "evaluations" / f"{datetime.now():%Y-%m-%d-%H%M%S}"
    return {"rows": _report(results, folder), "folder": str(folder)}


def _tag_scores(run: Run, config: Config, keys: dict[str, Key], labels: Labels) -> dict[str, Scores]:
    """Against the labels that are also tags; failing those, on tags hidden from a second analysis."""
    if not outputs.load(run.store, keys["collection"])["tags"].nnz:
        return {}
    # Without what only hunts use, so that a sweep of hunts scores the tags once.
    values = {name: part for name, part in config.values.items() if name not in (*HUNT_PLUGINS, "hunts")}
    for_tags = asdict(Config(values, {}, [], config.folders))
    scores = outputs.load(run.store, score_tags(run, keys=keys, config=for_tags, truth=labels.truth or {}), Scores)
    if not scores.cases:
        share, seed = config["evaluation"]["hidden"], config["evaluation"]["seed"]
        fewer = samples.hide_tags(run, ingested=keys["ingest"], share=share, seed=seed)
        blind = pipeline.analyse(run, config, fewer, keys["features"], Decisions())
        recovered = score_hidden_tags(run, keys=blind, config=for_tags, whole=keys["collection"])
        scores = outputs.load(run.store, recovered, Scores)
    seconds = outputs.description(run.store, keys["ranking"]).get("seconds", nan)
    return {"tags": replace(scores, overall=scores.overall | {"ranking_seconds": seconds})}


def _hunt_scores(run: Run, config: Config, keys: dict[str, Key], labels: Labels) -> dict[str, Scores]:
    plugins = [config.plugin(kind) for kind in HUNT_PLUGINS]
    hunted = score_hunts(
        run, keys=pipeline.train(run, config, keys), config=asdict(config), plugins=plugins, **asdict(labels)
    )
    return {"hunts": outputs.load(run.store, hunted, Scores)}


def _ids(run: Run, ingested: Key) -> set[str]:
    return set(outputs.load(run.store, ingested)["photos"]["id"].to_pylist())


def _report(results: list[Variant], folder: Path) -> list[dict[str, Any]]:
    rows = compare(results)
    pictures = plots(results, rows)
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "figures.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]) if rows else [])
        writer.writeheader()
        writer.writerows(rows)
    for name, png in pictures.items():
        (folder / f"{name}.png").write_bytes(png)
    artifacts.leave("evaluation", "Figures, with standard errors", artifacts.table(rows))
    if pictures:
        artifacts.leave("evaluation-plots", "Plots", *(artifacts.picture(*named) for named in pictures.items()))
    return rows
