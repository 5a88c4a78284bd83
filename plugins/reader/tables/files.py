"""The picture files that a table names."""

import errno
import os
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from tagscout.core.arrays import blocks
from tagscout.core.photos import Skipped
from tagscout.core.protocols.running import Spread
from tagscout.plugins.reader.folders.walk import version
from tagscout.plugins.reader.metadata.picture import read_picture
from tagscout.plugins.reader.metadata.values import BrokenError
from tagscout.plugins.reader.stamps import BATCH, stamps

_WINDOWS_ROOT = re.compile(r"[A-Za-z]:/|//")


def with_slashes(files: pa.Array) -> pa.Array:
    return pc.replace_substring(files, "\\", "/")


def locate(folder: Path, files: pa.Array) -> tuple[list[str], list[str | None]]:
    """Where the named files are, and their stamps; one that is not there has none."""
    found = [_locate(f"{folder}/", file) for file in files.to_pylist()]
    marks = iter(stamps([status for status in found if len(status) > 1]))
    return [status[0] for status in found], [next(marks) if len(status) > 1 else None for status in found]


def _locate(folder: str, file: str) -> tuple[str] | tuple[str, int, int]:
    tries = [file] if file.isascii() else [file, *(unicodedata.normalize(form, file) for form in ("NFC", "NFD"))]
    if _WINDOWS_ROOT.match(file):  # a table from another machine: look for the path's end beside the table
        tries += [file[slash.end() :] for slash in re.finditer("/+", file)]
    for path in tries:
        try:
            status = os.stat(path if os.path.isabs(path) else folder + path)  # noqa: PTH116, PTH117 (once a row)
        except (OSError, ValueError):
            continue
        return path, status.st_size, version(status)
    return (file,)


def picture_columns(
    folder: Path, files: pa.Array, known: pa.Table | None, spread: Spread
) -> tuple[dict[str, pa.Array], list[Skipped]]:
    """The columns `file`, `pixels` and `stamp`. A row whose picture is lost keeps the rest."""
    named = files.dictionary_encode()
    paths, marks = locate(folder, named.dictionary)
    absent = os.strerror(errno.ENOENT)
    skipped = [Skipped(item=path, reason=absent) for path, mark in zip(paths, marks, strict=True) if not mark]
    pixels = {} if known is None else dict(zip(known["stamp"].to_pylist(), known["pixels"].to_pylist(), strict=True))
    pixels.pop(None, None)
    fresh = [
        (mark, str(folder / path), path) for path, mark in zip(paths, marks, strict=True) if mark and mark not in pixels
    ]
    for found, lost in spread(_hash_batch, blocks(fresh, BATCH)):
        pixels |= found
        skipped += lost
    columns = {
        "file": paths,
        "pixels": [pixels.get(mark) for mark in marks],
        "stamp": [mark if mark in pixels else None for mark in marks],
    }
    return {name: pa.array(values, pa.string()).take(named.indices) for name, values in columns.items()}, skipped


def _hash_batch(files: Sequence[tuple[str, str, str]]) -> tuple[dict[str, str | None], list[Skipped]]:
    pixels, skipped = {}, []
    for stamp, path, name in files:
        try:
            picture = read_picture(path, with_facts=False)
            pixels[stamp] = picture.digest if picture.decodable else None
        except BrokenError as error:
            skipped.append(Skipped(item=name, reason=str(error)))
    return pixels, skipped
