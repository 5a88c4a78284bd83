"""Makers of small pictures and sidecars, and ExifTool as a second opinion."""

import io
import json
import os
import shutil
import subprocess
from xml.sax.saxutils import escape

import numpy as np
import pytest
from PIL import Image

from tagscout.plugins.reader.folder import FolderReader

NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "crs": "http://ns.adobe.com/camera-raw-settings/1.0/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
}


class Make:
    @staticmethod
    def xmp(tags=None, paths=None, more="", attributes=""):
        lists = "".join(
            f"<{name}><rdf:Bag>{''.join(f'<rdf:li>{escape(it)}</rdf:li>' for it in items)}</rdf:Bag></{name}>"
            for name, items in (("dc:subject", tags), ("lr:hierarchicalSubject", paths))
            if items is not None
        )
        declared = " ".join(f'xmlns:{prefix}="{uri}"' for prefix, uri in NAMESPACES.items())
        body = f'<rdf:Description rdf:about="" {attributes}>{lists}{more}</rdf:Description>'
        return f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF {declared}>{body}</rdf:RDF></x:xmpmeta>'.encode()

    @staticmethod
    def exif(taken=None, offset=None, gps=None, tags=None):
        exif = Image.Exif()
        exif.update(tags or {})
        if taken:
            exif[34665] = {36867: taken} | ({36881: offset} if offset else {})
        if gps:
            lat, lon = gps
            exif[34853] = {1: "NS"[lat < 0], 2: (abs(lat), 0, 0), 3: "EW"[lon < 0], 4: (0, abs(lon) * 60, 0)}
        return exif.tobytes()

    @staticmethod
    def picture(seed=0, form="JPEG", **metadata):
        pixels = np.random.default_rng(seed).integers(0, 256, (16, 24, 3), np.uint8)
        Image.fromarray(pixels).save(file := io.BytesIO(), form, **metadata)
        return file.getvalue()

    @staticmethod
    def tree(top, files):
        """Write bytes as they are, and anything else as JSON."""
        for name, content in files.items():
            (top / name).parent.mkdir(parents=True, exist_ok=True)
            (top / name).write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return top


@pytest.fixture(scope="session")
def make():
    return Make


@pytest.fixture
def read_folder(tmp_path, make):
    """`read_folder(files)` writes them, and returns the photos by id and the reasons by skipped item."""

    def read_folder(files, top=tmp_path / "photos"):
        reading = FolderReader().read(make.tree(top, files), top / "workspace", None, map)
        photos = {photo["id"]: photo for photo in reading.photos.to_pylist()}
        return photos, {entry["item"]: entry["reason"] for entry in reading.skipped}

    return read_folder


@pytest.fixture(scope="session")
def exiftool():
    """`exiftool(*arguments)` returns what it prints."""
    if not shutil.which("exiftool") and os.environ.get("CI") != "true":
        pytest.skip("ExifTool is not installed")
    return lambda *arguments: subprocess.run(["exiftool", *arguments], capture_output=True, check=True).stdout
