"""The learned f and the adaptive selector."""

from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pytest
from scipy.sparse import csr_array

from tagscout.core.arrays import unit, with_data
from tagscout.core.hunt import Tally
from tagscout.core.protocols.hunts import Example
from tagscout.plugins.probability.catalogue import Catalogue
from tagscout.plugins.probability.codes import DECAY, LOOSE, STEPS, diffuse, unpack
from tagscout.plugins.probability.outings import LARGEST, outings_of
from tagscout.plugins.probability.posterior import MEAN, Link, Posterior, in_turn


def chance(standing, photo):
    return standing.chances[standing.f.candidates == photo].item()


def weight(quest, weights, signal):
    return weights[quest.state["active"].index(signal)]


def test_the_posterior_agrees_with_rejection_sampling():
    rng, said = np.random.default_rng(0), np.array([1.0, 1.0, 0.0])
    points = unit(rng.normal(size=(6, 4)) + 1).astype(float)
    covariance = 0.9 * points @ points.T + 0.1 * np.eye(6)
    z = rng.multivariate_normal(np.full(6, MEAN), covariance, 1_000_000)
    z = z[((z[:, :3] > 0) == said).all(axis=1), 3:]
    settled = Posterior.of(covariance[:3, :3], said, Link(1, 3))
    _, [pull], [root] = in_turn(np.full((1, 3), MEAN), covariance[None, :3, :3], said)
    for found in (settled, replace(settled, pull=pull, root=root)):
        assert MEAN + found.pull @ covariance[:3, 3:] == pytest.approx(z.mean(axis=0), abs=0.05)
        assert 1 - np.square(found.root @ covariance[:3, 3:]).sum(axis=0) == pytest.approx(z.var(axis=0), abs=0.05)


def test_the_covariance_is_positive_definite(sights, quest_of):
    f = quest_of(sights).after({}).f
    covariance = f.signals.covariance(f.lesson.weights, np.arange(len(f.signals.owners)))
    assert np.linalg.eigvalsh(covariance).min() > 0


def test_answers_move_a_photos_fellows_by_how_sure_they_are(sights, quest_of):
    quest = quest_of(sights, examples=[8])
    no, doubtful, yes = (chance(quest.after({16: Tally(belief)}), 17) for belief in (0, 0.7, 1))
    assert no < chance(quest.after({}), 17) < doubtful < yes


def test_practice_learns_what_tells_people_apart(clues_of, quest_of):
    rng, person = np.random.default_rng(0), np.arange(400) % 40
    faces = rng.normal(size=(40, 16))[person] + 0.7 * rng.normal(size=(400, 16))

    def looks_over_albums(albums, vectors):
        rows = [{"people": [f"p{one}"], "albums": [f"a{album}"]} for one, album in zip(person, albums, strict=True)]
        quest = quest_of(clues_of(rows, vectors), practice_hunts=30)
        return weight(quest, quest.state["weights"], "looks") / weight(quest, quest.state["weights"], "albums")

    assert looks_over_albums(rng.permutation(person), faces) > 1.4  # twice the prior
    assert looks_over_albums(person // 2, rng.permutation(faces)) < 0.2


def test_a_hunt_learns_which_signal_its_answers_follow(clues_of, quest_of):
    photos = np.arange(100)
    quest = quest_of(clues_of([{"albums": [f"a{photo // 10}"]} for photo in photos], np.eye(10)[photos % 10]))
    by_album = {1: Tally(1.0), 2: Tally(1.0), 3: Tally(1.0), 10: Tally(0.0), 21: Tally(0.0)}
    by_looks = {10: Tally(1.0), 20: Tally(1.0), 30: Tally(1.0), 1: Tally(0.0), 12: Tally(0.0)}
    less, same, more = (weight(quest, quest.after(a).f.lesson.weights, "looks") for a in (by_album, {}, by_looks))
    assert less < same < more


def test_the_lens_sees_past_what_varies_between_neighbours(clues_of, quest_of):
    rng, animal = np.random.default_rng(0), np.arange(600) % 20
    vectors = np.c_[
        rng.normal(size=(20, 30))[animal] + 0.4 * rng.normal(size=(600, 30)), 3.5 * rng.normal(size=(600, 6))
    ]
    clues = clues_of([{}] * 600, vectors)
    quest = quest_of(clues)
    ours = [[it.photo for it in replace(quest, examples=[Example(one)]).after({}).results()] for one in range(20)]
    plain = clues.neighbours.photos[:20]
    assert (animal[ours] == animal[:20, None]).mean() > (animal[plain] == animal[:20, None]).mean() + 0.1


def test_a_box_finds_a_small_thing_in_other_settings(clues_of, quest_of):
    rng, photos = np.random.default_rng(0), np.arange(400)
    things, shown = rng.normal(size=(10, 48)), photos % 10
    vectors = 3 * rng.normal(size=(20, 48))[photos // 20] + things[shown] + 0.3 * rng.normal(size=(400, 48))
    clues = clues_of([{"albums": [f"a{photo // 20}"]} for photo in photos], vectors)
    quest = quest_of(clues, examples=[Example(0, unit(things[0]), boxed=True)], wanted=30)
    plain, boxed = (
        sum(shown[found.photo] == 0 for found in replace(quest, examples=examples).after({}).results())
        for examples in ([Example(0, unit(things[0]))], quest.examples)
    )
    assert boxed > plain + 3


def test_hops_reach_what_a_scan_finds(clues_of, quest_of, monkeypatch):
    rng = np.random.default_rng(0)
    quest = quest_of(clues_of([{}] * 900, rng.normal(size=(9, 24))[np.arange(900) % 9] + rng.normal(size=(900, 24))))
    scanned = {found.photo for found in quest.after({}).results()}
    monkeypatch.setattr("tagscout.plugins.probability.surroundings.SCANNED", 0)
    assert len(scanned & {found.photo for found in quest.after({}).results()}) >= 18


def test_a_graphs_codes_sketch_its_random_walks():
    links = np.triu(np.random.default_rng(0).random((60, 60)) < 0.03 + 0.4 * np.kron(np.eye(6), np.ones((10, 10))), 1)
    graph = (links + links.T).astype(np.float32)
    degrees = graph.sum(axis=1)
    step, settled = DECAY * graph / np.sqrt(np.outer(degrees, degrees)), np.sqrt(degrees / degrees.sum())
    walks = sum(np.linalg.matrix_power(step, t) for t in range(1, STEPS + 1))
    exact = unit(walks - np.outer(settled, settled @ walks)) * np.sqrt(degrees / (degrees + LOOSE))[:, None]
    sketch = unpack(diffuse(csr_array(graph), 16))
    assert np.abs(sketch @ sketch.T - exact @ exact.T).mean() < 0.05


def test_a_tag_counts_by_its_rarity_and_its_ranked_score(clues_of, quest_of):
    rows = [{"tags": tags} for tags in [["common", "rare"], ["rare"], ["rare"], *[["common"]] * 20, *[["other"]] * 20]]
    quest = quest_of(clues_of(rows))
    assert chance(quest.after({}), 1) > chance(quest.after({}), 3)
    tags = quest.clues.collection.tags
    for doubted, other in ((1, 2), (2, 1)):
        scores = np.where(np.arange(tags.nnz) == tags.indptr[doubted], 0.0, 1.0)
        standing = replace(quest, clues=replace(quest.clues, relevance=with_data(tags, scores))).after({})
        assert chance(standing, doubted) < chance(standing, other)


def test_outings_part_at_pauses_and_owners_and_stay_small():
    hours = np.array([0, 1, 9, 1, np.nan, np.nan])
    assert outings_of(np.array([0, 0, 0, 1, 1, 1]), 3600 * hours).tolist() == [0, 0, 1, 2, 3, 4]
    assert np.bincount(outings_of(np.zeros(1000, int), np.arange(1000.0))).max() <= LARGEST


def test_a_name_that_all_share_gives_the_holders_nearest_in_time(clues_of):
    minutes = np.random.default_rng(0).permutation(500)
    catalogue = Catalogue.of(
        clues_of([{"owner": "me", "taken_at": datetime(2020, 1, 1) + timedelta(minutes=int(m))} for m in minutes])
    )
    for minute, window in ((250, range(248, 253)), (0, range(5)), (499, range(495, 500))):
        _, photos = catalogue.sharing(catalogue.profiles(np.flatnonzero(minutes == minute)), 5)
        assert set(minutes[photos]) == set(window)


def test_the_defaults_find_more_than_the_paper(sights, quest_of, plugin, play):
    def matches(probability, selector):
        quest, selector, count = quest_of(sights, probability, wanted=23), plugin("selector", selector), 0
        for sight in range(12):
            _, end = play(
                replace(quest, examples=[Example(24 * sight + 8)]), selector, 4, range(24 * sight, 24 * sight + 24)
            )
            count += sum(result.photo // 24 == sight for result in end.results())
        return count / 12

    assert matches("learned", "adaptive") > matches("paper", "low_hanging") + 2


@pytest.fixture
def two_bursts(on_graph):
    """A burst of 8 unlikely photos and one of 4, and 8 likelier photos that have nothing to do with each other."""
    edges = {(0, photo): 0.3 if photo > 12 else 0.2 for photo in range(1, 21)}
    for burst in (range(1, 9), range(9, 13)):
        edges |= {(one, other): 0.8 for one in burst for other in burst if one < other}
    return on_graph(edges, 8)


def test_adaptive_asks_where_an_answer_tells_most(two_bursts, plugin):
    [photo] = two_bursts.after({}).questions(plugin("selector", "adaptive"), 1)
    assert photo in range(1, 9)


def test_a_round_does_not_ask_the_same_thing_twice_over(two_bursts, plugin):
    first, second = two_bursts.after({}).questions(plugin("selector", "adaptive", round_size=2), 2)
    assert first in range(1, 9) and second in range(9, 13)


def test_adaptive_asks_again_only_where_much_hangs_on_a_doubtful_answer(clues_of, quest_of, plugin):
    def again(belief, fellows):
        rows = [{"tags": ["a"], "albums": ["trip" if 0 < photo <= fellows else f"{photo}"]} for photo in range(60)]
        standing = quest_of(clues_of(rows), wanted=10).after({1: Tally(belief)})
        return standing.questions(plugin("selector", "adaptive"), 1, barred=range(2, 1 + fellows), reliability=0.8) == [
            1
        ]

    assert again(0.8, fellows=10)
    assert not again(1.0, fellows=10)
    assert not again(0.999, fellows=10)


def test_many_answers_that_contradict_the_signals_leave_f_sound(clues_of, quest_of):
    rng = np.random.default_rng(0)
    quest = quest_of(clues_of([{}] * 900, rng.normal(size=(3, 64))[np.arange(900) % 3]))
    for share in (0.05, 0.5, 1):
        answers = {photo: Tally(float(rng.random() < share)) for photo in range(3, 750, 3)}
        assert chance(quest.after(answers), 750) == pytest.approx(share, abs=0.3)


def test_a_round_too_large_to_weigh_is_filled_up(clues_of, quest_of, plugin):
    standing = quest_of(clues_of([{"albums": ["all"]}] * 2500)).after({})
    assert len(set(standing.questions(plugin("selector", "adaptive", round_size=None), 2000))) == 2000
