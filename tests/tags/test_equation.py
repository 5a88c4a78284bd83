"""Tag kernels and equation 6, against their formulas written out densely."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from tagscout.conf.compose import compose, registry
from tagscout.core import graphs
from tagscout.core.errors import UserError
from tagscout.plugins.tag_kernel import cooccurrence
from tagscout.plugins.tag_kernel.google import Google
from tagscout.plugins.tag_kernel.jaccard import Jaccard

UNIFORM = ["prior=uniform"]


def small(problem_of, overrides, seed=0):
    rng = np.random.default_rng(seed)
    photos = [
        {"id": f"{i:02}", "tags": rng.choice(list("abcdefg"), rng.integers(5), False).tolist()} for i in range(25)
    ]
    photos[3]["tags"].append("rare")
    vectors = rng.normal(size=(25, 4)) * (np.arange(25) > 0)[:, None]
    return problem_of(photos, vectors, overrides)


def dense(problem, lambda_x, lambda_t, photo_graph=None):
    """Equation 6's matrix over all pairs, and which of them are typed."""

    def laplacian(s):
        scale = np.where(s.sum(axis=1) > 0, s.sum(axis=1), np.inf) ** -0.5
        return np.eye(len(s)) - scale[:, None] * s * scale

    lx = laplacian(problem.photo_graph.toarray() if photo_graph is None else photo_graph)
    lt, (n, m) = laplacian(problem.tag_graph.toarray()), problem.collection.tags.shape
    matrix = np.eye(n * m) + lambda_x * np.kron(lx, np.eye(m)) + lambda_t * np.kron(np.eye(n), lt)
    return matrix, problem.collection.tags.toarray().ravel() > 0


def optimum(problem, *settings):
    matrix, typed = dense(problem, *settings)
    return np.linalg.solve(matrix[np.ix_(typed, typed)], problem.initial)


@pytest.mark.parametrize("prior", ["uniform", "evidence"])
@pytest.mark.parametrize("lambdas", [(0, 0), (0.5, 0), (0, 1), (0.5, 1), (40, 3)])
def test_twtv_is_the_dense_optimum(problem_of, monkeypatch, prior, lambdas):
    monkeypatch.setattr(graphs, "AT_ONCE", 17)
    settings = [f"prior={prior}", f"ranker.lambda_x={lambdas[0]}", f"ranker.lambda_t={lambdas[1]}"]
    problem, ranker = small(problem_of, settings)
    ranking, expected = ranker.rank(problem, map), optimum(problem, *lambdas)
    np.testing.assert_allclose(ranking.learned["w"], expected, atol=1e-5)
    assert (np.diff(ranking.scores[np.argsort(expected)]) > -1e-4).all()


def test_by_cluster_drops_the_edges_between_clusters(problem_of):
    settings = [*UNIFORM, "ranker.lambda_x=0.5", "ranker.lambda_t=1", "ranker.by_cluster=true"]
    problem, ranker = small(problem_of, settings)
    inside = problem.photo_graph.toarray() * (problem.clusters[:, None] == problem.clusters)
    np.testing.assert_allclose(ranker.rank(problem, map).learned["w"], optimum(problem, 0.5, 1, inside), atol=1e-5)


def test_an_untyped_pair_takes_its_best_value_with_the_others_held(problem_of):
    problem, ranker = small(problem_of, ["ranker.lambda_x=0.5", "ranker.lambda_t=1"])
    ranking, (matrix, typed) = ranker.rank(problem, map), dense(problem, 0.5, 1)
    photos, tags = np.divmod(np.flatnonzero(~typed), problem.collection.tags.shape[1])
    t = problem.prior.guess(problem, problem.learned, photos, tags)
    w = (t - matrix[np.ix_(~typed, typed)] @ ranking.learned["w"]) / matrix.diagonal()[~typed]
    for asked in tags >= 0, tags == 2:  # a mix, and one tag on all photos
        guessed = ranker.guess(problem, ranking, photos[asked], tags[asked])
        np.testing.assert_allclose(guessed, (2.5 * w / (1 + 1.5 * w))[asked], atol=1e-5)


def test_a_filtered_tag_is_kept_without_support(problem_of):
    problem, ranker = small(problem_of, [*UNIFORM, "ranker.lambda_x=0.5", "ranker.lambda_t=1", "ranker.least_uses=2"])
    w, rare = ranker.rank(problem, map).learned["w"], problem.collection.tags.indices == 7
    assert w[rare] == pytest.approx(problem.initial[rare] / 2.5)
    assert (w[~rare] > problem.initial[~rare] / 2.5).all()


@pytest.mark.parametrize(("ranker", "silent"), [("tw_v", "lambda_t"), ("tw_t", "lambda_x")])
def test_a_single_view_leaves_out_the_other_graph(problem_of, album, ranker, silent):
    problem, ranker = problem_of(album.photos(), album.vectors, [*UNIFORM, f"ranker={ranker}"])
    assert ranker.rank(problem, map).report[silent] == 0


def test_lambda_is_chosen_for_the_graph_that_recovers_hidden_tags(problem_of, album):
    def chosen(tags, vectors):
        problem, ranker = problem_of([{"id": f"{i:03}", "tags": t} for i, t in enumerate(tags)], vectors, UNIFORM)
        report = ranker.rank(problem, map).report
        return report["lambda_x"] > 0, report["lambda_t"] > 0

    noise = np.random.default_rng(1).normal(size=(400, 24))
    assert chosen([[f"t{i % 4}"] for i in range(400)], np.tile(album.centres, (100, 1)) + noise / 2) == (True, False)
    assert chosen([[f"{letter}{i % 9}" for letter in "abc"] for i in range(400)], noise) == (False, True)
    assert chosen([["a"], ["a", "b"]], noise[:2]) == (False, False)


def test_the_kernels_formulas():
    tags = csr_array(np.array([[1, 1, 0], [1, 1, 0], [1, 0, 0], [1, 1, 1], [0, 0, 1], [0, 0, 0], [0, 1, 0], [1, 0, 0]]))
    assert Jaccard(None).graph(tags)[0, 1] == pytest.approx(3 / 6)
    assert Google(None).graph(tags)[0, 1] == pytest.approx(np.exp(-np.log(5 / 3) / np.log(8 / 4)))
    assert Google(None).graph(csr_array(np.ones((3, 2)))).toarray().tolist() == [[1, 1], [1, 1]]


@pytest.mark.parametrize("name", registry()["tag_kernel"])
def test_a_tag_graph_keeps_each_tags_strongest_links(name, monkeypatch):
    tags = csr_array((np.random.default_rng(0).random((60, 30)) < 0.2) * (np.arange(30) > 0) * 1.0)
    options = (compose([f"tag_kernel={name}", f"tag_kernel.k={k}"]).plugin("tag_kernel") for k in ("null", 3))
    whole = next(options).build().graph(tags).toarray()
    monkeypatch.setattr(cooccurrence, "PAIRS_AT_ONCE", 7)
    pruned = next(options).build().graph(tags).toarray()
    strong = whole >= np.sort(whole, axis=1)[:, [-4]]
    np.testing.assert_array_equal(pruned, whole * (strong | strong.T))
    assert (pruned.diagonal() == 1).all() and pruned.min() >= 0 and pruned.max() <= 1


@pytest.mark.parametrize(
    "override",
    [
        *("ranker.lambda_x=-1", "ranker.lambda_t=nan", "ranker.least_uses=-1", "tag_kernel.k=0", "prior.ridge=0"),
        *("prior.k=-1", "search.order=best", "suggest.h=0", "tag_texts.most=-1", "tag_texts.prompt=photo"),
        *("neighbours.k=0", "neighbours.recall=2", "evaluation.hidden=1", "evaluation.seed=-1", "evaluation.photos=x"),
    ],
)
def test_a_senseless_setting_is_refused_by_name(override):
    with pytest.raises(UserError, match=override.partition("=")[0]):
        compose([override]).check()
