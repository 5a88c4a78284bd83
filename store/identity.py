"""Lasting keys for the photos that people judged, so that their work follows a photo that moves.

Tables of verdicts and answers hold a key, and join `known_photos` for the photo's present id.
"""

from collections.abc import Mapping, Sequence
from secrets import token_hex

import pyarrow as pa
from duckdb import DuckDBPyConnection

from tagscout.core.identity import Earlier, Known

_SCHEMA = pa.schema({"key": pa.string(), "id": pa.string(), "pixels": pa.string(), "present": pa.bool_()})


def remember(db: DuckDBPyConnection, pixels: Mapping[str, str | None]) -> dict[str, str]:
    """The key of each photo id, made if it has none. `pixels` gives each id's hash (`Snapshot.pixels_of`)."""
    keys = dict(db.execute("SELECT id, key FROM known_photos WHERE present AND id IN ?", [list(pixels)]).fetchall())
    new = [Known(token_hex(8), photo, digest, True) for photo, digest in pixels.items() if photo not in keys]
    put(db, new)
    return keys | {photo.id: photo.key for photo in new}


def known(db: DuckDBPyConnection) -> list[Known]:
    return [Known(*row) for row in db.execute("SELECT * FROM known_photos ORDER BY key").fetchall()]


def earlier(db: DuckDBPyConnection) -> Earlier:
    """The published photos that show the same picture as a known one."""
    return set(db.execute("SELECT id, pixels FROM photos SEMI JOIN known_photos USING (pixels)").fetchall())


def put(db: DuckDBPyConnection, photos: Sequence[Known]) -> None:
    if photos:
        db.register("seen", pa.Table.from_pylist([photo._asdict() for photo in photos], _SCHEMA))
        db.execute("INSERT OR REPLACE INTO known_photos SELECT * FROM seen")
