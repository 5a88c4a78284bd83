"""Verdicts show at once, can be undone, survive runs and teach them."""

import csv
import io

import numpy as np
import pytest
from PIL import Image

import tagscout
from tagscout.core.errors import UserError
from tagscout.core.verdicts import Verdict
from tagscout.store.store import Store

MIXED = [
    Verdict("reject", "Flower", "p001"),
    Verdict("accept", "dog", "p000"),
    Verdict("accept", "Rex", "p000"),
    Verdict("merge", "koln", into="Köln"),
    Verdict("reject", "flowers", into="flower"),
]


def names(library, photo):
    return [entry.tag for entry in library.tags(photo)]


def state(library):
    return library.tag_table().to_pylist(), library.search("flower", None), library.audit()


def check_mixed(library):
    assert "flower" not in names(library, "p001")
    assert "p001" not in [hit.photo for hit in library.search("flower", None)]
    assert set(library.tags("p000")[:2]) == {("dog", 1, None, True), ("Rex", 1, None, True)}
    assert library.search("dog")[0] == library.search("rex")[0] == ("p000", 1, True)
    assert {hit.photo for hit in library.search("koln", tagged_only=True)} == {"p004", "p008", "p009"}
    assert "Köln" in names(library, "p009") and library.complete("ko") == [("Köln", 3)]
    assert not {(f.photo, f.tag) for f in library.audit()} & {("p001", "flower"), ("p000", "dog")}
    assert library.audit(kind="variant") == []


def test_verdicts_show_at_once_in_another_reader_and_undo_restores_all(library):
    before, writer = state(library), tagscout.Library(library.store.root)
    assert writer.decide(MIXED) == MIXED
    check_mixed(library)
    assert writer.decide(MIXED) == []
    assert writer.undo() == MIXED
    assert state(library) == before
    with library.store.connect() as db:
        assert db.execute("SELECT count(*) FROM verdicts").fetchone()[0] >= 2 * len(MIXED)


def test_warm_calls_open_no_database(library, monkeypatch):
    library.decide(MIXED)
    before = state(library)
    with monkeypatch.context() as patch:
        patch.delattr(Store, "connect")
        assert state(library) == before


def test_the_later_verdict_wins_until_it_is_undone(library):
    library.decide([Verdict("accept", "cat", "p002")])
    library.decide([Verdict("reject", "cat", "p002")])
    library.decide([Verdict("merge", "dot", into="spot")])
    assert "cat" not in names(library, "p002") + [suggestion.tag for suggestion in library.suggest("p002", None)]
    library.undo([Verdict("reject", "CAT", "p002")])
    assert names(library, "p002")[0] == "cat" and "spot" in names(library, "p017")
    with pytest.raises(UserError, match="No such verdict"):
        library.undo([Verdict("reject", "cat", "p002")])


def test_a_photo_with_both_spellings_shows_one(library):
    library.decide([Verdict("merge", "flowers", into="flower")])
    assert names(library, "p002").count("flower") == 1
    assert [hit.photo for hit in library.search("flowers", None)].count("p002") == 1


def test_a_false_variant_is_dismissed_until_that_is_undone(library, cli):
    before, apart = state(library), Verdict("reject", "flowers", into="flower")
    assert "1 kept apart" in cli("verdict", "--keep-apart", "FLOWER", "flowers", "--workspace", library.store.root)[2]
    assert state(library) == (*before[:2], [found for found in before[2] if found.into != "flower"]) != before
    assert library.decide([apart]) == []
    library.undo()
    assert state(library) == before
    library.decide([Verdict("merge", "flowers", into="flower")])
    with pytest.raises(UserError, match="were merged"):
        library.decide([apart])


def test_verdicts_survive_a_run_teach_it_and_can_still_be_undone(shared, build, tmp_path):
    album = shared[0]
    vectors = album.vectors + 3 * (np.arange(200) % 16 == 0)[:, None] * (np.arange(24) < 8)  # one particular dog
    library = build(tmp_path, album.rows(), vectors)
    library.decide([*MIXED, *(Verdict("accept", "Rex", photo) for photo in album.ids[16:64:16])])
    assert len(library.search("rex")) == 4
    library = build(tmp_path, album.rows(), vectors)
    check_mixed(library)
    assert {hit.photo for hit in library.search("rex", 13)} == set(album.ids[::16])
    library.undo()
    assert all(sorted(names(library, photo)) == sorted(tags) for photo, tags in album.tags.items())
    assert library.search("rex") == [] and "Rex" not in [s.tag for s in library.suggest("p080", None)]


def test_a_verdict_follows_its_photo(prefect_server, tmp_path):
    (folder := tmp_path / "photos").mkdir()
    for number in range(3):
        Image.fromarray(np.random.default_rng(number).integers(256, size=(32, 32, 3), dtype=np.uint8)).save(
            folder / f"{number}.png"
        )
    tagscout.run(folder, tmp_path / "w", overrides=["features=classic"]).decide([Verdict("accept", "Rex", "0.png")])
    (folder / "0.png").rename(folder / "moved.png")
    library = tagscout.run(folder, tmp_path / "w", overrides=["features=classic"])
    assert names(library, "moved.png") == ["Rex"] and library.snapshot.collection.verdicts.nnz == 1


def test_an_audit_sheet_comes_back_as_verdicts(library, cli, tmp_path):
    workspace, sheet = ("--workspace", library.store.root), tmp_path / "audit.csv"
    rows = list(csv.DictReader(io.StringIO(cli("audit", "--top", 2, "--format", "csv", *workspace)[1])))
    for row in rows[::2]:
        row["verdict"] = {"wrong": "Reject", "missing": "accept", "variant": "merge", "unjudged": ""}[row["kind"]]
    with sheet.open("w", newline="", encoding="utf-16") as file:
        csv.writer(file, delimiter=";").writerows([rows[0], *map(dict.values, rows)])
    assert "1 rejected, 1 accepted, 1 merged" in cli("verdict", sheet, *workspace)[2]
    assert len(cli("verdict", "--format", "csv", *workspace)[1].splitlines()) == 1 + 3
    assert cli("verdict", "--accept", "p003", "=new", *workspace)[0] == 0
    assert cli("verdict", sheet, "--undo", *workspace)[0] == 0
    assert [entry.verdict for entry in library.verdicts()] == [Verdict("accept", "=new", "p003")]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("nobody,dog,accept,", "Unknown photo 'nobody'"),
        ("p001,dog,maybe,", "not a verdict"),
        ("p001,,accept,", "not a tag"),
        (",dog,accept,", "a photo's id"),
        ("p001,dgo,reject,", "Did you mean: dog"),
        (",dog,merge,", "merge it into"),
        (",dog,merge,DOG", "one tag already"),
        (",dog,accept,dot", "reject to keep them apart"),
        (",dot,reject,dgo", "Did you mean: dog"),
    ],
)
def test_a_file_with_one_bad_row_is_refused_whole(library, cli, tmp_path, row, message):
    (tmp_path / "v.csv").write_text(f"id,tag,verdict,into\np001,cat,accept,\n{row}\n")
    code, _, err = cli("verdict", tmp_path / "v.csv", "--workspace", library.store.root)
    assert code == 2 and "row 3" in err and message in err
    assert library.verdicts() == []


def test_a_file_in_another_encoding(library, cli, tmp_path):
    (tmp_path / "v.csv").write_text("id,tag,verdict\np001,кошка,accept\n", encoding="cp1251")
    assert cli("verdict", tmp_path / "v.csv", "--encoding", "cp1251", "--workspace", library.store.root)[0] == 0
    assert "кошка" in [entry.tag for entry in library.tags("p001")]
