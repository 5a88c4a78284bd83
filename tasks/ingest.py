"""Stages that read the source and number what is in it."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tagscout.conf.compose import Config
from tagscout.conf.plugin import Plugin
from tagscout.core.arrays import Ints
from tagscout.core.collection import Collection
from tagscout.core.errors import UserError
from tagscout.core.photos import Skipped
from tagscout.core.protocols.files import Reader
from tagscout.core.verdicts import Decisions
from tagscout.tasks.run import Run
from tagscout.tasks.stage import stage


@dataclass(frozen=True)
class Ingested:
    """The source's photos in the order of their ids, so that no result depends on the order of its rows."""

    photos: pa.Table
    source_rows: Ints  # where each stood in the source, as in `--vectors`
    skipped: list[Skipped]
    pictures: str  # a hash of every photo's pixels: retagging leaves it, and so the features, as they are
    reader: list[Any]

    def check_not_empty(self, source: Path) -> None:
        if not len(self.photos):
            why = [f" ({len(self.skipped)} skipped, such as {it['item']}: {it['reason']})" for it in self.skipped[:1]]
            raise UserError(f"{source} holds no photos{''.join(why)}. Check the path, and that its drive is mounted.")


def reader_for(source: Path, config: Config) -> Plugin:
    if not source.exists():
        raise UserError(f"There is no source at {source}. Name a folder of photos or a table.")
    for reader in config.readers():
        if reader.build().accepts(source):
            return reader
    raise UserError(
        f"No reader takes {source}. Name a folder of photos, or a CSV, TSV, Parquet, JSON Lines or xlsx table."
    )


@stage
def ingest(run: Run, reader: Plugin, source: str, fingerprint: str, attempt: int = 0) -> Ingested:
    """Read each photo's tags and metadata."""
    before = run.previous("ingest", Ingested)
    same_way = before and run.last and run.last.source == source and before.reader == reader.fingerprint()
    method: Reader = reader.build()
    reading = method.read(Path(source), run.store.root, before.photos if same_way else None, run.spread)
    order = pc.sort_indices(reading.photos["id"]).to_numpy().astype(np.int64)
    photos = reading.photos.take(order)
    pictures = hashlib.sha256("\n".join(photos["pixels"].fill_null("").to_pylist()).encode()).hexdigest()
    return Ingested(photos, order, reading.skipped, pictures, reader.fingerprint())


@stage
def collection(run: Run, ingested: Ingested, decisions: dict[str, Any]) -> Collection:
    """Fold and number the tags and other names, and apply people's verdicts."""
    return Collection.of(ingested.photos, Decisions(**decisions))
