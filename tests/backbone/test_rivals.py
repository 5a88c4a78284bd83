"""Algorithm 1 and the rival rankers, against their formulas written out plainly."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from tagscout.core.arrays import rows_of, unit
from tagscout.core.collection import Collection
from tagscout.core.errors import UserError
from tagscout.core.graphs import System, laplacian
from tagscout.core.index import Index
from tagscout.core.photos import photo_table
from tagscout.core.protocols.tags import Problem
from tagscout.plugins.ranker.ciar import Ciar
from tagscout.plugins.ranker.gm_rw import GmRw
from tagscout.plugins.ranker.tagvote import TagVote
from tagscout.plugins.ranker.twtv_descent import TwTvDescent
from tagscout.plugins.tag_kernel.google import Google

N = 24


def make_problem(owners=N):
    rng = np.random.default_rng(3)
    tags = [rng.choice(list("abcde"), rng.integers(1, 4), replace=False).tolist() for _ in range(N)]
    collection = Collection.of(
        photo_table({"id": f"{i:02}", "tags": tags[i], "owner": f"o{i % owners}"} for i in range(N))
    )
    index = Index(unit(rng.normal(size=(N, 5))), np.ones(N, bool))
    near, kernel = index.neighbours(3), Google(None)
    edges = csr_array((np.ones(3 * N, np.float32), near.photos.ravel(), np.arange(N + 1) * 3), shape=(N, N))
    uniform = {"typed": 1 / np.diff(collection.tags.indptr)[rows_of(collection.tags)]}
    graphs = edges.maximum(edges.T), kernel.graph(collection.tags)
    return Problem(collection, index, near, None, *graphs, kernel, np.zeros(N, int), None, uniform)


problem = make_problem()
typed = problem.collection.tags.toarray() > 0
distances = np.square(problem.index.vectors[:, None] - problem.index.vectors).sum(axis=2)
nearest = np.argsort(distances, axis=1)[:, 1:]


def settled(links, start, damping):
    r = start
    for _ in range(200):
        r = damping * (links / links.sum(axis=1, keepdims=True)).T @ r + (1 - damping) * start
    return r


def test_descent_ends_where_no_projected_row_update_moves_it():
    w = np.zeros(typed.shape)
    w[typed] = TwTvDescent(0.5, 1.0, order=60, sweeps=200, seed=0).rank(problem, map).scores
    lx, lt = laplacian(problem.photo_graph).toarray(), laplacian(problem.tag_graph).toarray()
    t = typed / typed.sum(axis=1, keepdims=True)
    update = (t - 0.5 * (lx - np.eye(N)) @ w) @ np.linalg.inv(lt + 1.5 * np.eye(5))
    np.testing.assert_allclose(np.maximum(update, 0) * typed, w, atol=1e-4)


def test_descent_reaches_the_optimum_only_without_the_tag_graph():
    def excess(lambda_t):
        system = System.of(problem.collection.tags, problem.photo_graph, problem.tag_graph, 0.5, lambda_t)
        w = TwTvDescent(0.5, lambda_t, order=5, sweeps=200, seed=0).rank(problem, map).scores
        return system.objective(w, problem.initial) - system.objective(system.solve(problem.initial), problem.initial)

    assert excess(0) == pytest.approx(0, abs=1e-4)
    assert excess(1) > 1e-3


def test_descent_refuses_a_diverging_series():
    with pytest.raises(UserError, match="diverge"):
        TwTvDescent(0.5, 5.0, order=5, sweeps=10, seed=0).rank(problem, map)


def test_tagvote_counts_votes_above_chance():
    expected = (1 + typed[nearest[:, :6]].mean(axis=1) - typed.mean(axis=0)) / 2
    ranking = TagVote(6, own=0).rank(problem, map)
    np.testing.assert_allclose(ranking.scores, expected[typed], atol=1e-6)
    np.testing.assert_allclose(
        TagVote(6, own=0).guess(problem, ranking, *np.nonzero(~typed)), expected[~typed], atol=1e-6
    )


def test_tagvote_gives_a_typed_tag_a_lead():
    ranking = TagVote(6, own=0.1).rank(problem, map)
    np.testing.assert_allclose(ranking.scores - TagVote(6, 0.1).guess(problem, ranking, *np.nonzero(typed)), 0.05, 1e-4)


def test_tagvote_gives_an_owner_one_voice():
    voters = TagVote(6, own=0).rank(make_problem(owners=8), map).learned["voters"]
    for ballot, near in zip(voters, nearest[:, :6], strict=True):
        assert set(ballot) - {-1} == set({photo % 8: photo for photo in near[::-1]}.values())


def test_ciar_walks_its_chain():
    expected = []
    for photo in range(N):
        others = nearest[photo]
        weights = np.exp(-distances[photo, others] / (0.5 * distances.mean()))
        carries = typed[others][:, typed[photo]]
        together = (carries.T * weights / weights.sum()) @ carries
        expected += list(settled(together, np.diag(together), 0.5))
    np.testing.assert_allclose(Ciar(N, 0.5, 0.5).rank(problem, map).scores, expected / np.max(expected), atol=1e-5)


def test_gm_rw_walks_from_the_density():
    expected = []
    for photo in range(N):
        own = np.flatnonzero(typed[photo])
        carriers = [nearest[photo][typed[nearest[photo], tag]] for tag in own]
        density = np.array([np.exp(-distances[photo, c] / (0.5 * distances.mean())).mean() for c in carriers])
        density /= np.exp(-distances[photo] / (0.5 * distances.mean())).mean()
        apart = np.array([[distances[np.ix_(a[:3], b[:3])].mean() for b in carriers] for a in carriers])
        links = 0.8 * np.exp(-apart / distances.mean()) + 0.2 * problem.tag_graph.toarray()[np.ix_(own, own)]
        expected += list(settled(links, density, 0.5))
    np.testing.assert_allclose(GmRw(3, 0.5, 0.8, 0.5).rank(problem, map).scores, expected / np.max(expected), atol=1e-5)
