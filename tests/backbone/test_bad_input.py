"""A mistake exits 2 with one message, and leaves the workspace as it was."""

import errno
import json
import os
import shutil

import numpy as np
import pytest

import tagscout

ROWS = [{"id": "a", "tags": "dog;park"}, {"id": "b", "tags": "dog"}, {"id": "c", "tags": "cat"}]


@pytest.fixture(scope="module")
def folder(build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("mistakes")
    build(folder, ROWS, np.eye(3))
    np.save(folder / "short.npy", np.eye(2))
    np.save(folder / "nan.npy", np.full((3, 2), np.nan))
    (folder / "other.csv").write_text("id,tags\nz,fish\n")
    (folder / "empty").mkdir()
    return folder


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("run nowhere.csv", "nowhere.csv"),
        ("run empty --replace-source", "no photos"),
        ("run other.csv", "--replace-source"),
        ("run photos.csv ranker=best", "tagvote"),
        ("run photos.csv ranker.lambda=1", "ranker.lambda_x"),
        ("run photos.csv rankers=typed", "ranker"),
        ("run photos.csv ranker.lambda_x=-1", "lambda_x"),
        ("run photos.csv ranker.lambda_x=much", "lambda_x"),
        ("run photos.csv ranker=twtv,typed", "evaluate"),
        ("run photos.csv Photos(1)", "KEY=VALUE"),
        ("run photos.csv --vectors short.npy", "rows"),
        ("run photos.csv --vectors nan.npy", "NaN"),
        ("evaluate photos.csv --hunts other.csv", "--truth"),
        ("evaluate photos.csv --truth other.csv", "entity"),
        ("tags nobody", "nobody"),
        ("find rex", "--example"),
        ("photos nobody", "nobody"),
    ],
)
def test_mistake(folder, cli, monkeypatch, command, words):
    monkeypatch.chdir(folder)
    before = tagscout.Library("workspace").last_run
    code, out, err = cli(*command.split(), "--workspace", "workspace")
    assert (code, out) == (2, "")
    assert words in err
    assert err.count("Error") == 1
    assert "Traceback" not in err
    assert tagscout.Library("workspace").last_run == before


@pytest.mark.parametrize(("stage", "command"), [("collection", "tags"), ("ingest", "photos")])
def test_results_of_other_code_ask_for_a_new_run(folder, cli, tmp_path, stage, command):
    workspace = shutil.copytree(folder / "workspace", tmp_path / "workspace")
    path = workspace / "outputs" / tagscout.Library(workspace).last_run.outputs[stage] / "manifest.json"
    manifest = json.loads(path.read_text())
    manifest["root"]["fields"] = {f"old_{name}": part for name, part in manifest["root"]["fields"].items()}
    path.write_text(json.dumps(manifest))
    code, _, err = cli(command, "--workspace", workspace)
    assert code == 2
    assert "Run again" in err


@pytest.mark.parametrize("command", ["search dog", "verdict --reject a dog", "run photos.csv"])
def test_a_read_only_workspace(folder, cli, monkeypatch, command):
    def refuse(path):  # the file's mode would not stop root
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))

    monkeypatch.chdir(folder)
    monkeypatch.setattr("tagscout.store.store.FileLock", refuse)
    code, _, err = cli(*command.split(), "--workspace", "workspace")
    assert code == 2
    assert "writable" in err


def test_a_read_only_folder_is_no_workspace(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("os.access", lambda path, mode: mode != os.W_OK)
    code, _, err = cli("demo", "--workspace", tmp_path)
    assert code == 2
    assert "read-only" in err


def test_a_file_is_no_workspace(folder, cli):
    assert cli("search", "dog", "--workspace", folder / "photos.csv")[0] == 2


def test_the_demo_spares_the_workspace_in_the_environment(folder, cli, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TAGSCOUT_WORKSPACE", str(folder / "workspace"))
    code, _, err = cli("demo")
    assert code == 2
    assert "another --workspace" in err


def test_reading_makes_no_workspace(cli, tmp_path):
    code, _, err = cli("search", "dog", "--workspace", tmp_path / "none")
    assert code == 2
    assert "tagscout run" in err
    assert not (tmp_path / "none").exists()


@pytest.mark.parametrize("rows", [[{"id": "a"}], [{"id": "a", "tags": "dog"}], [{"id": "a"}, {"id": "b"}]])
@pytest.mark.parametrize("with_vectors", [False, True])
def test_the_barest_collections_are_valid(build, tmp_path, rows, with_vectors):
    library = build(tmp_path, rows, np.ones((len(rows), 4)) if with_vectors else None)
    assert [entry.tag for entry in library.tags("a")] == ["dog"] * ("tags" in rows[0])
    assert [photo["id"] for photo in library.photos()] == [row["id"] for row in rows]
