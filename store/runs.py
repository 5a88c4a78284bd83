"""Published runs."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection

from tagscout.core.arrays import Floats, rows_of
from tagscout.core.errors import UserError
from tagscout.core.identity import sample_of
from tagscout.store import identity
from tagscout.store.store import Store

if TYPE_CHECKING:
    from tagscout.core.collection import Collection


@dataclass(frozen=True)
class Publication:
    """A run that readers may see: what it read, its config, the key of each stage's output, and its summary."""

    source: str
    config: dict[str, Any]
    outputs: dict[str, str]
    report: dict[str, Any]
    number: int = 0
    published_at: datetime | None = None


def last(store: Store) -> Publication | None:
    if not store.exists():
        return None
    with store.connect() as db:
        return _last(db)


def check_source(last: Publication | None, source: str) -> None:
    if last and last.source != source:
        raise UserError(
            f"This workspace belongs to {last.source}. "
            "Name another --workspace, or add --replace-source if the photos have moved."
        )


def publish(
    store: Store, run: Publication, photos: pa.Table, ranked: "tuple[Collection, Floats] | None"
) -> dict[str, Any]:
    """Make `run` the one that readers see, in one transaction. Returns its report, as it was stored."""
    tables = {"photos": photos.add_column(0, "number", pa.array(np.arange(len(photos))))}
    tables |= _tag_tables(*ranked) if ranked else {}
    with store.connect(write=True) as db:
        before, left = _last(db), identity.settle(db, photos, run.source)
        report = run.report | {"sample": sample_of(photos), "left": {one.source: len(one.photos) for one in left}}
        if before is None or before.outputs != run.outputs:
            for name, table in tables.items():
                db.register("fresh", table)
                db.execute(f"CREATE OR REPLACE TABLE {name} AS SELECT * FROM fresh")
        if not ranked:
            db.execute("DELETE FROM tags; DELETE FROM scores")
        db.execute(
            "INSERT INTO runs (number, source, config, outputs, report) VALUES (?, ?, ?, ?, ?)",
            [before.number + 1 if before else 1, run.source, *map(json.dumps, (run.config, run.outputs, report))],
        )
        store.announce()
    return report


def _tag_tables(collection: "Collection", scores: Floats) -> dict[str, pa.Table]:
    tags = collection.tags
    return {
        "tags": pa.table({"number": np.arange(tags.shape[1]), "tag": collection.vocabulary.spellings}),
        "scores": pa.table({"photo": rows_of(tags), "tag": tags.indices, "typed_position": tags.data, "score": scores}),
    }


def _last(db: DuckDBPyConnection) -> Publication | None:
    rows = db.execute("SELECT * FROM runs ORDER BY number DESC LIMIT 1").fetchall()  # fetchone leaves a query open
    if not rows:
        return None
    number, published_at, source, config, outputs, report = rows[0]
    return Publication(source, json.loads(config), json.loads(outputs), json.loads(report), number, published_at)
