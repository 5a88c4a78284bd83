"""A collection that changes between runs."""

import errno
import logging
import os
import shutil
from pkgutil import resolve_name

import numpy as np
import pyarrow as pa
import pytest
from drawn import draw, draw_one, name

import tagscout
from tagscout.core.answers import Answer, Record, Shown, Terms
from tagscout.core.identity import resembles, sample_of
from tagscout.core.photos import photo_table
from tagscout.core.verdicts import Verdict
from tagscout.library.thumbnails import thumbnail
from tagscout.store import outputs, pruning
from tagscout.store.store import Store


def tags(library, photo):
    return {entry.tag for entry in library.tags(photo)}


def test_every_change_is_noticed_and_only_new_pixels_are_embedded(run, photos, results, tmp_path, caplog):
    run()
    draw(photos, [24, 25])
    draw_one(photos / name(0), 100)
    draw_one(photos / name(1), 1, ["renamed"])
    (photos / name(2)).rename(photos / "moved.jpg")
    (photos / name(3)).unlink()
    logging.getLogger("tagscout").addHandler(caplog.handler)
    caplog.clear()
    grown = run()
    logging.getLogger("tagscout").removeHandler(caplog.handler)

    assert grown.last_run.report["changes"] == {"added": 2, "moved": 1, "edited": 1, "retagged": 2, "removed": 1}
    assert "Embedding 3 new pictures" in caplog.text
    assert results(grown) == results(run(workspace=tmp_path / "fresh"))


def test_the_tags_that_moved_most_are_reported(run):
    first = run()
    ranks = {(row["id"], row["tag"]): row["rank"] for row in first.tag_table().to_pylist()}
    second = run("ranker=typed")
    now = {(row["id"], row["tag"]): row["rank"] for row in second.tag_table().to_pylist()}
    moved = second.last_run.report["moved_tags"]
    assert all((ranks[pair], now[pair]) == (m["was"], m["now"]) for m in moved for pair in [(m["photo"], m["tag"])])
    assert abs(moved[0]["was"] - moved[0]["now"]) == max(abs(ranks[pair] - now[pair]) for pair in now)


def test_peoples_work_follows_a_photo_that_moves_leaves_and_returns(run, photos, tmp_path):
    library = run()
    library.decide([Verdict("accept", "rex", name(6))])
    hunt = library.find(name(0), name="rex")
    hunt.answer(name(6), True)

    (photos / name(6)).rename(photos / "rex.jpg")
    (photos / name(0)).rename(photos / "example.jpg")
    run()
    assert "rex" in tags(library, "rex.jpg")
    assert (hunt.confirmed(), hunt.examples[0].name) == (["rex.jpg"], "example.jpg")

    (photos / "rex.jpg").rename(tmp_path / "away.jpg")
    run()
    assert hunt.confirmed() == []

    (tmp_path / "away.jpg").rename(photos / "back.jpg")
    run()
    assert "rex" in tags(library, "back.jpg")
    assert hunt.confirmed() == ["back.jpg"]


def test_peoples_work_stays_with_an_edited_photo_whose_original_was_kept(run, photos):
    shutil.copy(photos / name(6), photos / "original.jpg")
    library = run()
    library.decide([Verdict("accept", "rex", name(6))])
    library.find(name(0), name="rex").answer(name(6), True)
    draw_one(photos / name(6), 100)
    run()
    assert [hit.photo for hit in library.search("rex", tagged_only=True)] == [name(6)]
    assert library.hunt("rex").confirmed() == [name(6)]
    assert library.snapshot.collection.verdicts.nonzero()[0].tolist() == [library.snapshot.row(name(6))]


def test_a_photo_that_takes_the_name_of_a_lost_example_can_be_answered():
    record = Record(Terms(1, 1, None, []), [Shown("a.jpg", present=False), Shown("b.jpg")])
    assert record.after([Answer("a.jpg", "me", "yes")]).answers == {("a.jpg", "me"): "yes"}


def test_the_source_cannot_be_its_own_workspace(run, photos):
    with pytest.raises(tagscout.UserError, match="another --workspace"):
        run(workspace=photos)
    assert not (photos / "store.duckdb").exists()


def test_pruning_leaves_alone_what_tagscout_did_not_write(tmp_path):
    theirs = [tmp_path / name for name in ("outputs/2024-05-01/model.bin", "outputs/notes.txt", "prefect/flow.py")]
    unused = [tmp_path / name for name in (f"outputs/tag_graph-{'0' * 20}.draft/0.npy", f"prefect/{'a' * 32}")]
    for path in theirs + unused:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    pruning.prune(Store(tmp_path), keep=1)
    assert [path for path in theirs + unused if path.exists()] == theirs


def test_a_library_that_moved_as_a_whole_keeps_everything(run, photos, tmp_path):
    library = run()
    library.find(name(0), name="rex").answer(name(6), True)
    library.decide([Verdict("accept", "rex", name(6))])
    source, workspace = photos.rename(tmp_path / "new disk"), library.store.root.rename(tmp_path / "new workspace")
    with pytest.raises(tagscout.UserError, match="--replace-source"):
        run(source=source, workspace=workspace)
    library = run(source=source, workspace=workspace, replace_source=True)
    assert "features" in library.last_run.report["cached"]
    assert "rex" in tags(library, name(6))
    assert library.hunt("rex").confirmed() == [name(6)]


def test_work_on_photos_without_pixels_stays_with_their_collection(run, tmp_path):
    def take(file, tags):
        rows = (f"{number},me,{tag};class{ord(tag[0]) % 2}\n" for number, tag in enumerate(tags.split()))
        (tmp_path / file).write_text("id,owner,tags\n" + "".join(rows))
        library = run(source=tmp_path / file, replace_source=True)
        return library, [hit.photo for hit in library.search("rex", tagged_only=True)]

    library, _ = take("pets.csv", "dog cat cow hen owl fox")
    library.decide([Verdict("accept", "rex", "1")])
    library.find("0", name="rex").answer("1", True)
    for _ in range(2):
        assert take("cars.csv", "van bus cab jeep tram bike")[1] == library.hunt("rex").confirmed() == []
    assert library.last_run.report["left"] == {str(tmp_path / "pets.csv"): 2}
    library.decide([Verdict("accept", "rex", "2")])

    assert take("pets, corrected.csv", "dog puppy cow hen owl fox elk")[1] == library.hunt("rex").confirmed() == ["1"]
    assert take("cars.csv", "van bus cab jeep tram bike")[1] == ["2"]


def test_two_tables_with_one_owner_and_two_classes_are_not_one_collection():
    def table(seed):
        classes = np.random.default_rng(seed).choice(["cat", "dog"], 500)
        return photo_table({"id": str(at), "owner": "me", "tags": [str(tag)]} for at, tag in enumerate(classes))

    assert [resembles(sample_of(table(0)), table(seed)) for seed in range(4)] == [True, False, False, False]


def test_a_source_that_lost_most_of_its_photos_is_refused_until_that_is_accepted(run, photos, cli):
    library = run()
    command = ["run", photos, "features=classic", "--workspace", library.store.root]
    for number in range(11, 24):
        (photos / name(number)).unlink()
    code, _, err = cli(*command)
    assert (code, len(library.photos())) == (2, 24)
    assert "11 photos, where it had 24" in err
    assert "--accept-loss" in err
    assert (cli(*command, "--accept-loss")[0], len(library.photos())) == (0, 11)

    shutil.rmtree(photos / "000")
    code, _, err = cli(*command)
    assert (code, len(library.photos()), "--accept-loss" in err) == (2, 11, True)


def test_a_source_may_lose_every_photo_and_get_them_back(run, photos, cli, results, tmp_path):
    library = run()
    library.decide([Verdict("accept", "rex", name(6))])
    library.find(name(0), name="rex").answer(name(6), True)
    before = results(run())
    (photos / "000").rename(tmp_path / "away")
    assert run(accept_loss=True).photos() == []
    for command in (["search", "rex"], ["tags"], ["export", "csv"], ["evaluate", photos]):
        code, _, err = cli(*command, "--workspace", library.store.root)
        assert (code, "no photos" in err) == (2, True)
    (tmp_path / "away").rename(photos / "000")
    assert results(run()) == before
    assert library.hunt("rex").confirmed() == [name(6)]


@pytest.mark.parametrize(
    ("opener", "stage"), [("reader.metadata.picture._content", "ingest"), ("pictures._decode", "features")]
)
def test_a_picture_that_failed_once_is_tried_again(run, monkeypatch, opener, stage):
    def hiccup(path, *more):
        if str(path).endswith(name(6)):
            raise OSError(errno.EIO, os.strerror(errno.EIO))
        return real(path, *more)

    real = resolve_name(f"tagscout.plugins.{opener}")
    with monkeypatch.context() as patch:
        patch.setattr(f"tagscout.plugins.{opener}", hiccup)
        assert run().last_run.report["with_features"] == 23
    report = run().last_run.report
    assert (report["with_features"], report["skipped"], stage in report["computed"]) == (24, [], True)
    assert not run().last_run.report["computed"]


def test_vectors_and_thumbnails_expire_once_nothing_used_them_for_long(run, photos):
    def later(days):
        for file in (*store.root.glob("features/*/*"), *store.root.glob("thumbnails/*/*")):
            os.utime(file, (file.stat().st_mtime - days * 86_400,) * 2)
        pruning.prune(store, keep=1)
        vectors = sum(len(pa.ipc.open_file(file).read_all()) for file in store.root.glob("features/*/*"))
        return vectors, len(list(store.root.glob("thumbnails/*/*")))

    store = run().store
    thumbnail(store, photos / name(0), "small")
    for number in range(20):
        draw_one(photos / name(number), 100 + number)
    run()
    run("ranker=typed")
    assert later(days=20) == (48, 1)  # the old 24, the new 20, and a copy of the 4 that stayed
    assert later(days=100) == (24, 0)


def test_a_table_whose_pictures_are_gone_is_refused_too(run, photos, tmp_path):
    table = tmp_path / "photos.csv"
    table.write_text("file,tags\n" + "".join(f"photos/{name(number)},a;b\n" for number in range(24)))
    run(source=table)
    shutil.rmtree(photos)
    with pytest.raises(tagscout.UserError, match="0 pictures, where it had 24"):
        run(source=table)


def test_nightly_runs_do_not_fill_the_disk_and_readers_keep_working(run, photos, monkeypatch):
    monkeypatch.setattr("tagscout.store.pruning.RUNS_KEPT", 3)
    library, held = run("prune.keep=1"), []
    hunt = library.find(name(0), name="rex")
    hunt.answer(name(6), True)
    for night in range(3):
        in_use = tagscout.Library(library.store.root).snapshot
        draw(photos, [24 + night])
        run("prune.keep=1")
        assert all(in_use.output(stage) is not None for stage in in_use.keys)
        held.append([len(list((library.store.root / part).iterdir())) for part in ("outputs", "prefect")])

    assert held[0] == held[2]
    assert hunt.results()[0].photo == name(6)
    assert len(library.search("kind0", top=None)) > 4
    with library.store.connect() as db:
        assert db.execute("SELECT number FROM runs ORDER BY ALL").fetchall() == [(2,), (3,), (4,)]


def test_a_grown_collection_agrees_with_a_fresh_build_under_approximate_search(build, tmp_path):
    rng = np.random.default_rng(0)
    kinds = rng.integers(40, size=3000)
    vectors = rng.normal(size=(40, 24))[kinds] + rng.normal(size=(3000, 24))
    rows = [{"id": f"p{at}", "tags": f"kind{kind};kind{rng.integers(40)}"} for at, kind in enumerate(kinds)]
    overrides = ["neighbours.approximate_from=0", "neighbours.k=20", "probability=paper"]
    (tmp_path / "fresh").mkdir()
    build(tmp_path, rows[:-30], vectors[:-30], overrides)
    grown, fresh = (build(folder, rows, vectors, overrides).snapshot for folder in (tmp_path, tmp_path / "fresh"))

    assert outputs.description(grown.store, grown.keys["neighbours"])["started_from"]
    assert (grown.neighbours.photos[:, :, None] == fresh.neighbours.photos[:, None]).any(axis=2).mean() > 0.85
    assert np.corrcoef(grown.output("ranking")["scores"], fresh.output("ranking")["scores"])[0, 1] > 0.95
