"""`preset=paper` sets what the papers say, and still lets any part be swapped."""

import sys

import pytest

import tagscout
from tagscout.conf.compose import compose
from tagscout.demo.collection import write_collection


def test_the_published_parameters():
    config = compose(["preset=paper"])
    assert (config["kernel"]["k"], config["kernel"]["weighted"], config["kernel"]["sigma"]) == (10, False, None)
    assert [config["ranker"][name] for name in ("lambda_x", "lambda_t", "order")] == [0.5, 1, 5]
    assert config["clusterer"]["g"] == 120
    assert (config.choices["selector"], config["selector"]["round_size"]) == ("tophits", None)


def test_a_part_can_be_swapped():
    config = compose(["preset=paper", "clusterer=louvain", "ranker=typed"])
    config.check()
    assert (config.choices["clusterer"], config.choices["ranker"]) == ("louvain", "typed")


def test_it_runs_on_pictures(tmp_path, prefect_server):
    write_collection(tmp_path)
    library = tagscout.run(tmp_path / "photos.csv", tmp_path / "workspace", overrides=["preset=paper"])
    found = library.search("sea", top=10)
    assert all(library.tags(hit.photo)[0].tag == "sea" for hit in found)
    assert len(library.find([found[0].photo], budget=7).questions()) == 7


def test_without_opencv_it_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "cv2", None)
    with pytest.raises(tagscout.UserError, match="'sift' extra"):
        compose(["preset=paper", "kernel.keypoints=199"]).check()  # a spec that no other test has built
