"""What every extractor, kernel and clusterer promises, then each one's own formula."""

import logging
import pickle
from dataclasses import replace

import networkx
import numpy as np
import pytest
from PIL import Image
from scipy.spatial.distance import cdist

from tagscout.conf.compose import compose, registry
from tagscout.core.arrays import unit
from tagscout.core.errors import UserError
from tagscout.core.index import Index
from tagscout.core.protocols.looks import Looks
from tagscout.core.protocols.running import serial
from tagscout.plugins.clusterer import louvain
from tagscout.plugins.clusterer.bisecting import Bisecting
from tagscout.plugins.kernel import sift
from tagscout.plugins.kernel.cosine import Cosine
from tagscout.plugins.kernel.gaussian import Gaussian
from tagscout.plugins.kernel.mixed import Mixed
from tagscout.plugins.kernel.sift_match import SiftMatch

rng = np.random.default_rng(0)
COLLECTIONS = {
    "ordinary": unit(rng.normal(size=(12, 5))) * (np.arange(12) != 3)[:, None],
    "one photo": np.ones((1, 1), np.float32),
    "copies": unit(np.ones((6, 3))),
    "no features": np.zeros((4, 0), np.float32),
}


def plugin(kind, name, *overrides):
    return compose([f"{kind}={name}", *overrides]).plugin(kind).build()


def looks_of(vectors, files=None):
    index = Index(vectors, vectors.any(axis=1))
    return Looks(index, index.neighbours(min(20, len(vectors))), lambda: files or [None] * len(vectors), serial)


@pytest.fixture(scope="module")
def files(tmp_path_factory, draw):
    """Twelve photos: the second is the first turned and cropped, the third is blank and the last is missing."""
    folder = tmp_path_factory.mktemp("photos")
    pictures = [draw(0), draw(0).rotate(20).crop((10, 10, 150, 110)), Image.new("RGB", (9, 9)), *map(draw, range(1, 9))]
    for number, picture in enumerate(pictures):
        picture.save(folder / f"{number}.png")
    return [str(folder / f"{number}.png") for number in range(12)]


@pytest.mark.parametrize("name", registry()["features"])
def test_extractor_contract(name, draw, request):
    overrides = []
    if name == "siglip":
        request.getfixturevalue("own_cache")
        overrides = [f"features.folder='{request.getfixturevalue('tiny_siglip')}'"]
    elif name == "dinov2":
        request.getfixturevalue("real_dinov2")
    extractor = pickle.loads(pickle.dumps(plugin("features", name, *overrides)))
    assert extractor.prepare()
    pictures = [draw(0), draw(0, (500, 375)), draw(1), Image.new("RGB", (1, 1)), draw(2, (3000, 2))]
    vectors = extractor.embed_many(iter(pictures))
    assert vectors.dtype == np.float32 and np.isfinite(vectors).all()
    assert np.linalg.norm(vectors[0] - vectors[1]) < np.linalg.norm(vectors[0] - vectors[2])
    np.testing.assert_allclose(extractor.embed(pictures[2]), vectors[2], atol=1e-3)
    assert not len(extractor.embed_many([]))
    if extractor.has_text:
        assert extractor.embed_texts(["a dog", ""]).shape == (2, vectors.shape[1])
    else:
        with pytest.raises(UserError):
            extractor.embed_texts(["a dog"])


@pytest.mark.parametrize("collection", COLLECTIONS)
@pytest.mark.parametrize("name", registry()["kernel"])
def test_kernel_contract(name, collection, files):
    vectors = COLLECTIONS[collection]
    looks, kernel = looks_of(vectors, files[: len(vectors)]), plugin("kernel", name, "kernel.k=3")
    graph = kernel.graph(looks).toarray()
    assert graph.shape == (len(vectors),) * 2
    assert (graph == graph.T).all() and graph.min() >= 0 and graph.max() <= 1
    assert not graph.diagonal().any() and not graph[~looks.index.present].any()
    assert graph.any() == (collection in ("ordinary", "copies"))
    if hasattr(kernel, "weighted"):  # an outside kernel need not be
        np.testing.assert_array_equal(replace(kernel, weighted=False).graph(looks).toarray(), graph > 0)


@pytest.mark.parametrize("collection", COLLECTIONS)
@pytest.mark.parametrize("name", registry()["clusterer"])
def test_clusterer_contract(name, collection):
    looks = looks_of(COLLECTIONS[collection])
    groups, again = (plugin("clusterer", name).cluster(looks.index, Cosine().graph(looks)) for _ in range(2))
    assert groups.shape == looks.index.present.shape and (groups == again).all()
    assert np.bincount(groups).all()


@pytest.mark.parametrize("override", ["kernel.k=0", "kernel.sigma=0", "kernel.local=2", "kernel.keypoints=0"])
def test_bad_parameters_are_named(override):
    with pytest.raises(UserError, match=override.partition("=")[0]):
        plugin("kernel", "mixed", override)


@pytest.mark.parametrize("mutual", [False, True])
@pytest.mark.parametrize("k", [1, 4, 99])
def test_cosine_and_gaussian_against_all_pairs(k, mutual):
    vectors = unit(np.random.default_rng(1).normal(size=(15, 4)))
    squares = cdist(vectors, vectors, "sqeuclidean")
    ranks = squares.argsort().argsort()
    near = (ranks > 0) & (ranks <= k)
    joined = near & near.T if mutual else near | near.T
    cases = [
        (Cosine(k, mutual=mutual), (vectors @ vectors.T).clip(0)),
        (Gaussian(k, mutual=mutual), np.exp(-squares / squares.mean())),
        (Gaussian(k, mutual=mutual, sigma=2), np.exp(-squares / 4)),
    ]
    for kernel, expected in cases:
        np.testing.assert_allclose(kernel.graph(looks_of(vectors)).toarray(), expected * joined, atol=1e-6)


def test_sift_matches_a_turned_copy_and_says_its_cost(files, caplog):
    assert sift.match(np.array([[2, 0], [0, 5]]), np.array([[3, 4]])) == pytest.approx((0.7 + 0.8) / 2)
    looks = looks_of(COLLECTIONS["ordinary"], files)
    with caplog.at_level(logging.WARNING):
        local, mixed, gaussian = (kernel.graph(looks).toarray() for kernel in (SiftMatch(11), Mixed(11), Gaussian(11)))
    assert "SIFT on 12 photos takes about" in caplog.text
    assert local[0].argmax() == 1 and not local[[2, 11]].any()
    np.testing.assert_allclose(mixed, np.where(local > 0, (local + gaussian) / 2, gaussian), atol=1e-6)


def test_sift_is_refused_without_opencv_or_past_its_limit(files, monkeypatch):
    with pytest.raises(UserError, match="above the limit"):
        SiftMatch(keypoints=10**7).graph(looks_of(COLLECTIONS["ordinary"], files))
    monkeypatch.setattr(sift, "find_spec", lambda _: None)
    with pytest.raises(UserError, match="'sift' extra"):
        Mixed()


def test_bisecting_splits_the_largest_group():
    planted = np.repeat([0, 1, 2], [40, 30, 20])
    directions = np.array([[1, 0.3, 0], [1, -0.3, 0], [0, 0, 1]])
    looks = looks_of(unit(directions[planted] + np.random.default_rng(0).normal(0, 0.03, (90, 3))))
    for g, sizes in (1, [90]), (2, [20, 70]), (3, [20, 30, 40]), (500, [1] * 90):
        assert sorted(np.bincount(Bisecting(g).cluster(looks.index, None))) == sizes


def test_louvain_in_numpy_is_as_good_as_networkx_alone(clustered, monkeypatch):
    looks = looks_of(clustered(1000))
    graph = Cosine().graph(looks)

    def modularity():
        groups = louvain.Louvain().cluster(looks.index, graph)
        communities = [np.flatnonzero(groups == group).tolist() for group in range(groups.max() + 1)]
        return networkx.community.modularity(networkx.from_scipy_sparse_array(graph), communities)

    alone = modularity()
    monkeypatch.setattr(louvain, "MOST_FOR_NETWORKX", 100)
    assert modularity() > alone - 0.01 > 0.6
