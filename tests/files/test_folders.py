"""Which files of a tree are photos, and which belong together."""

import os
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tagscout.conf.compose import compose
from tagscout.core.photos import PHOTO_SCHEMA
from tagscout.plugins import pictures
from tagscout.plugins.reader.folder import FolderReader
from tagscout.plugins.reader.folders.shots import shots_in
from tagscout.plugins.reader.folders.walk import Listing

NOON = 1551528000  # 2 March 2019, in UTC


def takeout(**fields):
    return {
        "title": "x",
        "photoTakenTime": {"timestamp": str(NOON)},
        "geoData": {"latitude": 0.0, "longitude": 0.0},
    } | fields


@pytest.mark.parametrize("plugin", compose().readers(), ids=str)
def test_every_reader_keeps_the_contract(plugin, make, tmp_path):
    files = {
        "a.jpg": make.picture(0),
        "b.jpg": make.picture(1),
        "c.jpg": b"broken",
        "t.csv": b"file\na.jpg\nb.jpg\nc.jpg",
    }
    reader, top, workspace = plugin.build(), make.tree(tmp_path, files), tmp_path / ".tagscout"
    (source,) = filter(reader.accepts, [top, top / "t.csv", top / "a.jpg"])
    first, fingerprint = reader.read(source, workspace, None, map), reader.fingerprint(source, workspace)
    assert first.photos.schema == PHOTO_SCHEMA and first.photos["id"].to_pylist()[:2] == ["a.jpg", "b.jpg"]
    assert "c.jpg" in [entry["item"] for entry in first.skipped]
    assert reader.read(source, workspace, first.photos, map) == first
    assert reader.fingerprint(source, workspace) == fingerprint

    status, content = (top / "b.jpg").stat(), make.picture(1)
    while (top / "b.jpg").stat().st_ctime_ns == status.st_ctime_ns:  # the file system's clock moves in ticks
        (top / "b.jpg").write_bytes(content[:-3] + bytes([content[-3] ^ 1]) + content[-2:])
        os.utime(top / "b.jpg", ns=(status.st_atime_ns, status.st_mtime_ns))  # as `exiftool -P` does
    assert reader.fingerprint(source, workspace) != fingerprint
    known = first.photos.set_column(PHOTO_SCHEMA.names.index("pixels"), "pixels", [["kept"] * len(first.photos)])
    a, b, *_ = reader.read(source, workspace, known, map).photos["pixels"].to_pylist()
    assert a == "kept" and b not in ("kept", first.photos["pixels"][1].as_py())


def test_clutter_is_skipped_and_folders_are_albums(read_folder, make):
    names = ["a.jpg", "2019/Rome/b.jpg", ".hidden.jpg", "._a.jpg", ".thumbnails/c.png", "@eaDir/a.jpg/SYNO.jpg"]
    names += ["Cat Previews.lrdata/d.jpg", "workspace/e.jpg", "Thumbs.db", "film.mp4"]
    photos, skipped = read_folder(dict.fromkeys(names, make.picture()))
    assert {name: photo["albums"] for name, photo in photos.items()} == {"a.jpg": [], "2019/Rome/b.jpg": ["2019/Rome"]}
    assert skipped == {"film.mp4": "it is not a picture"}


def test_links_are_followed_once(read_folder, make, tmp_path):
    make.tree(tmp_path, dict.fromkeys(["photos/real/a.jpg", "elsewhere/b.jpg", "private.jpg"], make.picture()))
    links = {
        "alias": "real",
        "real/loop": "..",
        "up": "..",
        "more": "../elsewhere",
        "gone.jpg": "nothing",
        "self": "self",
    }
    for name, target in links.items():
        (tmp_path / "photos" / name).symlink_to(target)
    os.mkfifo(tmp_path / "photos" / "pipe.jpg")
    photos, skipped = read_folder({})
    assert list(photos) == ["more/b.jpg", "real/a.jpg"] and set(skipped) == {"gone.jpg", "pipe.jpg", "self"}


def test_raw_and_jpeg_are_one_photo(read_folder, make):
    raw = make.picture(1, "TIFF", exif=make.exif(tags={315: "Anna"}))
    photos, _ = read_folder(
        {"a.CR2": raw, "a.JPG": make.picture(), "a.xmp": make.xmp(["dog"]), "a.png": make.picture()}
    )
    assert list(photos) == ["a.JPG", "a.png"]
    assert [photos["a.JPG"][name] for name in ("other_files", "owner", "tags")] == [["a.CR2"], "Anna", ["dog"]]


def test_a_missing_extra_is_one_message_and_keeps_the_metadata(read_folder, make, monkeypatch):
    monkeypatch.setattr(pictures, "_installed", lambda module: False)
    heic = make.picture(form="AVIF", exif=make.exif("2019:03:02 12:00:00")).replace(b"avif", b"heic")
    files = {"a.heic": heic, "a.xmp": make.xmp(["dog"]), "b.jpg": heic, "c.dng": make.picture(form="TIFF")}
    photos, skipped = read_folder(files | {"really a jpeg.heic": make.picture()})
    assert (photos["a.heic"]["tags"], photos["a.heic"]["taken_at"]) == (["dog"], datetime(2019, 3, 2, 12))
    assert [bool(photo["pixels"]) for photo in photos.values()] == [False, False, False, True]
    assert list(skipped) == ["2 HEIC files", "1 RAW file"] and ".[heic]" in skipped["2 HEIC files"]


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.text("ab_ .é", min_size=1, max_size=47),
    st.sampled_from(["", ".supplemental-metadata"]),
    st.sampled_from(["", "-edited"]),
)
def test_takeout_names(stem, infix, edited):
    records = {f"{stem}{edited}{mark}.jpg": f"{stem}.jpg{infix}"[:46] + f"{mark}.json" for mark in ("", "(1)", "(12)")}
    shots, spare = shots_in(Listing("", [(name, 0, 0) for name in [*records, *records.values()]], []))
    assert {shot.pictures[0].path: shot.sidecars[0].path for shot in shots} == records and not spare


def test_a_takeout_photo_in_several_albums_is_one(make, tmp_path):
    record = takeout(people=[{"name": "Anna"}], description="Lunch", geoDataExif={"latitude": 1.5, "longitude": 2.5})
    files = {"Album/métadonnées.json": {"title": "Rome 6/10"}, "Album/film.mp4.json": takeout()}
    for name in ("Album/a.jpg", "Photos from 2019/a(1).jpg"):
        files |= {name: make.picture(), name.rpartition("/")[0] + "/a.jpg" + "(1)" * ("(" in name) + ".json": record}
    first = FolderReader().read(make.tree(tmp_path, files), tmp_path, None, map)
    (photo,) = first.photos.to_pylist()
    assert (photo["id"], photo["other_files"]) == ("Photos from 2019/a(1).jpg", ["Album/a.jpg"])
    assert (photo["albums"], photo["people"]) == (["Photos from 2019", "Rome 6/10"], ["Anna"])
    assert (photo["title"], photo["lat"], photo["taken_at"]) == ("Lunch", 1.5, datetime(2019, 3, 2, 12))
    assert [entry["item"] for entry in first.skipped] == ["Album/film.mp4.json"]

    make.tree(tmp_path, {"Later/a.jpg": make.picture(), "Later/a.jpg.json": record})
    assert FolderReader().read(tmp_path, tmp_path, first.photos, map).photos["albums"].to_pylist() == [
        ["Photos from 2019", "Rome 6/10", "Later"]
    ]


@pytest.mark.parametrize(
    ("taken", "hour", "offset"), [("2019:03:02 17:30:00", 17, 330), ("2000:01:01 00:00:00", 12, 0)]
)
def test_takeout_keeps_the_cameras_clock_unless_the_date_was_corrected(read_folder, make, taken, hour, offset):
    photos, _ = read_folder({"a.jpg": make.picture(exif=make.exif(taken)), "a.jpg.json": takeout()})
    assert (photos["a.jpg"]["taken_at"].hour, photos["a.jpg"]["utc_offset"]) == (hour, offset)


def test_a_flickr_export(read_folder, make):
    record = {"name": "Tower", "date_taken": "2013-09-12 19:37:56", "tags": [{"tag": "b c"}, {"tag": "a"}]}
    record |= {"geo": [{"latitude": "43722273", "longitude": "-79410638"}], "groups": [{"name": "Towers"}]}
    files = {f"data/photo_{number}.json": record for number in (1111111, 2222222, 3333333)}
    files["data/albums.json"] = {"albums": [{"title": "Toronto", "photos": ["1111111", "3333333"]}]}
    files |= {"img_20130912_1111111_o.jpg": make.picture(), "2222222_c5ac986ac2_o.jpg": make.picture(1)}
    photos, skipped = read_folder(files)
    assert {name: photo["albums"] for name, photo in photos.items()} == {
        "img_20130912_1111111_o.jpg": ["Toronto"],
        "2222222_c5ac986ac2_o.jpg": [],
        "data/photo_3333333.json": ["Toronto"],
    }
    said = [[photo[name] for name in ("tags", "groups", "title", "lon")] for photo in photos.values()]
    assert said == [[["b c", "a"], ["Towers"], "Tower", -79.410638]] * 3 and not skipped
