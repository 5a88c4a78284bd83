"""Lasting keys for the photos that people judged, so that their work follows a photo that moves.

Tables of verdicts and answers hold a key, and join `known_photos` for the photo's present id.
"""

import json
from collections.abc import Mapping, Sequence
from secrets import token_hex
from typing import NamedTuple

import pyarrow as pa
from duckdb import DuckDBPyConnection

from tagscout.core.identity import Known, follow, resembles

_SCHEMA = pa.schema({"key": pa.string(), "id": pa.string(), "pixels": pa.string(), "present": pa.bool_()})


class Left(NamedTuple):
    """A collection that the workspace had before another, and the keys of the photos that wait for its return."""

    source: str
    sample: str
    photos: list[str]


def remember(db: DuckDBPyConnection, pixels: Mapping[str, str | None]) -> dict[str, str]:
    """The key of each photo id, made if it has none. `pixels` gives each id's hash (`Snapshot.pixels_of`)."""
    keys = dict(db.execute("SELECT id, key FROM known_photos WHERE present AND id IN ?", [list(pixels)]).fetchall())
    new = [Known(token_hex(8), photo, digest, True) for photo, digest in pixels.items() if photo not in keys]
    _put(db, new)
    return keys | {photo.id: photo.key for photo in new}


def known(db: DuckDBPyConnection) -> list[Known]:
    return [Known(*row) for row in db.execute("SELECT * FROM known_photos ORDER BY key").fetchall()]


def followed(db: DuckDBPyConnection, photos: pa.Table, source: str) -> tuple[list[Known], list[Left]]:
    """The known photos as they stand among `photos`, a reading of `source`, and those left in other collections."""
    if not (before := known(db)):
        return [], []
    left = [Left(*row) for row in db.execute("FROM left_behind").fetchall()]
    elsewhere = {key for one in left for key in one.photos}
    # The rest belong to the last run that had photos. Before any, they are a restored backup's, meant for this source.
    last = "SELECT source, report ->> 'sample' AS facts FROM runs WHERE facts <> '{}' ORDER BY number DESC LIMIT 1"
    for home, sample in db.execute(last).fetchall():
        left.append(Left(home, sample, [photo.key for photo in before if photo.key not in elsewhere]))
    left = [one for one in left if one.source != source and not resembles(json.loads(one.sample), photos)]
    earlier = set(db.execute("SELECT id, pixels FROM photos SEMI JOIN known_photos USING (pixels)").fetchall())
    now = follow(before, photos, {key for one in left for key in one.photos}, earlier)
    gone = {photo.key for photo in now if not photo.present}
    return now, [one._replace(photos=keys) for one in left if (keys := sorted(gone.intersection(one.photos)))]


def settle(db: DuckDBPyConnection, photos: pa.Table, source: str) -> list[Left]:
    """Store what `followed` finds."""
    now, left = followed(db, photos, source)
    _put(db, list(set(now) - set(known(db))))
    db.execute("DELETE FROM left_behind")
    for one in left:
        db.execute("INSERT INTO left_behind VALUES (?, ?, ?)", one)
    return left


def _put(db: DuckDBPyConnection, photos: Sequence[Known]) -> None:
    if photos:
        db.register("seen", pa.Table.from_pylist([photo._asdict() for photo in photos], _SCHEMA))
        db.execute("INSERT OR REPLACE INTO known_photos SELECT * FROM seen")
