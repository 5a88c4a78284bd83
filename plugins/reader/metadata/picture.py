"""One picture file: a hash of its image data, and its EXIF, IPTC and XMP reconciled."""

import hashlib
import mmap
import os
import stat
import struct
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from xxhash import xxh3_128

from tagscout.plugins.pictures import MOST_BYTES, RAW_SUFFIXES, UnreadablePicture, extra_needed, open_picture
from tagscout.plugins.reader.metadata import containers, iptc, tiff
from tagscout.plugins.reader.metadata.boxes import box_parts
from tagscout.plugins.reader.metadata.containers import Parts
from tagscout.plugins.reader.metadata.values import BrokenError, Facts, facts
from tagscout.plugins.reader.metadata.xmp import xmp_facts

MAP_FROM = 32 << 20  # bytes; a larger file is mapped, not read into memory
DAMAGE = (BrokenError, struct.error, zlib.error, ValueError, IndexError, OverflowError)


class Picture(NamedTuple):
    digest: str
    decodable: bool  # False until an extra is installed
    facts: Facts
    problems: list[str]  # the kinds of metadata that were lost, and why


def read_picture(path: str, with_facts: bool = True) -> Picture:
    """Raises `BrokenError` if the picture itself is lost."""
    try:
        data = _content(path)
        parts, kind = _parts(data, os.path.splitext(path)[1].lower())  # noqa: PTH122 (a Path costs as much as the parse)
        if not parts.whole:
            open_picture(path, side=64)  # some lack only their closing marker
    except UnreadablePicture as error:
        raise BrokenError(f"it is cut off: {error.reason}") from error
    except OSError as error:
        raise BrokenError(error.strerror or str(error)) from error
    except DAMAGE as error:
        raise BrokenError(_why(error)) from error

    digest = xxh3_128()
    for piece in parts.image:
        digest.update(piece)
    with suppress(*DAMAGE):  # a turned photo shows another picture
        digest.update(bytes(turn for turn in tiff.Directory(parts.exif).numbers(tiff.ORIENTATION) if turn > 1))
    problems: list[str] = []
    found = _facts(parts, problems) if with_facts else {}
    return Picture(digest.hexdigest(), not (kind and extra_needed("_" + kind)), found, problems)


def _content(path: str) -> Any:
    status = os.stat(path)  # noqa: PTH116
    if not stat.S_ISREG(status.st_mode):
        raise BrokenError("it is not a file")
    if status.st_size > MOST_BYTES:
        raise BrokenError(f"it is larger than the limit of {MOST_BYTES >> 30} GiB")
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123
        return file.read() if status.st_size < MAP_FROM else mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _parts(data: Any, suffix: str) -> tuple[Parts, str]:
    """The file's parts, and a suffix that names its format if that needs an extra."""
    head, raw = data[:16], suffix if suffix in RAW_SUFFIXES else ""
    if head.startswith(b"\xff\xd8\xff"):
        return containers.jpeg_parts(data), ""
    if head.startswith(b"\x89PNG"):
        return containers.png_parts(data), ""
    if head.startswith(b"RIFF") and head[8:12] == b"WEBP":
        return containers.webp_parts(data), ""
    if head.startswith((b"II*", b"MM\0*", b"II+", b"MM\0+", b"IIR", b"MMOR", b"IIU")):
        return containers.tiff_parts(data), raw
    if head[4:8] == b"ftyp":
        return box_parts(data), raw or ("" if b"avif" in data[8:40] else ".heic")
    if head.startswith(b"FUJIFILM"):
        return containers.raf_parts(data), raw
    if head.startswith(b"GIF8"):
        return Parts([data], whole=data[-2:] == b"\0;"), ""
    if head.startswith(b"BM"):
        return Parts([data], whole=int.from_bytes(head[2:6], "little") == len(data)), ""
    if head and raw:
        return Parts([data]), raw
    raise BrokenError("it is not a picture" if head else "it is empty")


def _why(error: Exception) -> str:
    return str(error) if isinstance(error, BrokenError) else "it is cut off or damaged"


def _facts(parts: Parts, problems: list[str]) -> Facts:
    """The three kinds of metadata, reconciled as in the Metadata Working Group's guidelines 2.0, section 4.2."""

    def attempt(kind: str, read: Callable[[], Any]) -> Any:
        try:
            return read() or {}
        except DAMAGE as error:
            problems.append(f"its {kind} was left out: {_why(error)}")
            return {}

    attempt("PNG text", lambda: containers.unpack_png_texts(parts))
    directories = (tiff.Directory(data) if data else None for data in parts.exif_directories)
    exif = attempt("EXIF", lambda: len(parts.exif) and tiff.exif_facts(tiff.Directory(parts.exif), *directories))
    resources = attempt("IPTC", lambda: iptc.photoshop_resources(parts.photoshop))
    records = parts.iptc or resources.get(iptc.RECORDS, b"")
    older = attempt("IPTC", lambda: records and iptc.iptc_facts(records))
    xmp = attempt("XMP", lambda: parts.xmp and xmp_facts(parts.xmp))

    # A digest that no longer fits shows that a tool changed the IPTC and knew nothing of the XMP.
    digest = resources.get(iptc.DIGEST, b"")
    changed = any(digest) and digest != hashlib.md5(records, usedforsecurity=False).digest()
    first, second = (_uncut(older, xmp), xmp) if changed else (xmp, older)
    found = exif | facts(**second) | facts(**first) | facts(where=exif.get("where"), owner=exif.get("owner"))
    return found | facts(when=exif.get("when") or first.get("when") or second.get("when"),
                         digitized=exif.get("digitized") or xmp.get("digitized"))  # fmt: skip


def _uncut(older: Facts, xmp: Facts) -> Facts:
    """IPTC's keywords, each as XMP has it where IPTC only cut it to 64 bytes or lost its letters."""
    whole = {
        short: tag
        for tag in xmp.get("tags", ())
        for short in (tag.encode()[:64].decode(errors="ignore"), tag.encode("cp1252", "replace")[:64].decode("cp1252"))
    }
    return older | facts(tags=[whole.get(tag, tag) for tag in older.get("tags", ())])
