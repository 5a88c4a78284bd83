"""TIFF directories: the form of EXIF, of TIFF pictures and of most camera RAW."""

import struct
from collections.abc import Iterator
from typing import Any

from tagscout.plugins.reader.metadata.values import BrokenError, Facts, best_time, distinct, facts, text_of, when, where

ORIENTATION, ARTIST, SUB_DIRECTORIES, XMP, IPTC, PHOTOSHOP, EXIF, GPS = 274, 315, 330, 700, 33723, 34377, 34665, 34853
TAKEN, DIGITIZED, TAKEN_OFFSET, DIGITIZED_OFFSET = 36867, 36868, 36881, 36882
WINDOWS_TITLE, WINDOWS_AUTHOR, WINDOWS_KEYWORDS = 40091, 40093, 40094
LAYOUT = (256, 257, 258, 259, 262, 320)  # size, depth, compression, colour model and palette
PIECES = ((273, 279), (324, 325))  # offsets and lengths of strips, and of tiles
MOST_ENTRIES, MOST_VALUES = 4096, 1 << 20

# For each type of value: its struct code, and how many of those make one value.
_TYPES = dict(enumerate(["B", "B", "H", "I", "II", "b", "B", "h", "i", "ii", "f", "d", "I"], 1)) | {16: "Q", 18: "Q"}
_SIZES = {kind: struct.calcsize("<" + code) for kind, code in _TYPES.items()}


class Directory:
    """One directory's entries; a value is read when it is asked for."""

    def __init__(self, data: Any, at: int | None = None) -> None:
        if data[:2] not in (b"II", b"MM"):
            raise BrokenError("it has no TIFF header")
        self.data, self.order = data, "<" if data[:2] == b"II" else ">"
        big = data[2:4] in (b"+\0", b"\0+")  # BigTIFF
        self.pointer, counter, width = (self.order + "Q", "Q", 8) if big else (self.order + "I", "H", 4)
        at = struct.unpack_from(self.pointer, data, width)[0] if at is None else at
        (count,) = struct.unpack_from(self.order + counter, data, at)
        if count > MOST_ENTRIES:
            raise BrokenError("it is damaged")
        start, entry = at + (8 if big else 2), f"{self.order}HH{self.pointer[1]}{width}s"
        table = self._slice(start, count * (4 + 2 * width))
        self.entries = {fields[0]: fields for fields in struct.iter_unpack(entry, table)}

    def _slice(self, start: int, size: int) -> Any:
        if start + size > len(self.data):
            raise BrokenError("it is cut off")
        return self.data[start : start + size]

    def raw(self, tag: int) -> bytes:
        if tag not in self.entries:
            return b""
        _, kind, count, inline = self.entries[tag]
        size = _SIZES.get(kind, 0) * count
        return inline[:size] if size <= len(inline) else self._slice(struct.unpack(self.pointer, inline)[0], size)

    def text(self, tag: int) -> str:
        return text_of(self.raw(tag))

    def numbers(self, tag: int) -> tuple[Any, ...]:
        """A tag's numbers; a fraction gives two."""
        _, kind, count, _ = self.entries.get(tag, (tag, 0, 0, b""))
        if kind not in _TYPES or count > MOST_VALUES:
            return ()
        return struct.unpack(f"{self.order}{count * len(_TYPES[kind])}{_TYPES[kind][0]}", self.raw(tag))

    def children(self, tag: int) -> list["Directory"]:
        return [Directory(self.data, int(at)) for at in self.numbers(tag)[:16] if at]


def image_data(first: Directory) -> Iterator[Any]:
    """The parts of a TIFF file that make its picture."""
    for directory in (first, *first.children(SUB_DIRECTORIES)):
        yield repr([directory.numbers(tag) for tag in LAYOUT]).encode()
        for offsets, lengths in PIECES:
            pieces = list(zip(directory.numbers(offsets), directory.numbers(lengths), strict=False))
            if sum(size for _, size in pieces) > len(first.data) or any(sum(it) > len(first.data) for it in pieces):
                raise BrokenError("it is cut off")
            yield from (memoryview(first.data)[start : start + size] for start, size in pieces)


def exif_facts(first: Directory, exif: Directory | None = None, gps: Directory | None = None) -> Facts:
    """What a first directory says, with the EXIF and GPS directories that it points to."""
    exif = exif or next(iter(first.children(EXIF)), first)
    gps = gps or next(iter(first.children(GPS)), None)
    title, author, keywords = (
        first.raw(tag).decode("utf-16-le", "ignore").strip("\0 ")
        for tag in (WINDOWS_TITLE, WINDOWS_AUTHOR, WINDOWS_KEYWORDS)
    )
    return facts(
        tags=distinct(keywords.split(";")),
        title=title,
        owner=first.text(ARTIST) or author,
        when=best_time(when(exif.text(TAKEN) + exif.text(TAKEN_OFFSET)), when(first.text(TAKEN))),
        digitized=when(exif.text(DIGITIZED) + exif.text(DIGITIZED_OFFSET)),
        where=gps and where(_degrees(gps, 1, "S"), _degrees(gps, 3, "W")),
    )


def _degrees(gps: Directory, side: int, negative: str) -> float | None:
    numbers = gps.numbers(side + 1)
    if len(numbers) < 2 or not numbers[1]:
        return None
    size = sum(
        top / bottom / unit
        for top, bottom, unit in zip(numbers[::2], numbers[1::2], (1, 60, 3600), strict=False)
        if bottom
    )
    return -abs(size) if gps.text(side).upper().startswith(negative) else size
