"""Small copies of pictures, without metadata, made once and kept in the workspace."""

import os
from contextlib import suppress
from functools import lru_cache
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from threading import BoundedSemaphore
from typing import Literal

from PIL import Image, ImageCms

from tagscout.plugins.pictures import UnreadablePicture, open_picture
from tagscout.plugins.reader.folders.walk import version
from tagscout.store.files import write_whole
from tagscout.store.store import Store

Size = Literal["small", "large"]
SIDES = {"small": 400, "large": 1440}  # of the shorter side, at most
WIDEST = 3  # a panorama's longer side is held to this many times that

_decoders = BoundedSemaphore(os.cpu_count() or 1)  # each may hold a whole picture in memory


def thumbnail(store: Store, picture: Path, size: Size) -> bytes:
    """An upright sRGB JPEG that holds nothing but pixels."""
    name = sha256(repr((_version(picture), SIDES[size])).encode()).hexdigest()[:32]
    kept = store.root / "thumbnails" / name[:2] / f"{name}.jpg"
    with suppress(OSError):
        os.utime(kept)  # pruning spares those that were shown lately
        return kept.read_bytes()
    with _decoders:
        content = _shrink(picture, SIDES[size])
    with suppress(OSError):  # on a full disk the picture still shows
        write_whole(kept, content, durable=False)
    return content


def full_size(picture: Path) -> tuple[int, int]:
    """The width and height that a box is measured against."""
    return _full_size(*_version(picture))


@lru_cache(maxsize=256)
def _full_size(picture: Path, *_stat: int) -> tuple[int, int]:
    with _decoders:
        return open_picture(picture).size


def _version(picture: Path) -> tuple[Path, int, int]:
    try:
        stat = picture.stat()
    except OSError as error:
        raise UnreadablePicture(str(picture), str(error.strerror)) from None
    return picture, stat.st_size, version(stat)


def _shrink(path: Path, side: int) -> bytes:
    picture = open_picture(path, side)
    longest = min(side * max(picture.size) // min(picture.size), side * WIDEST)
    picture.thumbnail((longest, longest))
    if profile := picture.info.get("icc_profile"):
        with suppress(ImageCms.PyCMSError):  # broken, or for a mode that the picture no longer has
            ImageCms.profileToProfile(picture, BytesIO(profile), ImageCms.createProfile("sRGB"), inPlace=True)
    bare = Image.frombytes("RGB", picture.size, picture.tobytes())  # `save` would carry over parts of `info`
    bare.save(content := BytesIO(), "JPEG", quality=85)
    return content.getvalue()
