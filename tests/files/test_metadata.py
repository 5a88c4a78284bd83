"""What one picture and its sidecars say, and which source wins."""

import hashlib
import struct
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, PngImagePlugin

from tagscout.core.errors import UserError
from tagscout.plugins.exporter.packets import with_keywords
from tagscout.plugins.reader.folder import read_photo
from tagscout.plugins.reader.metadata.picture import read_picture
from tagscout.plugins.reader.metadata.records import flickr_albums, record_facts, takeout_album
from tagscout.plugins.reader.metadata.values import BrokenError
from tagscout.plugins.reader.metadata.xmp import xmp_facts

seeded = settings(derandomize=True, deadline=None, max_examples=100, database=None)
FORMS = ["JPEG", "PNG", "WEBP", "AVIF", "TIFF"]


def tagged(make, form, tags):
    xmp, exif = make.xmp(tags), make.exif("2019:03:02 12:00:00", "-03:30", (-33.5, -70.25), {315: "Anna"})
    if form == "PNG":
        (texts := PngImagePlugin.PngInfo()).add_itxt("XML:com.adobe.xmp", xmp.decode(), zip=True)
        return make.picture(form=form, exif=exif, pnginfo=texts)
    if form == "TIFF":
        (directory := Image.Exif()).load(exif)
        directory[700] = xmp
        return make.picture(form=form, exif=directory)
    return make.picture(form=form, exif=exif, xmp=xmp)


def segment(marker, body):
    return struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body


def with_iptc(jpeg, keywords, digest=None):
    records = b"".join(struct.pack(">BBBH", 0x1C, 2, 25, len(word)) + word for word in keywords)
    resources = {0x404: records} | ({0x425: hashlib.md5(digest(records)).digest()} if digest else {})
    body = b"".join(
        b"8BIM" + struct.pack(">HHI", kind, 0, len(it)) + it + b"\0" * (len(it) % 2) for kind, it in resources.items()
    )
    return jpeg[:2] + segment(0xED, b"Photoshop 3.0\0" + body) + jpeg[2:]


@pytest.mark.parametrize("form", FORMS)
def test_every_format_under_a_wrong_name(read_folder, make, form):
    files = {"a.JPG": tagged(make, form, ["犬", "b & c"]), "bare.png": make.picture(form=form)}
    photos, skipped = read_folder(files | {"other.png": make.picture(1, form)})
    photo = photos["a.JPG"]
    assert (photo["tags"], photo["owner"], photo["lat"], photo["lon"]) == (["犬", "b & c"], "Anna", -33.5, -70.25)
    assert (photo["taken_at"], photo["utc_offset"]) == (datetime(2019, 3, 2, 12), -210)
    assert photo["pixels"] == photos["bare.png"]["pixels"] != photos["other.png"]["pixels"]
    assert not skipped


def test_what_exiftool_writes_is_read_and_leaves_the_hash(read_folder, make, exiftool, tmp_path):
    before, _ = read_folder({f"a.{form.lower()}": make.picture(form=form) for form in FORMS})
    exiftool(
        *("-overwrite_original", "-Keywords=Zürich", "-Subject=Zürich", "-HierarchicalSubject=Orte|Zürich"),
        *("-PersonInImage=Bo", "-RegionPersonDisplayName=Cy", "-XMP:Title=See", "-XMP:City=Zürich"),
        *("-DateTimeOriginal=2019:03:02 12:00:00", "-GPSLatitude*=47.37", "-GPSLongitude*=-8.54", tmp_path / "photos"),
    )
    photos, skipped = read_folder({})
    assert len(photos) == len(FORMS) and not skipped
    for name, photo in photos.items():
        assert (photo["tags"], photo["hierarchies"], photo["people"]) == (["Zürich"], ["Orte|Zürich"], ["Cy", "Bo"])
        assert (photo["title"], photo["place"], photo["taken_at"]) == ("See", "Zürich", datetime(2019, 3, 2, 12))
        assert (photo["lat"], photo["lon"]) == pytest.approx((47.37, -8.54))
        assert photo["pixels"] == before[name]["pixels"]


def test_iptc_as_imagemagick_puts_it_in_a_png(read_folder, make):
    record = b"\x1c\x02\x19\x00\x03sun"
    texts = PngImagePlugin.PngInfo()
    texts.add_text("Raw profile type iptc", f"\nIPTC profile\n{len(record):8}\n{record.hex()}\n", zip=True)
    assert read_folder({"a.png": make.picture(form="PNG", pnginfo=texts)})[0]["a.png"]["tags"] == ["sun"]


def test_a_turned_photo_has_other_pixels(read_folder, make):
    photos, _ = read_folder({f"{turn}.jpg": make.picture(exif=make.exif(tags={274: turn})) for turn in range(1, 9)})
    assert len({photo["pixels"] for photo in photos.values()}) == 8


@pytest.mark.parametrize(
    ("xmp", "digest", "tags"),
    [
        (None, None, ["España", "?"]),
        (["new", "犬"], None, ["new", "犬"]),
        (["new", "犬"], lambda records: records, ["new", "犬"]),
        (["new", "犬"], lambda records: b"earlier records", ["España", "犬"]),
    ],
)
def test_iptc_wins_only_if_its_digest_shows_a_later_change(read_folder, make, xmp, digest, tags):
    jpeg = make.picture(xmp=make.xmp(xmp), exif=make.exif(tags={40094: "windows".encode("utf-16-le")}))
    photos, _ = read_folder({"a.jpg": with_iptc(jpeg, ["España".encode("cp1252"), b"?"], digest)})
    assert photos["a.jpg"]["tags"] == tags


def test_windows_keywords(read_folder, make):
    photos, _ = read_folder({"a.jpg": make.picture(exif=make.exif(tags={40094: "Köln;犬\0".encode("utf-16-le")}))})
    assert photos["a.jpg"]["tags"] == ["Köln", "犬"]


def test_faces_and_digikam_hierarchies(make):
    regions = (
        '<mwg-rs:Regions rdf:parseType="Resource"><mwg-rs:RegionList><rdf:Bag>'
        '<rdf:li><rdf:Description mwg-rs:Name="Anna" mwg-rs:Type="Face"/></rdf:li>'
        '<rdf:li rdf:parseType="Resource"><mwg-rs:Name>Rex</mwg-rs:Name><mwg-rs:Type>Pet</mwg-rs:Type></rdf:li>'
        '<rdf:li mwg-rs:Name="point 3" mwg-rs:Type="Focus"/></rdf:Bag></mwg-rs:RegionList></mwg-rs:Regions>'
        "<digiKam:TagsList><rdf:Seq><rdf:li>Animals/Rex</rdf:li></rdf:Seq></digiKam:TagsList>"
    )
    assert xmp_facts([make.xmp(more=regions)]) == {
        "people": ["Anna", "Rex"],
        "tags": ["Rex"],
        "hierarchies": ["Animals|Rex"],
    }


def test_a_sidecar_wins_field_by_field(read_folder, make, tmp_path):
    moved = 'exif:GPSLatitude="50,56.4N" exif:GPSLongitude="6,57,36W" exif:DateTimeOriginal="2019-03-02"'
    files = {f"{name}.jpg": tagged(make, "JPEG", ["embedded"]) for name in "abc"}
    files |= {"a.xmp": make.xmp(["short"], attributes=moved), "a.jpg.xmp": make.xmp(["long"])}
    photos, _ = read_folder(files | {"b.XMP": make.xmp([]), "c.xmp": make.xmp()})
    assert [photo["tags"] for photo in photos.values()] == [["long"], [], ["embedded"]]
    a = photos["a.jpg"]
    assert (a["lat"], a["lon"]) == pytest.approx((50.94, -6.96))
    assert (a["owner"], a["taken_at"]) == ("Anna", datetime(2019, 3, 2, 12))
    path = str(tmp_path / "photos" / "a.jpg")
    assert read_photo(path) == a | {"id": path, "file": path, "stamp": None}


@pytest.mark.parametrize("taken", ["0000:00:00 00:00:00", "1950:00:01 00:00:00", "    :  :     :  :  "])
def test_what_is_not_a_fact_is_missing(read_folder, make, taken):
    photos, skipped = read_folder({"a.jpg": make.picture(exif=make.exif(taken, gps=(0, 0)))})
    assert [photos["a.jpg"][name] for name in ("taken_at", "lat", "lon")] == [None] * 3 and not skipped


@pytest.mark.parametrize("form", [*FORMS, "GIF", "BMP"])
def test_a_cut_off_picture_costs_only_itself(read_folder, make, form):
    whole = make.picture(form=form)
    photos, skipped = read_folder({"cut.jpg": whole[:-60], "whole.jpg": whole})
    assert list(photos) == ["whole.jpg"] and "cut off" in skipped["cut.jpg"]


def test_broken_metadata_costs_only_itself(read_folder, make):
    photos, skipped = read_folder({"a.jpg": make.picture(exif=b"Exif\0\0II*\0\xff\xff\0\0", xmp=make.xmp(["kept"]))})
    assert photos["a.jpg"]["tags"] == ["kept"] and "EXIF" in skipped["a.jpg"]


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.xmp", lambda: b"<x", "well-formed"),
        ("a.xmp", lambda: b'<!DOCTYPE x [<!ENTITY a "b">]><x>&a;</x>', "DOCTYPE"),
        ("a.xmp", lambda: '<!DOCTYPE x [<!ENTITY a "b">]><x>&a;</x>'.encode("utf-16"), "DOCTYPE"),
        ("a.xmp", lambda: b"<x>" * 5000 + b"</x>" * 5000, "nested"),
        ("a.xmp", lambda: b"<x/>" * 2_000_000, "elements"),
        ("a.xmp", lambda: b" " * (17 << 20), "16 MiB"),
        ("a.jpg.json", lambda: b"{", "JSON"),
        ("a.jpg.json", lambda: b"[" * 100_000, "nested"),
        ("a.jpg.json", lambda: b" " * (17 << 20), "16 MiB"),
    ],
)
def test_a_bad_sidecar_costs_only_itself(read_folder, make, name, content, reason):
    photos, skipped = read_folder({"a.jpg": make.picture(xmp=make.xmp(["kept"])), name: content()})
    assert photos["a.jpg"]["tags"] == ["kept"] and reason in skipped[name]


def test_the_limit_of_tags(read_folder, make):
    photos, skipped = read_folder({"a.jpg": make.picture(), "a.xmp": make.xmp(map(str, range(5001)))})
    assert not photos["a.jpg"]["tags"] and "5,000" in skipped["a.jpg"]


def test_an_outside_file_that_is_no_picture(tmp_path):
    with pytest.raises(UserError, match=r"a\.jpg: No such file"):
        read_photo(tmp_path / "a.jpg")


def test_xmp_that_overflows_a_jpeg_segment(read_folder, make):
    packet, jpeg = make.xmp(["far"]), make.picture(xmp=make.xmp())
    name = b"http://ns.adobe.com/xmp/extension/\0" + b"0" * 32
    pieces = [segment(0xE1, name + struct.pack(">II", len(packet), at) + packet[at : at + 400]) for at in (400, 0)]
    photos, _ = read_folder({"a.jpg": jpeg[:2] + b"".join(pieces) + jpeg[2:]})
    assert photos["a.jpg"]["tags"] == ["far"]


def test_raw_containers_that_are_not_tiff(read_folder, make):
    def box(kind, body):
        return struct.pack(">I", len(body) + 8) + kind + body

    first, exif = (make.exif(tags=tags)[6:] for tags in ({315: "Anna"}, {36867: "2019:03:02 12:00:00"}))
    canon = bytes.fromhex("85c0b687820f11e08111f4ce462b6a48") + box(b"CMT1", first) + box(b"CMT2", exif)
    cr3 = box(b"ftyp", b"crx ") + box(b"moov", box(b"uuid", canon)) + box(b"mdat", b"pixels")
    preview = tagged(make, "JPEG", [])
    photos, _ = read_folder(
        {"a.cr3": cr3, "b.raf": b"FUJIFILM".ljust(84) + struct.pack(">II", 92, len(preview)) + preview}
    )
    assert [(it["owner"], it["taken_at"]) for it in photos.values()] == [("Anna", datetime(2019, 3, 2, 12))] * 2


@pytest.mark.parametrize("form", FORMS)
def test_any_damage_is_survived(make, tmp_path, form):
    whole = tagged(make, form, ["a"])
    whole = with_iptc(whole, [b"word"]) if form == "JPEG" else whole

    @seeded
    @given(
        st.lists(st.tuples(st.integers(0, min(len(whole), 700) - 1), st.integers(0, 255)), max_size=6),
        st.integers(0, 50),
    )
    def check(changes, cut):
        data = bytearray(whole)
        for at, value in changes:
            data[at] = value
        (tmp_path / "a.jpg").write_bytes(data[: len(data) - cut * (cut > 40)])
        try:
            assert read_picture(str(tmp_path / "a.jpg")).digest
        except BrokenError as error:
            assert str(error).startswith("it ")

    check()


@seeded
@given(st.lists(st.text(st.characters(exclude_categories=["C", "Z"]), min_size=1), unique=True))
def test_keywords_survive_a_packet(make, tags):
    for packet in (None, make.xmp(), make.xmp(["old"], ["older|old"]), make.xmp(attributes='dc:subject="old"')):
        written = with_keywords(packet, tags, [])
        assert xmp_facts([written]) == {"tags": tags, "hierarchies": []}
        assert with_keywords(written, tags, []) == written


KEYS = st.sampled_from(["photoTakenTime", "date_taken", "timestamp", "geo", "geoData", "latitude", "longitude"])
KEYS |= st.sampled_from(["tags", "tag", "people", "name", "albums", "photos", "title", "albumData"])
VALUES = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)


@seeded
@given(st.dictionaries(KEYS, st.recursive(VALUES, lambda it: st.lists(it) | st.dictionaries(KEYS, it), max_leaves=6)))
def test_records_of_any_shape(record):
    found = record_facts(record)
    assert all(
        isinstance(it, str) for it in [*found.get("tags", []), takeout_album(record), *dict(flickr_albums(record))]
    )
    assert abs(found.get("where", [0])[0]) <= 90
