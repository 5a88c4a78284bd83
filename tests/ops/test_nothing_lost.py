"""Crashes, a full disk, other formats and backups."""

import resource
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from subprocess import PIPE
from zipfile import ZipFile

import duckdb
import pytest
from drawn import draw, draw_one, name

import tagscout
from tagscout.core.verdicts import Verdict
from tagscout.store import backup, migrations, outputs
from tagscout.store.store import Store

HERE = Path(__file__).parent


def test_killed_runs_leave_a_whole_run_and_resume(shell):
    script = shell.start(HERE.parents[1] / "benchmarks" / "crashes.py", "--kills=3", "--photos=24", stdout=PIPE)
    table = script.communicate()[0]
    assert script.returncode == 0, table
    assert "| publish | " in table


@pytest.mark.parametrize("room", [0, 20_000])
def test_a_full_disk_is_told_plainly_and_loses_nothing(run, photos, results, tmp_path, room):
    before = results(library := run())
    draw(photos, range(24, 48))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(tagscout.UserError, match="Make room"):
            run()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert results(tagscout.Library(library.store.root)) == before
    assert results(run()) == results(run(workspace=tmp_path / "fresh"))


def test_searches_and_answers_go_on_while_two_runs_take_turns(run, photos, shell):
    library = run()
    hunt = library.find(name(0), name="rex")
    draw(photos, range(24, 48))
    command, turns = ["run", photos, "features=classic", "--workspace", library.store.root], 0
    with ThreadPoolExecutor() as pool:
        both = [pool.submit(shell.tagscout, *command) for _ in range(2)]
        while not all(one.done() for one in both):
            hunt.answer(name(6), said := bool(turns % 2))
            assert hunt.confirmed() == [name(6)] * said
            assert len(library.search("trip0", top=None, tagged_only=True)) == 20
            turns += 1
            wait(both, timeout=0.05)  # the store's lock is not fair, so leave the runs a gap
    assert [one.result()[0] for one in both] == [0, 0]
    assert sorted("Computed: nothing" in one.result()[2] for one in both) == [False, True]
    assert len(library.photos()) == 48


def test_a_newer_format_is_refused_untouched(run, photos, cli, tmp_path):
    def contents():
        return {path: path.read_bytes() for path in store.root.rglob("*") if path.is_file()}

    store = run().store
    with store.connect(write=True) as db:
        db.execute("UPDATE format SET version = version + 1")
    before = contents()
    commands = [["run", photos], ["evaluate", photos], ["search", "a"], ["serve"], ["backup", tmp_path / "backup"]]
    for command in [*commands, ["schedule"]]:
        code, _, err = cli(*command, "--workspace", store.root)
        assert (code, "Upgrade tagscout" in err) == (2, True)
    assert contents() == before


@pytest.fixture
def version_1(tmp_path):
    with ZipFile(HERE / "version_1.zip") as archive:
        archive.extractall(tmp_path / "old")
    return tagscout.Library(tmp_path / "old" / "workspace")


def test_a_workspace_of_version_1_opens_and_runs_again(version_1, run, tmp_path):
    def check():
        hunt = version_1.hunt("rex")
        assert (hunt.note, hunt.spent, hunt.confirmed()) == ("The one with spots", 2, [name(6)])
        assert hunt.results()[0].photo == name(6)
        assert [hit.photo for hit in version_1.search("rex", tagged_only=True)] == [name(6)]
        assert "kind1" not in [entry.tag for entry in version_1.tags(name(1))]
        assert "kind4" in [entry.tag for entry in version_1.tags(name(5))]

    check()
    run(source=tmp_path / "old" / "photos", workspace=version_1.store.root, replace_source=True)
    check()


def test_an_older_store_is_migrated_whole_or_not_at_all(version_1, monkeypatch):
    def opened(*steps):
        with monkeypatch.context() as patch:
            patch.setattr(migrations, "MIGRATIONS", [*migrations.MIGRATIONS, *steps])
            with Store(version_1.store.root).connect() as db:
                return db.execute("SELECT count(*), max(version) FROM answers, format").fetchone()

    answers, version = opened()
    with pytest.raises(duckdb.CatalogException):
        opened("DELETE FROM answers", "DROP TABLE absent")
    assert opened() == (answers, version)
    assert opened("CREATE TABLE later (number INTEGER)") == (answers, version + 1)


def test_results_of_another_version_ask_for_a_run_which_replaces_them(run, photos):
    library = run()
    manifest = outputs.folder(library.store, library.last_run.outputs["index"]) / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"checksums"', '"renamed"'))
    with pytest.raises(tagscout.UserError, match="Run again"):
        tagscout.Library(library.store.root).search("kind1")
    draw(photos, [24])
    assert run().search("kind1")


def peoples_rows(store):
    with store.connect() as db:
        tables = {table for (table,) in db.execute("SHOW TABLES").fetchall()} - {
            "known_photos",
            "left_behind",
            *backup.REMADE,
        }
        return {table: db.execute(f"FROM {table} ORDER BY ALL").fetchall() for table in tables}


@pytest.mark.parametrize("run_first", [False, True])
def test_a_backup_restores_everything_into_a_fresh_workspace(run, photos, cli, tmp_path, run_first):
    library, fresh = run(), tmp_path / "fresh"
    draw_one(tmp_path / "outside.jpg", 600)
    examples, note = [tmp_path / "outside.jpg", name(0)], 'Rex\'s "spots"\n\u2028犬'
    hunt = library.find(examples, name="rex", box=(0, 0, 20, 20), note=note, overrides=["selector=random"])
    hunt.answer(name(6), True, "ann")
    hunt.answer(name(7), None, "007")
    hunt.change(name(12), remove=name(0))
    library.decide([Verdict("reject", "kind1", name(1))])
    library.undo()
    library.decide([Verdict("accept", "1990.10", name(6))])
    assert cli("backup", tmp_path / "backup", "--workspace", library.store.root)[0] == 0

    (tmp_path / "outside.jpg").unlink()
    (photos / name(6)).rename(photos / "moved.jpg")
    restored = run(workspace=fresh) if run_first else None
    assert cli("restore", tmp_path / "backup", "--workspace", fresh)[0] == 0
    restored = restored or run(workspace=fresh)

    assert peoples_rows(restored.store) == peoples_rows(library.store)
    assert all(peoples_rows(library.store).values())
    assert restored.hunt("rex").results()[0].photo == "moved.jpg"
    assert restored.tags("moved.jpg")[0].tag == "1990.10"


def test_a_backup_overwrites_nothing_and_a_damaged_one_is_refused_whole(version_1, cli, tmp_path):
    folder, old, fresh = tmp_path / "backup", version_1.store.root, tmp_path / "fresh"
    assert cli("backup", folder, "--workspace", old)[0] == 0
    assert "exists already" in cli("backup", folder, "--workspace", old)[2]
    assert "of its own" in cli("restore", folder, "--workspace", old)[2]
    assert "not a backup" in cli("restore", tmp_path, "--workspace", fresh)[2]
    damages = [
        ("answers.jsonl", lambda text: text.partition("\n")[2]),
        ("verdicts.jsonl", lambda text: text[:-9]),
        ("answers.jsonl", lambda text: text.replace('"yes"', '"perhaps"')),
        ("examples.jsonl", lambda text: text.replace("examples/", "../")),
    ]
    for file, damage in damages:
        whole = (folder / file).read_text()
        (folder / file).write_text(damage(whole))
        assert "damaged" in cli("restore", folder, "--workspace", fresh)[2]
        (folder / file).write_text(whole)
    assert cli("restore", folder, "--workspace", fresh)[0] == 0
