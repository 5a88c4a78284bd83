"""Single values as files spell them. What is not a fact comes out as missing."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import datetime
from typing import Any, TypeAlias

# Columns of PHOTO_SCHEMA, with "when" for (taken_at, utc_offset), "where" for (lat, lon), and "caption".
Facts: TypeAlias = dict[str, Any]
When: TypeAlias = tuple[datetime, int | None]

MOST_TAGS = 5_000  # a photo
MOST_METADATA_BYTES = 16 << 20  # an XMP packet or a JSON file
MOST_NESTING = 64

_DATE = re.compile(
    r"(\d{4})[-:/]?(\d\d)[-:/]?(\d\d)(?:[T ](\d\d):?(\d\d)(?::?(\d\d))?(?:\.\d+)?)? ?(Z|([+-])(\d\d):?(\d\d))?"
)
_NUMBER = r"(\d+(?:\.\d+)?)"
_ANGLE = re.compile(rf"([NSEW+-]?) ?{_NUMBER}(?:[^\d.]{{1,5}}{_NUMBER})?(?:[^\d.]{{1,5}}{_NUMBER})?[°'\"′ ]*([NSEW]?)")


class BrokenError(Exception):
    """A file, or a part of one, cannot be used. The message says why."""


def facts(**found: Any) -> Facts:
    """Those of `found` that say something."""
    return {name: value for name, value in found.items() if value}


def distinct(texts: Iterable[str]) -> list[str]:
    """Trimmed, in order, without empty or repeated ones."""
    return list(dict.fromkeys(filter(None, map(str.strip, texts))))


def text_of(data: bytes) -> str:
    """Text from EXIF or IPTC, which is UTF-8 or Windows-1252 whatever it declares (as the MWG advises)."""
    data = data.partition(b"\0")[0]
    try:
        return data.decode().strip()
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace").strip()


def when(text: str) -> When | None:
    """A time on the camera's clock and its minutes east of UTC, from EXIF's, IPTC's or XMP's spelling."""
    if not (match := _DATE.match(text)):
        return None
    year, month, day, hour, minute, second = (int(part or 0) for part in match.groups()[:6])
    zone, sign, hours, minutes = match.groups()[6:]
    offset = (int(hours or 0) * 60 + int(minutes or 0)) * (-1 if sign == "-" else 1)
    try:
        return datetime(year, month, day, hour, minute, second), offset if zone and abs(offset) <= 14 * 60 else None
    except ValueError:
        return None


def best_time(*candidates: When | None) -> When | None:
    """The first time given. A later one of the same moment lends its offset, or its clock to a bare day."""
    best = None
    for other in filter(None, candidates):
        if not best or (best[1] is None and best[0] in (other[0], other[0].replace(hour=0, minute=0, second=0))):
            best = other
    return best


def angle(text: str) -> float | None:
    """Degrees from `-6.96`, `6.96 W`, `6°57'36"W` or XMP's `6,57.6W`."""
    text = unicodedata.normalize("NFKC", text[:60]).replace("−", "-").upper().strip()
    if not (match := _ANGLE.fullmatch(text)):
        return None
    before, degrees, minutes, seconds, after = match.groups()
    size = float(degrees) + float(minutes or 0) / 60 + float(seconds or 0) / 3600
    return -size if {before, after} & {"-", "S", "W"} else size


def is_position(lat: Any, lon: Any) -> Any:
    """Whether numbers, or arrays of them, are a place on Earth. 0,0 is what devices write without a fix."""
    return (abs(lat) <= 90) & (abs(lon) <= 180) & ((lat != 0) | (lon != 0))


def where(lat: float | None, lon: float | None) -> tuple[float, float] | None:
    return (lat, lon) if lat is not None and lon is not None and is_position(lat, lon) else None
