"""The order of the stages, which both flows share."""

from collections.abc import Callable
from dataclasses import asdict
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import Any

from tagscout.conf.compose import Config
from tagscout.core.errors import UserError
from tagscout.core.protocols.tags import Problem
from tagscout.core.verdicts import Decisions
from tagscout.library.snapshot import folder_of
from tagscout.plugins.reader.stamps import any_mended
from tagscout.store import outputs, verdicts
from tagscout.store.outputs import Key
from tagscout.tasks import features, hunts, ingest, looks, tags
from tagscout.tasks.run import Run

SEEN = ("collection", "features", "index", "neighbours")  # by the methods that learn


def read(run: Run, config: Config, may_be_empty: bool = False) -> Key:
    """The source's photos."""
    reader = ingest.reader_for(run.source, config)
    fingerprint = reader.build().fingerprint(run.source, run.store.root)
    ingested = _persisting(run, ingest.ingest, reader=reader, source=str(run.source), fingerprint=fingerprint)
    if not may_be_empty:
        outputs.load(run.store, ingested, ingest.Ingested).check_not_empty(run.source)
    return ingested


def embed(run: Run, config: Config, ingested: Key, vectors: str | None) -> Key:
    """A vector for each photo: from its picture, or from the file `vectors`."""
    if not vectors:
        pictures, extractor = outputs.load(run.store, ingested)["pictures"], config.plugin("features")
        return _persisting(run, features.features, extractor=extractor, pictures=pictures, _ingested=ingested)
    if not (path := Path(vectors)).is_file():
        raise UserError(f"There is no file at {vectors}. Give --vectors a .npy file with a row for each photo.")
    stamp = [path.stat().st_size, path.stat().st_mtime_ns]
    order = sha256(outputs.load(run.store, ingested)["source_rows"]).hexdigest()
    return features.given_features(run, path=vectors, stamp=stamp, order=order, _ingested=ingested)


def analyse(run: Run, config: Config, ingested: Key, vectors: Key, decisions: Decisions) -> dict[str, Key]:
    """Every stage from the photos and their vectors to ranked tags: each output's key, by name."""
    keys = {"ingest": ingested, "features": vectors}
    keys["collection"] = ingest.collection(run, ingested=ingested, decisions=asdict(decisions))
    keys |= relate(run, config, ingested, vectors)
    return keys | rank_tags(run, config, keys, decisions)


def train(run: Run, config: Config, keys: dict[str, Key]) -> dict[str, Key]:
    """The keys of an analysis, and that of what hunts need of f."""
    seen = {name: keys[name] for name in SEEN}
    return keys | {"probability": hunts.probability(run, method=config.plugin("probability"), **seen)}


def decided(run: Run, ingested: Key) -> Decisions:
    """What people's verdicts come to, on the photos as they are named now."""
    photos = outputs.load(run.store, ingested)["photos"]
    return verdicts.decisions(verdicts.standing(run.store, photos, str(run.source)))


def relate(run: Run, config: Config, ingested: Key, vectors: Key) -> dict[str, Key]:
    """The stages from the photos' vectors to their graph and clusters."""
    kernel, pictures = config.plugin("kernel"), outputs.load(run.store, ingested)["pictures"]
    search = config["neighbours"] | {"k": max(config["neighbours"]["k"], kernel.build().k)}
    indexed = looks.index(run, features=vectors, **search, _ingested=ingested)
    neighbours = looks.neighbours(run, features=vectors, indexed=indexed, _ingested=ingested)
    graph = looks.photo_graph(
        run, kernel=kernel, features=vectors, neighbours=neighbours, pictures=pictures, _ingested=ingested
    )
    clusters = looks.clusters(run, clusterer=config.plugin("clusterer"), features=vectors, graph=graph)
    return {"index": indexed, "neighbours": neighbours, "photo_graph": graph, "clusters": clusters}


def rank_tags(run: Run, config: Config, keys: dict[str, Key], decisions: Decisions) -> dict[str, Key]:
    """The stages from the photos' graph and clusters to their ranked tags."""
    collection, kernel, method = keys["collection"], config.plugin("tag_kernel"), config.plugin("prior")
    # Vectors that the user brought are in a space of their own, which no text tower shares.
    extractor = None if outputs.load(run.store, keys["features"]).get("given") else config.plugin("features")
    texts = tags.tag_texts(
        run, extractor=extractor, collection=collection, features=keys["features"], **config["tag_texts"]
    )
    seen = {name: keys[name] for name in SEEN} | {"texts": texts}
    made = {"tag_texts": texts, "tag_graph": tags.tag_graph(run, kernel=kernel, collection=collection)}
    made["prior"] = tags.prior(run, method=method, **seen)
    problem = {"keys": {name: (keys | made)[name] for name in Problem.STAGES}, "tag_kernel": kernel, "prior": method}
    made["ranking"] = tags.ranking(run, ranker=config.plugin("ranker"), collection=collection, **problem)
    made["findings"] = tags.findings(
        run, ranker=config.plugin("ranker"), ranking=made["ranking"], merged=decisions.merged, **problem
    )
    return made


def _persisting(run: Run, stage: Callable[..., Key], **inputs: Any) -> Key:
    """A stage that opens files. A cached attempt stands only while the files that failed it still fail."""
    for attempt in count():
        key = stage(run, attempt=attempt, **inputs)
        if key in run.computed or not any_mended(folder_of(run.source), outputs.load(run.store, key)["skipped"]):
            break
    return key
