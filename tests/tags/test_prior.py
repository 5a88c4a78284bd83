"""The evidence prior, and what every prior and ranker must keep to."""

import numpy as np
import pytest
from scipy.optimize import minimize

from tagscout.conf.compose import registry
from tagscout.core.arrays import rows_of, with_data
from tagscout.core.findings import Findings
from tagscout.core.metrics import auc
from tagscout.core.verdicts import Decisions, Verdict
from tagscout.plugins.prior import calibration
from tagscout.plugins.prior.context import Context
from tagscout.plugins.prior.signals import Signals

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def typed_score(problem, photo, tag):
    return with_data(problem.collection.tags, problem.initial)[photo, problem.collection.vocabulary.find(tag)]


def guessed(problem, photos, tag):
    tags = np.full(len(photos), problem.collection.vocabulary.find(tag))
    return problem.prior.guess(problem, problem.learned, np.array(photos), tags)


def odd_collections():
    """One photo, no tags, no features, copies, and seeded random ones with all of these mixed in."""
    yield [["a"]], np.ones((1, 3))
    yield [[], []], np.eye(2)
    yield [["a"], ["a", "b"], []], np.zeros((3, 0))
    yield [["a", "b"]] * 5, np.ones((5, 3))
    yield [["a"], []], np.array([[0.0, 0], [1, 0]])
    for seed in range(4):
        rng = np.random.default_rng(seed)
        count, width = rng.integers(2, 120), rng.integers(1, 9)
        tags = [[f"t{tag}" for tag in rng.zipf(1.5, rng.integers(7)) % 40] for _ in range(count)]
        yield tags, rng.integers(-2, 3, (count, width)) * (rng.random((count, 1)) < 0.8)


@pytest.mark.parametrize(
    "option", [f"{kind}={name}" for kind in ("prior", "tag_kernel", "ranker") for name in registry()[kind]]
)
def test_scores_are_finite_and_within_0_and_1(problem_of, option):
    for tags, vectors in odd_collections():
        problem, ranker = problem_of([{"id": f"{i:03}", "tags": t} for i, t in enumerate(tags)], vectors, [option])
        ranking, pairs = ranker.rank(problem, map), problem.collection.tags
        findings = Findings.of(problem, ranker, ranking, np.arange(pairs.shape[1]))
        assert len(ranking.scores) == pairs.nnz and (problem.initial > 0).all()
        for scores in problem.initial, ranking.scores, findings.missing.data, findings.wrong.data:
            assert ((scores >= 0) & (scores <= 1)).all()


def test_wrong_tags_score_below_right_ones_and_years_are_not_predictable(problem_of, album):
    problem, _ = problem_of(album.photos(), album.vectors)
    right = [typed_score(problem, i, album.shows[p]) for i, p in enumerate(album.ids) if p not in album.untyped]
    wrong = [typed_score(problem, album.ids.index(photo), tag) for photo, tag in album.wrong.items()]
    assert auc(np.array(right), np.array(wrong)) > 0.99
    predictable = dict(zip(problem.collection.vocabulary.keys.to_pylist(), problem.learned["predictable"], strict=True))
    assert predictable["2008"] < 0.65 and predictable["dog"] > 0.9


def test_a_typed_pair_is_scored_as_if_it_had_not_been_typed(problem_of, album):
    problem, _ = problem_of(album.photos(), album.vectors)
    signals, tags = Signals.of(problem, Context(5, 0.5), 1.0), problem.collection.tags
    centred, typed = problem.index.vectors - signals.space.mean, tags.toarray() > 0
    blended = (problem.index.vectors + problem.index.vectors[problem.neighbours.photos[:, :5]].mean(axis=1) / 2) / 1.5
    for pair, photo, tag in list(zip(range(tags.nnz), rows_of(tags), tags.indices, strict=True))[::37]:
        others = centred[typed[:, tag] & (np.arange(len(centred)) != photo)].sum(axis=0)
        expected = (blended[photo] - signals.space.mean) @ signals.space.whitening @ others * signals.scales[tag]
        assert signals.of_typed()[0][1, pair] == pytest.approx(expected, abs=1e-3)


def test_every_way_to_ask_for_a_guess_agrees(problem_of, album):
    problem, _ = problem_of(album.photos(), album.vectors)
    described = problem.prior.describe(problem, problem.learned, problem.index.vectors[0], problem.neighbours.photos[0])
    dog = described[problem.collection.vocabulary.find("dog")]
    assert guessed(problem, [0], "dog")[0] == pytest.approx(dog, abs=1e-4)
    assert guessed(problem, range(200), "dog")[0] == pytest.approx(dog, abs=1e-4)


def test_a_burst_speaks_once_and_cannot_vouch_for_itself(problem_of, album):
    rng = np.random.default_rng(5)
    vectors = np.r_[album.vectors, rng.normal(size=24) + 0.05 * rng.normal(size=(40, 24))]

    def score(owners):
        burst = [{"id": f"q{i:02}", "tags": ["dog"], "owner": owner} for i, owner in enumerate(owners)]
        problem, _ = problem_of(album.photos() + burst, vectors[: 200 + len(owners)], ["prior.context=0"])
        return typed_score(problem, 200, "dog")

    assert score(["bulk"] * 40) == pytest.approx(score(["bulk"]), abs=0.01)
    assert score([f"owner {i}" for i in range(40)]) > score(["bulk"]) + 0.15


def test_a_name_counts_as_far_as_it_agrees_with_the_tags_use(problem_of, album):
    album.tags["p004"].append("puppy")
    album.tags["p005"].append("hound")
    names = dict(zip(["dog", "cat", "flower", "red car"], album.centres, strict=True))
    problem, _ = problem_of(
        album.photos(), album.vectors, texts=names | dict.fromkeys(["puppy", "hound"], names["dog"])
    )
    assert typed_score(problem, 4, "puppy") > 1.5 * typed_score(problem, 5, "hound")

    misled, _ = problem_of(album.photos(), album.vectors, texts=dict(zip(names, album.centres[::-1], strict=True)))
    assert auc(guessed(misled, range(0, 200, 20), "dog"), guessed(misled, range(3, 200, 4), "dog")) == 1


def test_what_many_names_share_counts_for_less(problem_of, album):
    rng, shared = np.random.default_rng(0), np.eye(24)[0]
    album.tags["p000"] += (rare := [f"rare{number}" for number in range(100)])
    texts = {name: rng.normal(size=24) + 10 * rng.normal() * shared for name in rare} | {"dog": np.ones(24)}
    problem, _ = problem_of(album.photos(), album.vectors, texts=texts)
    signals = Signals.of(problem, Context(5, 0.5), 1)
    dog = signals.name[signals.names[problem.collection.vocabulary.find("dog")]] @ np.linalg.inv(
        signals.space.whitening
    )
    assert abs(dog[0]) < dog[1:].mean() / 3


def test_names_that_the_text_tower_cannot_tell_apart_are_not_synonyms(problem_of, album):
    unread = dict.fromkeys(["dog", "cat", "flower"], np.ones(24))
    problem, _ = problem_of(album.photos(), album.vectors, texts=unread)
    assert Signals.of(problem, Context(5, 0.5), 10).synonyms.nnz == 0


def test_rejections_teach(problem_of, album):
    album.vectors[::8, :6] += 3  # half the dogs are wolves
    rejected = Decisions.of(Verdict("reject", "dog", photo) for photo in album.ids[:120:8])
    before, after = (problem_of(album.photos(), album.vectors, decisions=given)[0] for given in (None, rejected))
    separation = [
        auc(guessed(p, range(124, 200, 8), "dog"), guessed(p, range(120, 200, 8), "dog")) for p in (before, after)
    ]
    assert separation[0] < 0.8 and separation[1] > 0.95


def test_calibration_reaches_its_optimum():
    rng = np.random.default_rng(0)
    tags, sampled = np.repeat([0, 1], [30, 4]), rng.normal(size=(2, 2, 300)).astype(np.float32)
    carried = rng.normal([[1.5], [0.3]], 1, (2, 34)).astype(np.float32)
    cases = calibration.Cases(tags, np.ones(34, np.float32), carried, sampled, np.ones((2, 300), bool), 500)

    def loss(flat):
        model, shared = flat[:6].reshape(2, 3), flat[6:]
        positive = np.logaddexp(0, -model[tags, 0] - (model[tags, 1:] * carried.T).sum(axis=1)).sum()
        negative = np.logaddexp(0, model[:, :1] + np.einsum("gi,igs->gs", model[:, 1:], sampled)).mean(axis=1)
        pull = np.square(model[:, 1:] - shared).sum() + np.square(shared - calibration.START[1:]).sum()
        anchor = np.square(model[:, 0] - calibration.base_odds(cases.uses, 500)).sum()
        return positive + negative @ (500 - cases.uses) + 5 * pull + 0.05 * anchor

    np.testing.assert_allclose(calibration.fit(cases, 10).ravel(), minimize(loss, np.zeros(8)).x[:6], atol=2e-3)
    slopes = np.ones((2, 2))
    expected = auc(carried.sum(axis=0)[:30], sampled.sum(axis=0)[0])
    assert calibration.held_out_auc(cases, slopes, 0)[0] == pytest.approx(expected, abs=1e-3)
