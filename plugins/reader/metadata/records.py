"""The JSON records of Google Takeout and of Flickr's export."""

import json
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from tagscout.plugins.reader.metadata.values import (
    MOST_METADATA_BYTES,
    BrokenError,
    Facts,
    distinct,
    facts,
    when,
    where,
)

EPOCH = datetime(1970, 1, 1)
MOST_JSON_VALUES = 2_000_000


def read_small(path: Path) -> bytes:
    """A sidecar's content, or as much of it as shows that it is over the limit."""
    try:
        with path.open("rb") as file:
            return file.read(min(path.stat().st_size, MOST_METADATA_BYTES + 1))
    except OSError as error:
        raise BrokenError(error.strerror or str(error)) from error


def parse_record(data: bytes) -> dict[str, Any]:
    """A JSON object; anything else that is valid JSON says nothing."""
    if len(data) > MOST_METADATA_BYTES or data.count(b",") > MOST_JSON_VALUES:
        raise BrokenError(f"it has over {MOST_METADATA_BYTES >> 20} MiB or {MOST_JSON_VALUES:,} values")
    try:
        record = json.loads(data)
    except RecursionError as error:
        raise BrokenError("it is nested too deep") from error
    except ValueError as error:
        raise BrokenError(f"it is not valid JSON: {error}") from error
    return record if isinstance(record, dict) else {}


def record_facts(record: dict[str, Any]) -> Facts:
    """What a photo's record says; nothing, if neither service wrote it. Takeout's time is "instant", in UTC."""
    if "photoTakenTime" in record:
        seconds = _number(record["photoTakenTime"], "timestamp")
        return {"takeout": True} | facts(
            tags=_names(record, "tags", "name"),
            people=_names(record, "people", "name"),
            caption=_text(record, "description"),
            instant=seconds and -1e10 < seconds < 1e11 and EPOCH + timedelta(seconds=int(seconds)),
            where=_position(record.get("geoData"), 1) or _position(record.get("geoDataExif"), 1),
        )
    if "date_taken" in record:
        geo = record.get("geo")
        geo = geo[0] if isinstance(geo, list) and geo else geo
        return facts(
            tags=_names(record, "tags", "tag"),
            people=_names(record, "people", "username", "name", "userurl"),
            albums=_names(record, "albums", "title"),
            groups=_names(record, "groups", "name"),
            title=_text(record, "name"),
            caption=_text(record, "description"),
            when=when(_text(record, "date_taken")),
            where=_position(geo, 1 if "." in _text(geo, "latitude") else 1e6),  # whole numbers are millionths
        )
    return {}


def takeout_album(record: dict[str, Any]) -> str:
    """The title in an album's record, whose file has another name in each language."""
    album = record.get("albumData", record)
    return "" if "photoTakenTime" in record else _text(album, "title")


def flickr_albums(record: dict[str, Any]) -> list[tuple[str, str]]:
    """(photo id, album title) pairs from albums.json."""
    return [(photo, _text(album, "title")) for album in _list(record, "albums") for photo in _names(album, "photos")]


def _text(record: Any, *keys: str) -> str:
    """The first of these fields that holds text or a number. Records are trusted to have no shape at all."""
    values = (record.get(key) for key in keys) if isinstance(record, dict) else [record]
    text = next((str(value) for value in values if isinstance(value, str | int | float)), "")
    return text.encode(errors="ignore").decode().strip()  # JSON can spell half of a character


def _list(record: Any, key: str) -> list[Any]:
    return record[key] if isinstance(record, dict) and isinstance(record.get(key), list) else []


def _names(record: Any, key: str, *fields: str) -> list[str]:
    return distinct(_text(item, *fields) for item in _list(record, key))


def _number(record: Any, key: str) -> float | None:
    try:
        return float(_text(record, key))
    except ValueError:
        return None


def _position(geo: Any, per_degree: float) -> tuple[float, float] | None:
    lat, lon = _number(geo, "latitude"), _number(geo, "longitude")
    return where(lat and lat / per_degree, lon and lon / per_degree)
