"""What every probability and every selector in conf/ must do, and what the engine guarantees around them."""

from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np
import pytest

from tagscout.core.errors import UserError
from tagscout.core.hunt import Tally, as_they_stand
from tagscout.core.photos import photo_table
from tagscout.core.protocols.hunts import Example


def found(standing):
    return [result.photo for result in standing.results()]


@pytest.mark.parametrize(("round_size", "sizes"), [(None, [3]), (2, [2, 1]), (1, [1, 1, 1])])
def test_selectors_keep_to_rounds_and_budget(
    quest_of, plugin, clues_of, play, any_selector, any_probability, round_size, sizes
):
    rng = np.random.default_rng(sizes[0])
    clues = clues_of([{"tags": list(rng.choice(list("abcd"), 2, False))} for _ in range(14)], rng.normal(size=(14, 4)))
    quest, matches = quest_of(clues, any_probability, examples=(0, 5), wanted=6), set(range(0, 14, 2))
    selector = plugin("selector", any_selector, round_size=round_size)
    rounds, end = play(quest, selector, 3, matches)
    asked = [photo for photos in rounds for photo in photos]
    assert [len(photos) for photos in rounds] == sizes
    assert len({*asked, 0, 5}) == 5
    assert set(found(end)[: len(matches.intersection(asked))]) == matches.intersection(asked)
    assert len(found(end)) == 6 and not (set(asked) - matches | {0, 5}).intersection(found(end))
    assert play(quest, selector, 3, matches)[0] == rounds


def test_a_budget_above_the_collections_size_asks_all(clues_of, quest_of, plugin, play, any_selector, any_probability):
    quest = quest_of(clues_of([{}] * 7, np.random.default_rng(0).normal(size=(7, 4))), any_probability, wanted=100)
    rounds, end = play(quest, plugin("selector", any_selector), 100, {1, 2})
    assert sorted(photo for photos in rounds for photo in photos) == [1, 2, 3, 4, 5, 6]
    assert found(end) == [1, 2]


def test_f_gives_chances_for_any_supposition(sights, quest_of, any_probability):
    f = quest_of(sights, any_probability).after({5: Tally(1.0), 100: Tally(0.0), 101: Tally(0.8)}).f
    assert np.all(np.diff(f.candidates) > 0) and {5, 100, 101} <= set(f.candidates) and 0 not in f.candidates
    asked, said = np.array([[8, 9], [8, 9], [20, 8]]), np.array([[True, True], [False, False], [True, False]])
    for alone in (False, True):
        chances = f(asked, said, alone)
        assert chances.shape == (3, len(f.candidates)) and np.all((chances >= 0) & (chances <= 1))
        assert chances[0, 10] > chances[1, 10]  # a photo of the same visit
        assert f(asked[2:], said[2:], alone)[0] == pytest.approx(chances[2], abs=1e-4)


def test_any_one_kind_of_overlap_is_enough(clues_of, quest_of, any_probability):
    kinds = {kind: lambda group: [f"n{group}"] for kind in ("tags", "people", "albums", "groups")}
    kinds |= {kind: lambda group: f"n{group}" for kind in ("owner", "place", "title")}
    kinds["taken_at"] = lambda group: datetime(2020, 1 + group, 1)
    for kind, value in kinds.items():
        clues = clues_of([{kind: value(photo % 4)} for photo in range(16)])
        assert set(found(quest_of(clues, any_probability, wanted=3).after({}))) == {4, 8, 12}, kind
    clues = clues_of([{"lat": 10.0 * (photo % 4), "lon": 179.9999 * (-1) ** (photo // 4)} for photo in range(16)])
    assert set(found(quest_of(clues, any_probability, wanted=3).after({}))) == {4, 8, 12}


def test_as_many_results_as_wanted(clues_of, quest_of, any_probability):
    for clues in (
        clues_of([{"albums": ["all"]}] * 1500),
        clues_of([{}] * 1500, np.random.default_rng(0).random((1500, 8))),
    ):
        assert len(quest_of(clues, any_probability, wanted=1200).after({}).results()) == 1200


def test_a_crop_drives_the_looks(clues_of, quest_of, any_probability):
    vectors = np.eye(4)[np.arange(80) % 4] + np.random.default_rng(0).normal(0, 0.05, (80, 4))
    quest = quest_of(clues_of([{}] * 80, vectors), any_probability, [Example(0, np.eye(4, dtype=np.float32)[1])])
    assert {photo % 4 for photo in found(quest.after({}))} == {1}


def test_an_outside_file_is_known_by_its_metadata(sights, quest_of, any_probability):
    row = photo_table([{"id": "x", "tags": ["Sight3", "unheard of"], "lat": 43.0, "lon": 10.0}])
    standing = quest_of(sights, any_probability, [Example(row=row)], wanted=12).after({})
    assert {photo // 24 for photo in found(standing)} == {3}
    assert "the example" in standing.reason(found(standing)[0])


@pytest.mark.parametrize("rows", [[{}], [{}] * 3, [{"tags": ["a"]}, {"tags": ["b"]}]])
def test_nothing_to_go_on(clues_of, quest_of, any_probability, rows):
    with pytest.raises(UserError, match="nothing to go on"):
        quest_of(clues_of(rows), any_probability).after({}).results()


def test_a_reason_names_what_is_shared(clues_of, quest_of, any_probability):
    times = [datetime(2019, 1, 1), datetime(2020, 1, 1, 12), datetime(2020, 1, 1, 12, 4), datetime(2021, 1, 1)]
    clues = clues_of([{"owner": owner, "taken_at": time} for owner, time in zip("abbc", times, strict=True)])
    standing = quest_of(clues, any_probability).after({1: Tally(1.0)})
    assert [standing.reason(photo) for photo in (1, 2)] == [
        "confirmed",
        "same owner, 4 minutes after a confirmed photo",
    ]


def test_copies_share_one_question_and_its_answer(clues_of, quest_of, plugin, play, any_selector):
    quest = quest_of(clues_of([{"tags": ["a"], "pixels": f"{photo // 2}"} for photo in range(8)]))
    rounds, end = play(quest, plugin("selector", any_selector), 8, {2, 3})
    assert sorted(photo // 2 for photos in rounds for photo in photos) == [1, 2, 3]
    assert found(end) == [1, 2, 3]


def test_barred_and_unsure_photos_are_not_asked_about(sights, quest_of, plugin, any_selector):
    quest, selector = quest_of(sights), plugin("selector", any_selector, round_size=1)
    [first] = quest.after({}).questions(selector, 5)
    assert quest.after({}).questions(selector, 5, barred=[first]) not in ([], [first])
    assert quest.after({first: Tally(None)}).questions(selector, 5, barred=[]) not in ([], [first])
    assert as_they_stand(quest.after({first: Tally(None)}).f) == pytest.approx(as_they_stand(quest.after({}).f))


@pytest.mark.parametrize("places", [[0, 0], [0, 1, 2], [-1], [10**6], [np.nan], [[0]]])
def test_a_selector_that_breaks_the_rules_is_named(sights, quest_of, places):
    @dataclass
    class Unruly:
        round_size = 2

        def choose(self, view):
            return np.array(places)

    with pytest.raises(UserError, match="Unruly"):
        quest_of(sights, "paper").after({}).questions(Unruly(), 5)


def test_bad_parameters_are_refused(plugin, any_selector, any_probability):
    with pytest.raises(UserError, match="round_size"):
        replace(plugin("selector", any_selector), round_size=0)
    with pytest.raises(UserError, match="candidates"):
        replace(plugin("probability", any_probability), candidates=0)
