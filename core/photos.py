"""What a reader finds in a source, and what an exporter is given."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypedDict

import pyarrow as pa

_TEXTS = pa.list_(pa.string())
LISTS = ("tags", "hierarchies", "people", "albums", "groups")  # the columns that hold several names

# One row a photo. Whatever is absent is null, or an empty list.
PHOTO_SCHEMA = pa.schema(
    {
        "id": pa.string(),
        "file": pa.string(),  # relative to the source's folder, or absolute
        "other_files": _TEXTS,  # the same shot again: its RAW, or its copy in another album
        "tags": _TEXTS,  # as spelled, in typed order
        "hierarchies": _TEXTS,  # "Animals|Dogs|Rex"
        "people": _TEXTS,
        "albums": _TEXTS,
        "groups": _TEXTS,
        "owner": pa.string(),
        "taken_at": pa.timestamp("s"),  # on the camera's clock
        "utc_offset": pa.int16(),  # minutes east of UTC
        "lat": pa.float64(),
        "lon": pa.float64(),
        "place": pa.string(),
        "title": pa.string(),
        "pixels": pa.string(),  # hash of the image data without its metadata; null if there is none to decode
        "stamp": pa.string(),  # paths, sizes and times of its files: while it holds, the row is still true
    }
)

# The same for an exporter, with `file` and `other_files` absolute and `tags` best first.
EXPORT_SCHEMA = pa.schema(
    [
        *(column for column in PHOTO_SCHEMA if column.name not in ("pixels", "stamp")),
        ("name", pa.string()),  # the file as the source names it, else the id; not safe as a path
        ("scores", pa.list_(pa.float64())),  # of the tags
        ("dropped", _TEXTS),  # tags that a verdict or a cut-off took off this photo
        ("match", pa.float64()),  # in a hunt's results, which come best first: how likely it shows the thing
    ]
)


class Skipped(TypedDict):
    """A file or value that could not be used."""

    item: str
    reason: str


@dataclass(frozen=True)
class Reading:
    """A source's photos in the source's own order, with distinct ids, and what was left out."""

    photos: pa.Table
    skipped: list[Skipped] = field(default_factory=list)


def photo_table(rows: Iterable[Mapping[str, Any]]) -> pa.Table:
    """A table in `PHOTO_SCHEMA` from rows that name only what they have."""
    no_lists: dict[str, Any] = {column.name: [] for column in PHOTO_SCHEMA if column.type == _TEXTS}
    return pa.Table.from_pylist([no_lists | dict(row) for row in rows], PHOTO_SCHEMA)
