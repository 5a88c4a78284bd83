"""People's verdicts on tags. The table only grows: an undo is a row too."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

import pyarrow as pa
from duckdb import DuckDBPyConnection

from tagscout.core.verdicts import Decisions, Verdict
from tagscout.store import identity
from tagscout.store.store import Store

_NEW = pa.schema(
    dict.fromkeys(("action", "photo", "tag", "into_tag"), pa.string()) | {"undoes": pa.int32(), "place": pa.int32()}
)


class Entry(NamedTuple):
    """A verdict that stands. One on a photo that has left the collection waits for its return."""

    number: int
    batch: int
    made_at: datetime
    verdict: Verdict
    present: bool


def standing(store: Store, photos: pa.Table | None = None, source: str = "") -> list[Entry]:
    """Oldest first. Photos have their ids of the published run, or those in `photos`, a newer reading of `source`."""
    with store.connect() as db:
        rows = db.execute(
            """SELECT number, batch, made_at, action, photo, tag, into_tag FROM verdicts v
               WHERE action <> 'undo' AND NOT EXISTS (FROM verdicts WHERE undoes = v.number) ORDER BY number"""
        ).fetchall()
        if not rows:
            return []
        known = identity.known(db) if photos is None else identity.followed(db, photos, source)[0]
    ids, gone = {photo.key: photo.id for photo in known}, {photo.key for photo in known if not photo.present}
    return [
        Entry(number, batch, made_at, Verdict(action, tag, ids.get(key), into), key not in gone)
        for number, batch, made_at, action, key, tag, into in rows
    ]


def decisions(entries: Sequence[Entry]) -> Decisions:
    return Decisions.of(entry.verdict for entry in entries if entry.present)


def add(store: Store, verdicts: Sequence[Verdict], pixels: Mapping[str, str | None]) -> None:
    """Store a batch. `pixels` has the hash of each photo that it names."""
    with store.connect(write=True) as db:
        keys = identity.remember(db, pixels)
        rows = [
            {"action": v.action, "photo": v.photo and keys[v.photo], "tag": v.tag, "into_tag": v.into} for v in verdicts
        ]
        _append(db, rows)
        store.announce()


def undo(store: Store, entries: Sequence[Entry]) -> None:
    with store.connect(write=True) as db:
        _append(db, [{"action": "undo", "undoes": entry.number} for entry in entries])
        store.announce()


def _append(db: DuckDBPyConnection, rows: list[dict]) -> None:
    db.register("batch", pa.Table.from_pylist([row | {"place": place} for place, row in enumerate(rows, 1)], _NEW))
    db.execute(
        """INSERT INTO verdicts BY NAME
           SELECT done + place AS number, batches + 1 AS batch, action, photo, tag, into_tag, undoes
           FROM batch, (SELECT coalesce(max(number), 0) AS done, coalesce(max(batch), 0) AS batches FROM verdicts)"""
    )
