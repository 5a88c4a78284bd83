"""The store decides what is cached."""

import shutil

import numpy as np
import pytest

import tagscout


@pytest.fixture
def run(build, tmp_path):
    rng = np.random.default_rng(0)
    rows = [{"id": f"p{i}", "tags": ";".join(rng.choice(list("abcdef"), 3, replace=False))} for i in range(40)]
    first = build(tmp_path, rows, rng.normal(size=(40, 8)))

    def again(*overrides):
        return tagscout.run(tmp_path / "photos.csv", tmp_path / "workspace", tmp_path / "vectors.npy", overrides)

    again.first = first
    return again


def scores(library):
    return [[(entry.tag, entry.score) for entry in library.tags(f"p{i}")] for i in range(40)]


def computed(library):
    return set(library.last_run.report["computed"])


def test_a_second_run_computes_nothing(run):
    assert {"ingest", "features", "ranking"} <= computed(run.first)
    assert computed(run()) == set()


def test_a_then_b_then_a(run):
    a = scores(run.first)
    typed = run("ranker=typed")
    assert "ranking" in computed(typed) <= {"ranking", "findings", "probability"}
    assert scores(typed) != a
    back = run()
    assert computed(back) == set()
    assert scores(back) == a


@pytest.mark.parametrize("deleted", ["", "outputs", "store.duckdb"])
def test_what_was_deleted_is_rebuilt(run, tmp_path, deleted):
    before, path = scores(run.first), tmp_path / "workspace" / deleted
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    after = run()
    assert scores(after) == before
    assert deleted == "store.duckdb" or after.last_run.report["cached"] == []


def test_one_missing_array_recomputes_only_its_stage(run, tmp_path):
    next((tmp_path / "workspace" / "outputs").glob("tag_graph-*/*.npy")).unlink()
    assert computed(run()) == {"tag_graph"}


def test_row_order_changes_no_score(run, build, tmp_path):
    order = np.random.default_rng(1).permutation(40)
    typed = {row["id"]: ";".join(row["tags"]) for row in run.first.photos()}
    (other := tmp_path / "other").mkdir()
    rows = [{"id": f"p{i}", "tags": typed[f"p{i}"]} for i in order]
    assert scores(build(other, rows, np.load(tmp_path / "vectors.npy")[order])) == scores(run.first)


def test_the_order_of_work_changes_no_score(build, tmp_path, monkeypatch):
    """With cells that find every neighbour, photos are visited cell by cell, and all else must stay as it is."""
    monkeypatch.setattr("tagscout.plugins.prior.context.TOURED", 0)
    rng = np.random.default_rng(0)
    shows = rng.integers(4, size=120)
    rows = [{"id": f"p{i}", "tags": f"tag{kind}" * (i % 5 > 0)} for i, kind in enumerate(shows)]
    vectors = (np.eye(8)[shows] + rng.normal(0, 0.2, (120, 8))) * (np.arange(120) != 7)[:, None]
    exact = build(tmp_path, rows, vectors).snapshot
    toured = build(tmp_path, rows, vectors, ["neighbours.approximate_from=0"]).snapshot
    assert sorted(toured.index.tour) == list(exact.index.tour) != list(toured.index.tour)
    np.testing.assert_allclose(toured.output("ranking")["scores"], exact.output("ranking")["scores"], atol=1e-4)
    missing = [run.output("findings")["missing"].toarray() for run in (toured, exact)]
    assert missing[0].any()
    np.testing.assert_allclose(*missing, atol=1e-4)
