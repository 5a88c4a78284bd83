"""Exports hold what people decided, read back the same, and harm nothing."""

import csv
import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tagscout
from tagscout.conf.compose import registry
from tagscout.core.errors import UserError
from tagscout.core.photos import EXPORT_SCHEMA
from tagscout.core.verdicts import Verdict
from tagscout.library.export import Export
from tagscout.plugins.exporter.names import Names
from tagscout.plugins.reader.folder import FolderReader
from tagscout.plugins.reader.table import TableReader

FORMATS = sorted(registry()["exporter"])
AWKWARD = ["=1+1", "007", "'@home", 'say "hi"', "a;b", "Paris, France", "<b>&", "犬", "AC/DC", "-3"]
DEVELOPED = 'crs:Exposure2012="+0.50" crs:Note="two&#xA;lines"'


def read_back(path):
    reader = FolderReader() if path.is_dir() else TableReader()
    return reader.read(path, path / "workspace", None, map).photos.to_pylist()


def contents(top):
    return {str(path.relative_to(top)): path.read_bytes() for path in top.rglob("*") if path.is_file()}


def export_of(top, tags, **more):
    """An export of the named files with these tags, without a run."""
    lists = {field.name: [] for field in EXPORT_SCHEMA if pa.types.is_list(field.type)}
    rows = [
        lists | {"id": name, "name": name, "file": str(top / name), "tags": its} | more for name, its in tags.items()
    ]
    return Export(pa.Table.from_pylist(rows, EXPORT_SCHEMA), top)


@pytest.fixture(scope="module")
def library(build, tmp_path_factory):
    """Dogs and cats that the vectors tell apart. One dog is tagged cat, another has no tag, and years tell nothing."""
    rows = [{"id": f"p{n:02}", "tags": f"{2000 + n // 2 % 2};{['dog', 'cat'][n % 2]}"} for n in range(80)]
    rows[0]["tags"], rows[2]["tags"] = "2000;cat;dog", ""
    rows[4] |= {"tags": "hound;sofa;dog", "hierarchies": "Pets|hound;Home|sofa;Trips|Rome", "title": "=A1"}
    rows[4] |= {"taken_at": "2019-03-02T12:00:00-03:30", "lat": -33.5, "lon": -70.25, "people": "Curie, Marie"}
    vectors = np.eye(8)[np.arange(80) % 2] + np.random.default_rng(0).normal(0, 0.1, (80, 8))
    return build(tmp_path_factory.mktemp("pets"), rows, vectors)


def tags_in(export):
    return dict(zip(export.photos["id"].to_pylist(), export.photos["tags"].to_pylist(), strict=True))


@pytest.mark.parametrize("form", FORMATS)
def test_every_exporter_keeps_the_contract(form, make, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # Adobe Stock has no way to write a comma or a semicolon.
    awkward = [tag for tag in AWKWARD if form != "adobe_stock" or not {",", ";"} & set(tag)]
    for number, tags in enumerate([{"-a.jpg": awkward, "b.jpg": [], "c/c.jpg": ["z", "y"]}, {"d.jpg": awkward[5:6]}]):
        top = make.tree(
            tmp_path / "photos", {name: make.picture(xmp=make.xmp(its[::-1])) for name, its in tags.items()}
        )
        before, written = contents(top), export_of(top, tags).write(form)
        assert [photo["tags"] for photo in read_back(written.path)] == list(tags.values())
        assert contents(top) == before and not written.notes
        with pytest.raises(UserError, match="exists"):
            export_of(top, tags).write(form)
        written.path.rename(f"done{number}")
    assert export_of(top, {}).write(form).path.exists()


@pytest.mark.parametrize("form", ["csv", "parquet", "jsonl"])
def test_a_table_is_a_source_again(library, tmp_path, form):
    photos = read_back(library.export().write(form, tmp_path / f"a.{form}").path)
    for photo, was in zip(photos, library.photos(), strict=True):
        assert photo == was | {"tags": [it.tag for it in library.tags(was["id"])], "pixels": None, "stamp": None}
        assert sorted(photo["tags"]) == sorted(was["tags"])


@pytest.mark.parametrize("form", ["csv", "adobe_stock"])
def test_no_cell_is_a_formula(tmp_path, form):
    path = export_of(tmp_path, {"@a.jpg": ["=1+1"]}, title="+49", people=["-x"]).write(form, tmp_path / "a.csv").path
    _, cells = csv.reader(path.read_text("utf-8-sig").splitlines())
    assert {"'@a.jpg", "'=1+1", "'+49"} <= set(cells) and not any(cell.startswith(tuple("=+-@")) for cell in cells)


def test_verdicts_show_in_tags_and_hierarchies(library):
    verdicts = [
        Verdict("merge", "hound", into="Beagle"),
        Verdict("reject", "sofa", "p04"),
        Verdict("accept", "Rex", "p04"),
    ]
    library.decide(verdicts)
    try:
        _, photo = library.export(["p05", "p04"]).photos.to_pylist()
    finally:
        library.undo(verdicts)
    assert photo["tags"][0] == "Rex" and set(photo["tags"]) == {"Rex", "dog", "Beagle"}
    assert photo["hierarchies"] == ["Pets|Beagle", "Trips|Rome"] and set(photo["dropped"]) == {"hound", "sofa"}


def test_cut_offs(library):
    assert tags_in(library.export())["p02"] == [] and len(tags_in(library.export())["p00"]) == 3
    assert tags_in(library.export(top=1))["p00"] == ["dog"]
    assert tags_in(library.export(drop_below=1))["p00"] == ["2000"]
    assert tags_in(library.export(drop_below=library.tags("p00")[0].score))["p00"] == ["dog", "2000"]
    best = library.suggest("p02")[0]
    assert tags_in(library.export(add_above=best.score - 1e-4))["p02"] == [best.tag] == ["dog"]
    assert tags_in(library.export(add_above=min(1, best.score + 1e-4)))["p02"] == []


def test_a_hunts_results(library, cli, tmp_path):
    results = library.find(["p06"], results=5, name="dogs").results()
    code, _, said = cli(
        "export", "jsonl", "--hunt", "dogs", "--out", tmp_path / "a.jsonl", "--workspace", library.store.root
    )
    rows = list(map(json.loads, (tmp_path / "a.jsonl").read_text().splitlines()))
    assert code == 0 and "5 photos" in said
    assert [(row["id"], row["match"]) for row in rows] == [(it.photo, round(it.probability, 4)) for it in results]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["pdf"], "Choose from: adobe_stock"),
        (["csv", "nobody"], "Unknown photo"),
        (["csv", "--hunt", "nothing"], "Unknown hunt"),
        (["csv", "--in-place"], "with xmp"),
        (["csv", "--drop-below", "50"], "from 0 to 1"),
        (["csv", "--out", "a.jpg", "--overwrite"], "ends in .csv"),
        (["csv", "--out", "photos.csv", "--overwrite"], "is the source"),
        (["csv", "--out", "photos.csv/a.csv"], "Cannot write"),
        (["xmp", "--out", "."], "new or empty folder"),
    ],
)
def test_refusals_write_nothing(library, cli, monkeypatch, arguments, message):
    monkeypatch.chdir(top := library.snapshot.source.parent)
    before = sorted(top.iterdir()), (top / "photos.csv").read_bytes()
    code, _, said = cli("export", *arguments, "--workspace", library.store.root)
    assert code == 2 and message in said
    assert (sorted(top.iterdir()), (top / "photos.csv").read_bytes()) == before


def test_adobe_stock(tmp_path):
    written = export_of(tmp_path, {"x/a.jpg": ["b", "Paris, France"]}).write("adobe_stock", tmp_path / "a.csv")
    assert written.path.read_text() == 'Filename,Title,Keywords,Category,Releases\na.jpg,,"b, Paris France",,\n'
    assert [note["item"] for note in written.notes] == ["Paris, France"]
    for tags, message in ({"a": list(map(str, range(50)))}, "--top 49"), ({"x/a": [], "y/a": []}, "'x/a' and 'y/a'"):
        with pytest.raises(UserError, match=message):
            export_of(tmp_path, tags).write("adobe_stock", tmp_path / "b.csv")
    assert [path.name for path in tmp_path.iterdir()] == ["a.csv"]


@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(st.lists(st.lists(st.sampled_from(["..", "/", "\\", "a", "A", "C:", "\0", ".", "é" * 200, "nul"])).map("".join)))
def test_no_id_leads_out_of_the_folder(tmp_path_factory, ids):
    names = Names(folder := tmp_path_factory.mktemp("export").resolve())
    paths = [names.claim(f"{name}.xmp") for name in ids]
    for path in paths:
        path.touch(exist_ok=False)
    assert all(path.resolve().is_relative_to(folder) for path in paths)
    assert len({str(path).lower() for path in paths}) == len(ids)


def test_exiftool_reads_new_and_updated_sidecars(make, exiftool, tmp_path):
    files = {"new.jpg": make.picture(), "old.nef": make.picture(form="TIFF"), "shot.nef": make.picture(form="TIFF")}
    top = make.tree(tmp_path / "photos", files | {"old.xmp": make.xmp(["Rex"], attributes=DEVELOPED)})
    export = export_of(top, {name: ["Rex", "犬 & <cat>", "Pets"] for name in files}, hierarchies=["Pets|Dogs|Rex"])
    found = json.loads(
        exiftool("-json", "-validate", "-warning", "-XMP:all", export.write("xmp", tmp_path / "out").path)
    )
    found = {Path(sidecar["SourceFile"]).name: sidecar for sidecar in found}
    assert set(found) == {"new.jpg.xmp", "old.xmp", "shot.xmp"}
    for sidecar in found.values():
        assert sidecar["Subject"] == ["Rex", "犬 & <cat>", "Pets"] and sidecar["Validate"] == "OK"
        assert sidecar["HierarchicalSubject"] == ["Pets|Dogs|Rex", "犬 & <cat>"]
        assert sidecar["TagsList"] == ["Pets/Dogs/Rex", "犬 & <cat>"]
    assert (found["old.xmp"]["Exposure2012"], found["old.xmp"]["Note"]) == ("+0.50", "two\nlines")


def test_in_place_shows_first_then_keeps_a_backup_and_every_other_field(prefect_server, make, cli, tmp_path):
    sidecar = make.xmp(["wrong", "dog"], ["Pets|dog", "x|wrong"], "<!-- mine --><crs:Crop>1</crs:Crop>", DEVELOPED)
    files = {"a.jpg": make.picture(), "a.xmp": sidecar, "b.jpg": make.picture(1, xmp=make.xmp(["wrong"]))}
    top = make.tree(tmp_path / "photos", files | {"c.jpg": make.picture(2), "c.xmp": b"<broken"})
    library = tagscout.run(top, tmp_path / "workspace", overrides=["features=classic"])
    library.decide([Verdict("reject", "wrong", "a.jpg"), Verdict("reject", "wrong", "b.jpg")])
    make.tree(top, {"a.xmp": sidecar.replace(b"<rdf:li>dog", b"<rdf:li>typed since</rdf:li><rdf:li>dog")})
    before, command = contents(top), ["export", "xmp", "--in-place", "--workspace", library.store.root]

    code, shown, said = cli(*command)
    assert code == 0 and "wrong" in shown and "--yes" in said and "c.xmp" in said and contents(top) == before

    assert cli(*command, "--yes")[0] == 0
    after = contents(top)
    (backup,) = after.keys() - before.keys() - {"b.jpg.xmp"}
    assert after[backup] == before["a.xmp"] and all(after[name] == before[name] for name in before.keys() - {"a.xmp"})
    assert after["a.xmp"].startswith(sidecar.partition(b"<dc:subject>")[0])
    assert after["a.xmp"].endswith(sidecar.partition(b"</lr:hierarchicalSubject>")[2])
    assert [(it["tags"], it["hierarchies"]) for it in read_back(top)[:2]] == [
        (["dog", "typed since"], ["Pets|dog", "typed since"]),
        ([], []),
    ]
    assert "No sidecar" in cli(*command, "--yes")[2] and contents(top) == after

    library.export().write("copies", top / "export")
    assert len(read_back(top)) == 3


def test_in_place_leaves_a_sidecar_that_changed_or_cannot_be_replaced(make, tmp_path, monkeypatch):
    files = {"a.jpg": make.picture(), "a.xmp": make.xmp(["x"]), "b.jpg": make.picture(), "b.xmp": make.xmp(["x"])}
    plan = export_of(make.tree(tmp_path, files), {"a.jpg": ["y"], "b.jpg": ["y"]}).plan()
    before = contents(make.tree(tmp_path, {"a.xmp": make.xmp(["edited"])}))

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    changed, failed = (note["reason"] for note in plan.apply())
    assert "meantime" in changed and "No space" in failed and contents(tmp_path) == before


def test_a_sidecar_that_two_photos_share_is_left_to_both(make, tmp_path):
    files = {"a.jpg": make.picture(), "a.png": make.picture(1), "a.xmp": make.xmp(["x", "y"])}
    export_of(make.tree(tmp_path, files), {"a.jpg": ["y"]}, dropped=["x"]).plan().apply()
    assert [photo["tags"] for photo in read_back(tmp_path)] == [["y"], ["x", "y"]]
