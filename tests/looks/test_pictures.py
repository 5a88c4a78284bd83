import io
import pickle
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps

from tagscout.core.errors import UserError
from tagscout.plugins import pictures
from tagscout.plugins.pictures import UnreadablePicture, open_picture


def difference(one, other):
    assert one.mode == "RGB"
    return np.abs(np.asarray(one, float) - np.asarray(other.resize(one.size))).mean()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "TIFF", "HEIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_format_comes_upright_whatever_its_name(tmp_path, draw, kind, orientation):
    if kind not in pictures.formats():
        pytest.skip("needs the heic extra")
    stored = draw(0, (64, 48))
    stored.getexif()[0x0112] = orientation
    upright = ImageOps.exif_transpose(stored)
    stored.save(tmp_path / "a.JPG", kind, exif=stored.getexif().tobytes(), quality=95 if kind != "TIFF" else None)
    opened = open_picture(tmp_path / "a.JPG")
    assert opened.size == upright.size == open_picture(tmp_path / "a.JPG", box=(0, 0, *upright.size)).size
    assert difference(opened, upright) < 15


def test_sixteen_bits_cmyk_and_alpha_keep_their_look(tmp_path, draw):
    colour, grey = draw(0), draw(0).convert("L")
    Image.fromarray(np.asarray(grey, np.uint16) * 257).save(tmp_path / "deep.png")
    colour.convert("CMYK").save(tmp_path / "print.jpg", quality=95)
    Image.new("RGBA", (8, 8), (9, 9, 9, 0)).save(tmp_path / "clear.png")
    assert difference(open_picture(tmp_path / "deep.png"), grey.convert("RGB")) == 0
    assert difference(open_picture(tmp_path / "print.jpg"), colour) < 3
    assert open_picture(tmp_path / "clear.png").getpixel((0, 0)) == (255, 255, 255)


def test_a_box_counts_upright_full_size_pixels_even_when_less_is_decoded(draw):
    upright, exif, file = draw(0, (1201, 1603)), Image.Exif(), io.BytesIO()
    exif[0x0112] = 6
    upright.transpose(Image.Transpose.ROTATE_90).save(file, "JPEG", exif=exif)
    assert open_picture(file, side=224).size == (301, 401)
    part = open_picture(file, side=100, box=(701, 1003, 500, 600))
    assert 100 <= part.width < 200
    assert difference(part, upright.crop((701, 1003, 1201, 1603))) < 6
    for box in (702, 1003, 500, 600), (-1, 0, 5, 5), (0, 0, 0, 5):
        with pytest.raises(UserError, match="1201 × 1603"):
            open_picture(file, side=100, box=box)


def test_broken_exif_costs_only_the_orientation(tmp_path, draw):
    draw(0).save(tmp_path / "a.png", exif=b"Exif\0\0not a TIFF header")
    assert open_picture(tmp_path / "a.png").size == draw(0).size


def test_unreadable_files_raise_one_error_with_the_reason(tmp_path, draw, monkeypatch):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    draw(0).save(whole := io.BytesIO(), "JPEG")
    vast = b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + struct.pack(">IIB4x", 16000, 16000, 8)) + chunk(b"IDAT")
    cases = {
        "cut.jpg": (whole.getvalue()[:2000], "truncated"),
        "empty.jpg": (b"", "none of JPEG"),
        "script.png": (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "none of JPEG"),
        "vast.png": (vast, "250,000,000 pixels"),
        "camera.nef": (b"raw data", "'raw' extra"),
    }
    monkeypatch.setattr(pictures, "_installed", lambda module: module != "rawpy")
    for name, (content, reason) in cases.items():
        (tmp_path / name).write_bytes(content)
        with pytest.raises(UnreadablePicture, match=reason) as caught:
            open_picture(tmp_path / name)
        assert name in str(pickle.loads(pickle.dumps(caught.value)))
    with pytest.raises(UnreadablePicture, match="No such file"):
        open_picture(tmp_path / "gone.jpg")


def test_camera_raw_is_developed_upright(tmp_path):
    pytest.importorskip("rawpy")
    sensor = np.full((128, 256), 3000, np.uint16)
    sensor[:, :128] = 40_000
    dng = {50706: b"\1\4\0\0", 33421: (2, 2), 33422: b"\0\1\1\2", 271: "Maker", 272: "Model", 274: 6}
    Image.fromarray(sensor).save(file := io.BytesIO(), "TIFF", tiffinfo=dng)
    grey, mosaic = (struct.pack("<HHIH", 262, 3, 1, meaning) for meaning in (1, 32803))
    (tmp_path / "a.DNG").write_bytes(file.getvalue().replace(grey, mosaic))
    assert open_picture(tmp_path / "a.DNG").size == (128, 256)
    top, bottom = (open_picture(tmp_path / "a.DNG", 32, (0, y, 128, 100)) for y in (0, 156))
    assert top.size == (64, 50)
    assert np.mean(top) > 2 * np.mean(bottom)
