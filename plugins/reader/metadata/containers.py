"""Picture files, taken apart into image data and metadata without decoding a pixel.

The format is told by the first bytes, never by the name.
"""

import re
import struct
import zlib
from dataclasses import dataclass, field
from typing import Any

from tagscout.plugins.reader.metadata import tiff
from tagscout.plugins.reader.metadata.values import MOST_METADATA_BYTES, BrokenError

MOST_SEGMENTS, MOST_PNG_TEXTS = 1 << 20, 8
_XMP, _EXTENDED_XMP = b"http://ns.adobe.com/xap/1.0/\0", b"http://ns.adobe.com/xmp/extension/\0"
_JPEG_MARKER = re.compile(rb"\xff[^\x00\xff]")
_PNG_METADATA = re.compile(rb"XML:com\.adobe\.xmp\0|Raw profile type (?i:xmp|exif|app1|iptc|8bim)\0")
_PNG_PICTURE = (b"IHDR", b"PLTE", b"tRNS", b"IDAT")
_WEBP_PICTURE = (b"VP8 ", b"VP8L", b"ALPH", b"ANMF")


@dataclass
class Parts:
    image: list[Any] = field(default_factory=list)  # views of the bytes that make the picture
    whole: bool = True  # False if the file ends before its format says it does
    exif: Any = b""
    exif_directories: tuple[bytes, ...] = ()  # CR3 keeps the EXIF and GPS directories apart
    xmp: list[bytes] = field(default_factory=list)
    iptc: bytes = b""
    photoshop: bytes = b""
    png_texts: list[tuple[bytes, memoryview]] = field(default_factory=list)  # still packed


def jpeg_parts(data: Any) -> Parts:
    parts, view, at, extended = Parts(), memoryview(data), 2, dict[bytes, bytes]()
    for _ in range(MOST_SEGMENTS):
        if not (marker := _JPEG_MARKER.search(data, at)):
            break
        at = marker.end()
        kind, end = data[at - 1], at + int.from_bytes(data[at : at + 2])
        if kind == 0xDA:  # the scan runs to the closing marker
            close = data.rfind(b"\xff\xd9", at)
            parts.whole = close > 0
            parts.image.append(view[at : close if parts.whole else None])
            if extended:
                parts.xmp.append(b"".join(extended[offset] for offset in sorted(extended)))
            return parts
        if kind == 0xE1:
            body = data[at + 2 : end]
            if body.startswith(b"Exif\0"):
                parts.exif = parts.exif or body[6:]
            elif body.startswith(_XMP):
                parts.xmp.append(body[len(_XMP) :])
            elif body.startswith(_EXTENDED_XMP):  # after its name come a digest, the full size and this piece's offset
                extended[body[71:75]] = body[75:]
        elif kind == 0xED and len(parts.photoshop) < MOST_METADATA_BYTES:
            parts.photoshop += data[at + 2 : end].removeprefix(b"Photoshop 3.0\0")
        elif kind < 0xE0:
            parts.image.append(view[at - 1 : end])
        at = end
    raise BrokenError("it is cut off")


def png_parts(data: Any) -> Parts:
    parts, view, at = Parts(whole=False), memoryview(data), 8
    for _ in range(MOST_SEGMENTS):
        if at + 12 > len(data):
            break
        size, kind = struct.unpack_from(">I4s", data, at)
        body, at = view[at + 8 : at + 8 + size], at + 12 + size
        if kind in _PNG_PICTURE:
            parts.image.append(body)
        elif kind == b"eXIf":
            parts.exif = bytes(body).removeprefix(b"Exif\0\0")
        elif kind in (b"iTXt", b"zTXt", b"tEXt") and _PNG_METADATA.match(body):
            parts.png_texts.append((kind, body))
        elif kind == b"IEND":
            parts.whole = True
            break
    return parts


def unpack_png_texts(parts: Parts) -> None:
    """Add the XMP, and the hexadecimal profiles that ImageMagick and ExifTool write, from a PNG's texts."""
    for kind, body in parts.png_texts[:MOST_PNG_TEXTS]:
        name = bytes(body[:80]).partition(b"\0")[0]
        text, packed = bytes(body[len(name) + 1 :]), kind == b"zTXt"
        if kind == b"iTXt":
            text, packed = text[2:].split(b"\0", 2)[2], bool(text[0])
        elif packed:
            text = text[1:]
        if packed:
            text = zlib.decompressobj().decompress(text, MOST_METADATA_BYTES + 1)
        profile = name.removeprefix(b"Raw profile type ").lower()
        if name.startswith(b"Raw"):
            text = bytes.fromhex(text.split(b"\n", 3)[3].decode())
        if profile.endswith(b"xmp"):
            parts.xmp.append(text)
        elif profile in (b"exif", b"app1"):
            parts.exif = parts.exif or text.removeprefix(b"Exif\0\0")
        elif text.startswith(b"8BIM"):
            parts.photoshop = text
        elif profile == b"iptc":
            parts.iptc = text


def webp_parts(data: Any) -> Parts:
    end = 8 + int.from_bytes(data[4:8], "little")
    parts, view, at = Parts(whole=end <= len(data)), memoryview(data), 12
    for _ in range(MOST_SEGMENTS):
        if at + 8 > min(end, len(data)):
            break
        kind, size = struct.unpack_from("<4sI", data, at)
        body, at = view[at + 8 : at + 8 + size], at + 8 + size + size % 2
        if kind in _WEBP_PICTURE:
            parts.image.append(body)
        elif kind == b"EXIF":
            parts.exif = bytes(body).removeprefix(b"Exif\0\0")
        elif kind == b"XMP ":
            parts.xmp.append(bytes(body))
    return parts


def tiff_parts(data: Any) -> Parts:
    first = tiff.Directory(data)
    image = list(tiff.image_data(first))
    found = any(isinstance(piece, memoryview) for piece in image)  # some RAW formats keep their pixels elsewhere
    xmp = list(filter(None, [first.raw(tiff.XMP)]))
    return Parts(
        image if found else [data], exif=data, xmp=xmp, iptc=first.raw(tiff.IPTC), photoshop=first.raw(tiff.PHOTOSHOP)
    )


def raf_parts(data: Any) -> Parts:
    """Fujifilm's RAW keeps its metadata in a JPEG preview."""
    start, size = struct.unpack_from(">II", data, 84)
    return jpeg_parts(data[start : start + size])
