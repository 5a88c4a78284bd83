import numpy as np
import pytest

from tagscout.core import index as index_module
from tagscout.core import nearest
from tagscout.core.arrays import unit
from tagscout.core.cells import Cells
from tagscout.core.index import Index
from tagscout.core.protocols.running import serial
from tagscout.core.rough import Rough


def exact(vectors):
    return Index(vectors, vectors.any(axis=1))


def approximate(vectors, k, recall=0.93):
    present = vectors.any(axis=1)
    return Index(vectors, present, Cells.fit(vectors, present, k, recall, serial))


def brute_force(vectors, k):
    similarities = (vectors[:, None].astype(float) * vectors).sum(axis=2)
    absent = ~vectors.any(axis=1)
    similarities[absent] = similarities[:, absent] = -np.inf
    np.fill_diagonal(similarities, -np.inf)
    order = np.argsort(-similarities, kind="stable")[:, :k]
    return np.where(np.isfinite(np.take_along_axis(similarities, order, 1)), order, -1)


def recall(truth, found):
    return (truth[:, :, None] == found[:, None]).any(axis=2).mean()


def awkward(rng, count):
    """Vectors with copies, crowds of copies and zero rows."""
    kinds = unit(rng.normal(size=(rng.integers(1, 2 * count + 1), 7)))
    return kinds[rng.zipf(1.3, count) % len(kinds)] * (rng.random((count, 1)) > 0.1)


@pytest.fixture(params=[False, True], ids=["one block", "small blocks"])
def blocks(request, monkeypatch):
    if request.param:
        monkeypatch.setattr(nearest, "BLOCK", 400)
        monkeypatch.setattr(index_module, "QUERIES", 11)


@pytest.mark.parametrize("seed", range(20))
def test_exact_search_is_brute_force_with_ties_to_the_lower_number(seed, blocks):
    rng = np.random.default_rng(seed)
    vectors = awkward(rng, rng.integers(1, 150))
    k = rng.integers(1, len(vectors) + 1) if seed % 2 else min(3, len(vectors))
    found = exact(vectors).neighbours(k)
    np.testing.assert_array_equal(found.photos, brute_force(vectors, k))
    products = np.einsum("id,ikd->ik", vectors, vectors[found.photos]) * (found.photos >= 0)
    np.testing.assert_allclose(found.similarities, products, atol=1e-6)


def test_queries_may_have_any_length_and_ask_for_too_many():
    index = exact(np.float32([[1, 0], [0, 0], [-1, 0], [0, 1]]))
    found = index.nearest(np.array([[-300.0, 100], [0, 0]]), 4)
    assert found.photos.tolist() == [[2, 3, 0, -1], [0, 2, 3, -1]]
    assert found.similarities[0].tolist() == [300, 100, -300, 0]
    assert exact(np.zeros((2, 0), np.float32)).nearest(np.zeros((1, 0)), 1).photos.tolist() == [[-1]]


def change(rng, everyone, share):
    """The vectors before and after some photos came and went, and the new number of each old photo."""
    was, stays = rng.random((2, len(everyone))) > share
    now = np.where(stays & everyone.any(axis=1), np.cumsum(stays) - 1, -1)[was]
    return everyone[was], everyone[stays], now


@pytest.mark.parametrize("seed", range(10))
def test_an_exact_update_equals_a_fresh_build_to_the_bit(seed, blocks, clustered):
    rng = np.random.default_rng(seed)
    old, new, now = change(rng, awkward(rng, 200) if seed % 2 else clustered(200, 100), share=0.05)
    k = 250 if seed < 2 else 6
    updated, fresh = exact(new).neighbours(k, earlier=(exact(old).neighbours(k), now)), exact(new).neighbours(k)
    np.testing.assert_array_equal(updated.photos, fresh.photos)
    np.testing.assert_array_equal(updated.similarities, fresh.similarities)


def compared(index, k, earlier=None):
    """The neighbours, and the share of all pairs that was compared to find them."""
    pairs = []

    def counting(work, jobs):
        for job in jobs:
            if isinstance(job, tuple):  # the others round the vectors
                pairs.append(len(job[0]) * len(job[1]))
            yield work(job)

    return index.neighbours(k, counting, earlier), sum(pairs) / len(index.present) ** 2


@pytest.mark.parametrize("wanted", [0.93, 0.99])
def test_cells_reach_the_recall_asked_for_with_few_pairs(clustered, wanted):
    vectors = clustered(5000)
    found, share = compared(approximate(vectors, 10, wanted), 10)
    assert recall(exact(vectors).neighbours(10).photos, found.photos) > wanted - 0.02
    assert share < 0.15


def test_cells_keep_their_recall_on_vectors_without_clusters():
    vectors = unit(np.random.default_rng(0).normal(size=(2000, 64)))
    assert recall(exact(vectors).neighbours(10).photos, approximate(vectors, 10).neighbours(10).photos) > 0.9


def test_an_approximate_update_does_not_start_over_and_loses_no_recall(clustered):
    old, new, now = change(np.random.default_rng(0), clustered(5000), share=0.003)
    before = approximate(old, 10)
    lists, whole = compared(before, 10)
    present = np.ones(len(new), bool)
    found, share = compared(Index(new, present, before.cells.updated(new, present, now, serial)), 10, (lists, now))
    arrivals = 1 - np.count_nonzero(now >= 0) / len(new)
    assert share < 2 * arrivals + whole / 10  # the new photos meet everyone, both ways
    assert recall(exact(new).neighbours(10).photos, found.photos) > 0.91
    assert before.cells.updated(new, present, np.where(now % 2, now, -1), serial) is None


def test_new_photos_of_a_new_thing_find_each_other(clustered):
    old, now = clustered(3000), np.arange(3000)
    vectors, before = np.r_[old, -clustered(60, seed=1)], approximate(old, 10)
    present = np.ones(len(vectors), bool)
    index = Index(vectors, present, before.cells.updated(vectors, present, now, serial))
    found = index.neighbours(10, earlier=(before.neighbours(10), now))
    assert recall(exact(vectors).neighbours(10).photos[3000:], found.photos[3000:]) == 1


def test_an_approximate_query_finds_the_nearest(clustered, monkeypatch):
    monkeypatch.setattr(index_module, "PROBED", 500)
    vectors = clustered(5000)
    truth, found = (index.nearest(5 * vectors[:50], 10).photos for index in (exact(vectors), approximate(vectors, 10)))
    assert recall(truth, found) > 0.93


@pytest.mark.parametrize("count", [1, 2, 5, 40])
def test_cells_on_a_few_awkward_photos_find_them_all(count):
    vectors = awkward(np.random.default_rng(count), count)
    vectors[0] = unit(np.ones(7))
    found, truth = approximate(vectors, 10).neighbours(10), exact(vectors).neighbours(10)
    np.testing.assert_allclose(found.similarities, truth.similarities, atol=1e-6)


@pytest.mark.parametrize("spread", [1, 0.01])
def test_rough_products_are_close_even_among_rows_that_are_all_alike(spread):
    rows = unit(1 + spread * np.random.default_rng(0).normal(size=(700, 96)))
    rough, true, some = Rough.of(rows), rows[:40] @ rows.T, np.array([5, 600, 2])
    assert np.abs(rough.products(rows[:40]) - true).max() < 0.1 * true.std()
    np.testing.assert_array_equal(rough.products(rows[:40], some), rough.products(rows[:40])[:, some])


@pytest.mark.parametrize(("dimensions", "axes"), [(40, 128), (200, 256), (384, 384)])
def test_cells_take_as_many_axes_as_the_vectors_need_and_give_true_similarities(dimensions, axes):
    rng = np.random.default_rng(0)
    basis = np.linalg.qr(rng.normal(size=(384, 384)))[0][:dimensions]
    vectors = unit(rng.normal(size=(1500, dimensions)) @ basis)
    index = approximate(vectors, 10)
    found = index.neighbours(10)
    assert index.cells.axes.shape[1] == axes
    assert recall(exact(vectors).neighbours(10).photos, found.photos) > 0.9
    np.testing.assert_allclose(found.similarities, np.vecdot(vectors[found.photos], vectors[:, None]), atol=1e-6)
