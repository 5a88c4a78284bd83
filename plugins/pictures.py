"""Open any picture as upright RGB, decoding no more of it than is wanted."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from math import ceil
from pathlib import Path
from typing import BinaryIO, TypeAlias

import numpy as np
from PIL import Image, UnidentifiedImageError

from tagscout.core.errors import UserError, missing_extra

Source: TypeAlias = str | os.PathLike[str] | BinaryIO
Size: TypeAlias = tuple[int, int]
Box: TypeAlias = tuple[int, int, int, int]  # X, Y, W, H

MOST_PIXELS = 250_000_000
MOST_BYTES = 2 * 1024**3
PLAIN_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".avif", ".tif", ".tiff", ".gif", ".bmp"}
)
HEIC_SUFFIXES = frozenset({".heic", ".heif", ".hif"})
RAW_SUFFIXES = frozenset(
    {".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dng", ".erf", ".iiq", ".kdc", ".mef", ".mos", ".mrw", ".nef", ".nrw"}
    | {".orf", ".pef", ".raf", ".rw2", ".rwl", ".sr2", ".srf", ".srw", ".x3f"}
)
SUFFIXES = PLAIN_SUFFIXES | HEIC_SUFFIXES | RAW_SUFFIXES

_EXTRAS = {"heic": (HEIC_SUFFIXES, "pillow_heif"), "raw": (RAW_SUFFIXES, "rawpy")}
_ORIENTATION = 0x0112
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_SIDEWAYS = [_TURNS[orientation] for orientation in (5, 6, 7, 8)]

# Pillow warns above its limit and refuses above twice that, from the header alone.
Image.MAX_IMAGE_PIXELS = MOST_PIXELS // 2
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


class UnreadablePicture(UserError):
    """A file that is missing, cut off, too large, or no picture."""

    def __init__(self, name: str, reason: str) -> None:
        super().__init__(name, reason)
        self.name, self.reason = name, reason

    def __str__(self) -> str:
        return f"Cannot read the picture {self.name}: {self.reason}"


def extra_needed(path: str | os.PathLike[str]) -> str | None:
    """The extra that a file of this name needs, if it is not installed."""
    suffix = Path(path).suffix.lower()
    return next((name for name, (ends, module) in _EXTRAS.items() if suffix in ends and not _installed(module)), None)


@cache
def formats() -> tuple[str, ...]:
    """What to pass to `Image.open`: photo formats only, since Pillow hands some others to outside programs."""
    plain = ("JPEG", "PNG", "WEBP", "AVIF", "TIFF", "GIF", "BMP")
    if not _installed("pillow_heif"):
        return plain
    from pillow_heif import register_heif_opener

    register_heif_opener()
    return (*plain, "HEIF")


def open_picture(source: Source, side: int | None = None, box: Box | None = None) -> Image.Image:
    """The picture, or the `box` of it, which counts pixels of the upright picture at full size.

    With `side` the result may be smaller than the original, but keeps that many pixels each way.
    """
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else str(getattr(source, "name", "given"))
    with _unreadable(name):
        if isinstance(source, str | os.PathLike) and Path(source).stat().st_size > MOST_BYTES:
            raise ValueError(f"it is larger than the limit of {MOST_BYTES >> 30} GiB")
        decode = _develop if Path(name).suffix.lower() in RAW_SUFFIXES and _installed("rawpy") else _decode
        picture, full = decode(source, side, box)
    return _crop(picture, full, box) if box else picture


@cache
def _installed(module: str) -> bool:
    return find_spec(module) is not None


@contextmanager
def _unreadable(name: str) -> Iterator[None]:
    try:
        yield
    except Image.DecompressionBombError:
        raise UnreadablePicture(name, f"it has more than the limit of {MOST_PIXELS:,} pixels") from None
    except Exception as error:  # decoders raise errors of every kind on broken files
        if (extra := extra_needed(name)) and not isinstance(error, FileNotFoundError):
            reason = str(missing_extra(extra, "it"))
        elif isinstance(error, UnidentifiedImageError):
            reason = f"it is none of {', '.join(formats())}"
        else:
            reason = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise UnreadablePicture(name, reason) from error


def _spare(size: Size, side: int | None, box: Box | None) -> float:
    """How many times a picture of this size may be shrunk."""
    return max(1, min(box[2:] if box else size) / side) if side else 1


def _decode(source: Source, side: int | None, box: Box | None) -> tuple[Image.Image, Size]:
    """The upright picture, and its full size."""
    with Image.open(source, formats=formats()) as picture:
        full, spare = picture.size, _spare(picture.size, side, box)
        if spare >= 2:
            picture.draft(None, (ceil(full[0] / spare), ceil(full[1] / spare)))
        picture.load()  # a TIFF turns upright here, and drops its orientation
        turn = _turn(picture)
    if turn is None:
        return _rgb(picture), full
    return _rgb(picture).transpose(turn), full[::-1] if turn in _SIDEWAYS else full


def _develop(source: Source, side: int | None, box: Box | None) -> tuple[Image.Image, Size]:
    """As `_decode`, for camera RAW."""
    import rawpy

    with rawpy.imread(os.fspath(source) if isinstance(source, os.PathLike) else source) as raw:
        size = raw.sizes.width, raw.sizes.height
        if size[0] * size[1] > MOST_PIXELS:
            raise Image.DecompressionBombError
        half = _spare(size, side, box) >= 2
        picture = Image.fromarray(raw.postprocess(half_size=half, use_camera_wb=True).squeeze())
        full = size[::-1] if raw.sizes.flip & 4 else size
    return _rgb(picture), full if half else picture.size


def _turn(picture: Image.Image) -> Image.Transpose | None:
    try:
        return _TURNS.get(picture.getexif().get(_ORIENTATION, 1))
    except Exception:  # broken EXIF costs the orientation, not the picture
        return None


def _rgb(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith(("I", "F")):  # `convert` would clip these at 255
        levels = np.nan_to_num(np.asarray(picture, np.float32))
        white = 65535 if picture.mode.startswith("I;16") else max(float(levels.max()), 1)
        picture = Image.fromarray((levels * (255 / white)).clip(0, 255).round().astype(np.uint8))
    if picture.has_transparency_data:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    return picture if picture.mode == "RGB" else picture.convert("RGB")


def _crop(picture: Image.Image, full: Size, box: Box) -> Image.Image:
    (across, down), (x, y, width, height) = full, box
    if min(x, y) < 0 or min(width, height) < 1 or x + width > across or y + height > down:
        raise UserError(
            f"The box {x},{y},{width},{height} is not inside the picture ({across} × {down} pixels). "
            "Give X,Y,W,H from its top left corner."
        )
    wide, high = picture.width / across, picture.height / down
    return picture.crop((x * wide, y * high, (x + width) * wide, (y + height) * high))
