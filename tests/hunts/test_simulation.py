"""The simulated crowds, and the hunts of `evaluate`."""

from statistics import fmean

import numpy as np
import pytest

import tagscout
from tagscout import UserError
from tagscout.conf.compose import compose, registry
from tagscout.core.hunt import as_they_stand
from tagscout.core.protocols.hunts import Example
from tagscout.library.hunts.simulation import Plan, simulate
from tagscout.library.hunts.state import Search


def crowd(*overrides):
    return compose(overrides).plugin("crowd").build()


def search(library):
    snapshot = library.snapshot
    return Search.of(snapshot, snapshot.config, [Example(snapshot.row("red1"))], 10)


def plan(library, budget):
    reds = frozenset(library.snapshot.row(f"red{number}") for number in range(2, 12))
    return Plan(library.snapshot.row("red1"), reds, budget, 10, (0,))


def evaluate(library, discs, *overrides, **files):
    outcome = tagscout.evaluate(
        discs / "photos.csv", library.store.root, overrides=["features=classic", *overrides], **files
    )
    return {row["figure"]: row for row in outcome["rows"]}


@pytest.mark.parametrize("name", registry()["crowd"])
def test_every_crowd_plays_a_hunt_the_same_way_twice(library, name):
    first, second = (simulate(search(library), crowd(f"crowd={name}"), None, range(7), plan(library, 6)) for _ in "12")
    assert first.matches == second.matches
    assert sorted(first.matches) == list(range(7))
    assert all(0 <= matches <= 10 for matches in first.matches.values())


def test_noisy_workers_err_at_mixed_rates_around_the_mean():
    panel = crowd("crowd=noisy", "crowd.error=0.2").gather(frozenset(range(0, 1000, 2)), np.random.default_rng(0))
    rates = [fmean(panel.answer(photo, worker) == photo % 2 for photo in range(1000)) for worker in range(5)]
    assert sorted(rates) == pytest.approx([0.04, 0.12, 0.2, 0.28, 0.36], abs=0.04)


def test_the_known_f_is_the_true_one_give_or_take_epsilon(library):
    quest = search(library).quest
    panel = crowd("crowd=synthetic", "crowd.epsilon=0.1").gather(frozenset(), np.random.default_rng(0))
    true, known = (
        as_they_stand(f.start(quest.clues, quest.state, quest.examples, {}, 10))
        for f in (quest.probability, panel.known(quest.probability))
    )
    raised, lowered = (np.isclose(known, np.clip(true + shift, 0, 1), atol=1e-6) for shift in (0.1, -0.1))
    assert (raised | lowered).all()
    assert 0.2 < raised.mean() < 0.8


def test_repeats_put_each_photo_to_that_many_workers(library):
    asked = []

    class Watched:
        def gather(self, truth, rng):
            panel = crowd("crowd=noisy").gather(truth, rng)
            answer = panel.answer
            object.__setattr__(panel, "answer", lambda *pair: asked.append(pair) or answer(*pair))
            return panel

    simulate(search(library), Watched(), 3, (), plan(library, 9))
    assert len(set(asked)) == 9
    assert np.unique([photo for photo, _ in asked], return_counts=True)[1].tolist() == [3, 3, 3]


@pytest.mark.parametrize("selector", ["adaptive", "tophits", "random"])
def test_evaluate_agrees_with_hunts_played_through_the_api(library, discs, tmp_path, selector):
    listed, found = [("red", "red10", 3, 12), ("blue", "blue9", 5, 14), ("green", "007", 4, 20)], []
    for colour, example, budget, results in listed:
        hunt = library.find([example], budget, results, overrides=[f"selector={selector}"])
        while questions := hunt.questions():
            for photo in questions:
                hunt.answer(photo, photo.startswith(colour))
        found.append(sum(result.photo.startswith(colour) for result in hunt.results()))
    lines = [("entity", "example", "budget", "results"), *listed]
    (tmp_path / "hunts.csv").write_text("".join(",".join(map(str, line)) + "\n" for line in lines))
    figures = evaluate(library, discs, f"selector={selector}", truth=discs / "truth.csv", hunts=tmp_path / "hunts.csv")
    assert figures["matches"]["mean"] == pytest.approx(fmean(found))


def test_hunts_are_drawn_from_the_truth_and_sized_by_overrides(library, discs):
    figures = evaluate(library, discs, "hunts.runs=4", "hunts.budget=2", "hunts.ratio=2.5", truth=discs / "truth.csv")
    assert (figures["matches"]["cases"], figures["ceiling"]["mean"]) == (4, 5)
    assert figures["matches"]["mean"] > 4


def test_without_a_truth_the_crowd_is_synthetic(library, discs):
    figures = evaluate(library, discs, "hunts.runs=3", "hunts.budget=2")
    assert figures["matches"]["mean"] > 0
    assert "ceiling" not in figures


@pytest.mark.parametrize(("override", "message"), [("crowd=noisy", "--truth"), ("hunts.budget=-1", "hunts.budget")])
def test_a_bad_experiment_is_refused(library, discs, override, message):
    with pytest.raises(UserError, match=message):
        evaluate(library, discs, override)
