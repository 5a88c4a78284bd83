"""What both readers do so that only changed files are read again."""

import errno
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_128

from tagscout.core.errors import missing_extra
from tagscout.core.photos import Skipped
from tagscout.core.text import counted
from tagscout.plugins.pictures import RAW_SUFFIXES, extra_needed
from tagscout.plugins.reader.folders.shots import suffix_of

BATCH = 64  # files that a worker takes at once
_REFUSALS = tuple(map(os.strerror, errno.errorcode))


def stamper() -> xxh3_128:
    """A hash that also changes when an extra is installed, since more can be decoded then."""
    return xxh3_128(repr([extra_needed(name) for name in ("_.heic", "_.dng")]).encode())


def stamps(values: Sequence[object]) -> list[str]:
    seed = stamper().hexdigest()
    return [xxh3_128(f"{seed}{value!r}".encode()).hexdigest() for value in values]


def any_mended(folder: Path, skipped: Iterable[Skipped]) -> bool:
    """Whether something that the system would not hand over can be read now. Damage, unlike that, lasts."""
    items = (entry["item"] for entry in skipped if entry["reason"].endswith(_REFUSALS))
    paths = (os.path.join(folder, item) for item in items if "\0" not in item)  # noqa: PTH118 (once a row)
    return any(os.access(path, os.R_OK) and _readable(Path(path)) for path in paths)


def _readable(path: Path) -> bool:
    try:
        if path.is_dir():
            next(path.iterdir(), None)
            return True
        with path.open("rb") as file:
            while file.read(1 << 20):
                pass
    except OSError:
        return False
    return True


def awaiting_extras(files: pa.Array, pixels: pa.Array) -> list[Skipped]:
    """One message an extra, for the readable files that have no pixels."""
    waiting = files.filter(pc.and_(files.is_valid(), pixels.is_null())).to_pylist()
    counts = Counter("raw" if suffix_of(file) in RAW_SUFFIXES else "heic" for file in waiting)
    items = {extra: counted(count, f"{extra.upper()} file") for extra, count in sorted(counts.items())}
    return [
        Skipped(item=item, reason=str(missing_extra(extra, f"only metadata was read: decoding {item}")))
        for extra, item in items.items()
    ]
