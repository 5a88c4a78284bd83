"""`evaluate` scores and compares, and changes nothing."""

import csv
import json
from unittest.mock import Mock

import numpy as np
import pytest

import tagscout
from tagscout.flows import pipeline
from tagscout.tasks.labels import Labels

THINGS = ["dog", "cat", "boat"]


@pytest.fixture(scope="module")
def folder(build, tmp_path_factory):
    """Three clear groups of photos, a quarter of them tagged wrongly."""
    folder, rng = tmp_path_factory.mktemp("evaluate"), np.random.default_rng(0)
    shows = np.arange(90) % 3
    typed = np.where(rng.random(90) < 0.25, (shows + 1) % 3, shows)
    rows = [{"id": f"p{i}", "tags": f"2019;{THINGS[tag]}"} for i, tag in enumerate(typed)]
    build(folder, rows, np.eye(8)[shows] + rng.normal(0, 0.2, (90, 8)))
    (folder / "truth.csv").write_text("id,entity\n" + "".join(f"p{i},{THINGS[n]}\n" for i, n in enumerate(shows)))
    return folder


@pytest.fixture
def evaluate(folder, cli, monkeypatch):
    def evaluate(*arguments):
        monkeypatch.chdir(folder)
        usual = "--vectors vectors.npy --workspace workspace --format json hunts.runs=3 hunts.budget=2"
        code, out, err = cli("evaluate", "photos.csv", *usual.split(), *arguments)
        assert code == 0, err
        return json.loads(out)

    return evaluate


def test_a_comparison_is_paired_and_publishes_nothing(evaluate, folder):
    library = tagscout.Library(folder / "workspace")
    before = library.last_run
    rows = evaluate("--truth", "truth.csv", "--out", "out", "ranker=typed,twtv")
    typed, twtv = (row for row in rows if row["figure"] == "tagged_map")
    assert (typed["ranker"], typed["diff"], typed["cases"]) == ("typed", None, 3)
    assert twtv["diff"] == pytest.approx(twtv["mean"] - typed["mean"])
    assert twtv["diff"] > 0.1
    assert library.last_run == before
    assert len(list(csv.DictReader((folder / "out" / "figures.csv").open()))) == len(rows)
    assert {"tagged_map.png", "matches_by_budget.png"} <= {path.name for path in (folder / "out").iterdir()}


def test_the_figures_are_those_of_the_public_search(evaluate, folder):
    library, precisions = tagscout.Library(folder / "workspace"), []
    for number, thing in enumerate(THINGS):
        hits = [int(hit.photo[1:]) % 3 == number for hit in library.search(thing, top=None)]
        precisions.append(sum(sum(hits[:rank]) / rank for rank, hit in enumerate(hits, 1) if hit) / 30)
    [row] = [row for row in evaluate("--truth", "truth.csv") if row["figure"] == "all_map"]
    assert row["mean"] == pytest.approx(np.mean(precisions))
    assert row["se"] == pytest.approx(np.std(precisions, ddof=1) / 3**0.5)


def test_without_labels_it_recovers_hidden_tags_and_hunts_synthetically(evaluate):
    rows = {(row["ranker"], row["figure"]): row["mean"] for row in evaluate("ranker=typed,tagvote")}
    assert rows["typed", "hidden_map"] == 0  # it never proposes a tag
    assert rows["tagvote", "hidden_map"] > 0.1
    assert rows["typed", "matches"] > 0


def test_time_against_the_number_of_photos(evaluate):
    rows = evaluate("--truth", "truth.csv", "evaluation.photos=30,60")
    assert [row["evaluation.photos"] for row in rows if row["figure"] == "ranking_seconds"] == ["30", "60"]
    assert all(row["mean"] < int(row["evaluation.photos"]) / 2 for row in rows if row["figure"] == "ceiling")


def test_labels_are_read_once_and_f_is_trained_only_for_hunts(evaluate, folder, monkeypatch):
    (folder / "other.csv").write_text("id,entity\n" + "".join(f"p{i},thing{i % 3}\n" for i in range(90)))
    read, train = Mock(wraps=Labels.read), Mock(wraps=pipeline.train)
    monkeypatch.setattr(Labels, "read", read)
    monkeypatch.setattr(pipeline, "train", train)
    assert "hidden_map" in str(evaluate("--truth", "other.csv", "selector=random,low_hanging"))
    assert (read.call_count, train.call_count) == (1, 2)
