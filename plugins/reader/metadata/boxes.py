"""Files made of ISO boxes: HEIC, AVIF and Canon's CR3 (ISO/IEC 14496-12 and 23008-12)."""

import struct
from collections.abc import Iterator
from io import BytesIO
from typing import Any

from tagscout.plugins.reader.metadata.containers import MOST_SEGMENTS, Parts
from tagscout.plugins.reader.metadata.values import BrokenError

_CANON = bytes.fromhex("85c0b687820f11e08111f4ce462b6a48")
_XMP = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")
_EMPTY = memoryview(b"")


def box_parts(data: Any) -> Parts:
    view = memoryview(data)
    if data[8:12] == b"crx ":
        return _cr3_parts(view)
    meta = next((dict(_boxes(body[4:])) for kind, body in _boxes(view) if kind == b"meta"), {})
    if not {b"iinf", b"iloc"} <= meta.keys():
        raise BrokenError("it holds no picture")
    parts, kinds = Parts(), dict(_item_kinds(meta[b"iinf"]))
    for item, pieces in sorted(_item_data(meta[b"iloc"], view, meta.get(b"idat", _EMPTY)).items()):
        kind = kinds.get(item, b"")
        if kind.startswith(b"Exif"):
            body = b"".join(pieces)
            parts.exif = parts.exif or body[4 + int.from_bytes(body[:4]) :]
        elif kind.startswith(b"mime") and b"application/rdf+xml" in kind:
            parts.xmp.append(b"".join(pieces))
        elif not kind.startswith((b"mime", b"uri ")):
            parts.image += pieces
    properties = dict(_boxes(meta.get(b"iprp", _EMPTY))).get(b"ipco", _EMPTY)
    parts.image += [body for kind, body in _boxes(properties) if kind in (b"irot", b"imir")]
    return parts


def _boxes(data: memoryview) -> Iterator[tuple[bytes, memoryview]]:
    at = 0
    for _ in range(MOST_SEGMENTS):
        if at + 8 > len(data):
            return
        (size, kind), header = struct.unpack_from(">I4s", data, at), 8
        if size == 1:
            (size,), header = struct.unpack_from(">Q", data, at + 8), 16
        size = size or len(data) - at
        if size < header or at + size > len(data):
            raise BrokenError("it is cut off")
        yield kind, data[at + header : at + size]
        at += size


def _item_kinds(info: memoryview) -> Iterator[tuple[int, bytes]]:
    """Each item's number, and its type followed by its name and content type."""
    for _, entry in _boxes(info[8 if info[0] else 6 :]):
        end = 8 if entry[0] == 3 else 6
        yield int.from_bytes(entry[4:end]), bytes(entry[end + 2 : end + 200])


def _item_data(locations: memoryview, file: memoryview, inline: memoryview) -> dict[int, list[memoryview]]:
    stream, version, items, total = BytesIO(locations[6:]), locations[0], {}, 0
    (offset_size, length_size), (base_size, index_size) = divmod(locations[4], 16), divmod(locations[5], 16)

    def number(size: int) -> int:
        if len(digits := stream.read(size)) < size:
            raise BrokenError("its list of items is cut off")
        return int.from_bytes(digits)

    for _ in range(number(4 if version == 2 else 2)):
        item = number(4 if version == 2 else 2)
        source = inline if version and number(2) == 1 else file
        _, base, pieces = number(2), number(base_size), []
        for _ in range(number(2)):
            _, start = number(index_size if version else 0), base + number(offset_size)
            size = number(length_size) or len(source) - start
            total += max(size, 1)
            if start + size > len(source) or total > 2 * len(file):
                raise BrokenError("it is cut off")
            pieces.append(source[start : start + size])
        items[item] = pieces
    return items


def _cr3_parts(view: memoryview) -> Parts:
    parts = Parts()
    for kind, body in _boxes(view):
        if kind == b"mdat":
            parts.image.append(body)
        elif kind == b"uuid" and body[:16] == _XMP:
            parts.xmp.append(bytes(body[16:]))
        elif kind == b"moov":
            canon = next((dict(_boxes(inner[16:])) for _, inner in _boxes(body) if inner[:16] == _CANON), {})
            parts.exif, exif, gps = (bytes(canon.get(name, b"")) for name in (b"CMT1", b"CMT2", b"CMT4"))
            parts.exif_directories = (exif, gps)
    return parts
