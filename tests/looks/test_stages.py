"""The features and neighbours stages, through whole runs."""

import numpy as np
import pytest
from PIL import Image

import tagscout
from tagscout.core.arrays import unit
from tagscout.core.errors import UserError
from tagscout.core.index import Index
from tagscout.plugins.features.classic import Classic
from tagscout.store import outputs
from tagscout.tasks import features

CLASSIC = ["features=classic", "runner.workers=1"]


@pytest.fixture
def embedded(monkeypatch):
    """The pictures that reach the extractor."""
    seen, real = [], Classic._describe
    monkeypatch.setattr(Classic, "_describe", lambda self, picture: seen.append(picture) or real(self, picture))
    return seen


@pytest.fixture
def folder(tmp_path, draw, prefect_server):
    (tmp_path / "photos").mkdir()
    for number in range(8):
        draw(number).save(tmp_path / "photos" / f"{number}.jpg")
    return tmp_path / "photos"


def run(folder):
    return tagscout.run(folder, folder.parent / "workspace", overrides=CLASSIC).snapshot


def test_only_new_pixels_are_embedded_and_a_broken_photo_is_listed(folder, draw, embedded):
    run(folder)
    (folder / "0.jpg").rename(folder / "moved.jpg")
    exif = Image.Exif()
    exif[0x9C9E] = "dog".encode("utf-16-le")
    draw(1).save(folder / "1.jpg", exif=exif)
    draw(8).save(folder / "new.jpg")
    draw(8).save(folder / "new copy.jpg")
    (folder / "2.jpg").write_bytes((folder / "2.jpg").read_bytes()[:2000])
    snapshot = run(folder)
    assert len(embedded) == 8 + 1
    assert snapshot.index.present.sum() == 9
    skipped = snapshot.output("ingest")["skipped"] + snapshot.output("features")["skipped"]
    assert [item["item"] for item in skipped] == ["2.jpg"]

    index = snapshot.index
    raw = Classic().embed_many(Image.open(snapshot.path(row)) for row in np.flatnonzero(index.present))
    expected = unit((raw - raw.mean(axis=0)) / np.where(raw.std(axis=0) > 1e-6, raw.std(axis=0), np.inf))
    np.testing.assert_allclose(index.vectors[index.present], expected, atol=1e-4)
    np.testing.assert_allclose(snapshot.embed(folder / "new.jpg"), index.vectors[snapshot.row("new.jpg")], atol=1e-6)


def test_an_interrupted_run_resumes_after_its_last_batch(folder, embedded, monkeypatch):
    def commit_then_stop(*batch, real=features.commit):
        real(*batch)
        raise UserError("stopped")

    with monkeypatch.context() as patch, pytest.raises(UserError, match="stopped"):
        patch.setattr(features, "BATCH", 3)
        patch.setattr(features, "commit", commit_then_stop)
        run(folder)
    embedded.clear()
    assert run(folder).index.present.all()
    assert len(embedded) == 8 - 3


@pytest.mark.parametrize(
    ("vectors", "message"),
    [
        (np.ones((2, 4)), r"shape \(2, 4\).*3 rows"),
        (np.ones(3), r"shape \(3,\)"),
        (np.array([["a"]] * 3), "U1"),
        (np.array([[None]] * 3), "not a whole .npy array"),
        (np.array([[1], [1], [np.nan]]), r"NaN.*row 2.*photo a\b"),
        (np.array([[1e300], [1], [1]]), "too large"),
    ],
)
def test_bad_vectors_are_refused(tmp_path, build, vectors, message):
    with pytest.raises(UserError, match=message):
        build(tmp_path, [{"id": name} for name in "cba"], vectors)


@pytest.mark.parametrize("approximate", [False, True])
def test_neighbours_start_from_the_last_run(tmp_path, build, clustered, approximate):
    vectors, overrides = clustered(400), ["neighbours.k=10", f"neighbours.approximate_from={0 if approximate else 999}"]
    rows = [{"id": f"p{number}"} for number in range(400)]
    first = build(tmp_path, rows[:396], vectors[:396], overrides).snapshot
    vectors[7], vectors[8] = vectors[100], 0
    second = build(tmp_path, rows[:1:-1], 2 * vectors[:1:-1], overrides).snapshot

    np.testing.assert_allclose(second.index.vectors[second.row("p20")], vectors[20], atol=1e-6)
    assert outputs.description(second.store, second.keys["neighbours"])["started_from"] == first.keys["neighbours"]
    same = second.neighbours.photos == Index(second.index.vectors, second.index.present).neighbours(10).photos
    assert (second.index.cells is not None) == approximate
    assert same[:, 0].mean() > 0.9 if approximate else same.all()
