"""The order of the stages, which both flows share."""

from dataclasses import asdict
from pathlib import Path

from tagscout.conf.compose import Config
from tagscout.core.errors import UserError
from tagscout.core.verdicts import Decisions
from tagscout.store import outputs
from tagscout.store.outputs import Key
from tagscout.tasks import features, hunts, ingest, looks
from tagscout.tasks.run import Run


def read(run: Run, config: Config, vectors: Path | None) -> dict[str, Key]:
    """The photos, and a vector for each."""
    ingested = read_source(run, config)
    return {"ingest": ingested, "features": embed(run, config, ingested, vectors)}


def read_source(run: Run, config: Config) -> Key:
    reader = ingest.reader_for(run.source, config)
    fingerprint = reader.build().fingerprint(run.source, run.store.root)
    return ingest.ingest(run, reader=reader, source=str(run.source), fingerprint=fingerprint)


def embed(run: Run, config: Config, ingested: Key, vectors: Path | None) -> Key:
    if vectors is None:
        pictures = outputs.load(run.store, ingested)["pictures"]
        return features.features(run, extractor=config.plugin("features"), pictures=pictures, _ingested=ingested)
    if not vectors.is_file():
        raise UserError(f"There is no file at {vectors}. Give --vectors a .npy file with a row for each photo.")
    stat = vectors.stat()
    return features.given_features(run, path=str(vectors), stamp=[stat.st_size, stat.st_mtime_ns], ingested=ingested)


def analyse(run: Run, config: Config, inputs: dict[str, Key], decisions: Decisions) -> dict[str, Key]:
    """Every stage from the photos and their vectors to ranked tags and a trained f: each output's key, by name."""
    keys = dict(inputs)
    keys["collection"] = ingest.collection(run, ingested=keys["ingest"], decisions=asdict(decisions))
    keys["neighbours"] = looks.neighbours(run, features=keys["features"], k=config["neighbours"]["k"])
    seen = {name: keys[name] for name in ("collection", "features", "neighbours")}
    keys["probability"] = hunts.probability(run, method=config.plugin("probability"), **seen)
    return keys
