"""The stage that runs hunts against a simulated crowd."""

from collections.abc import Iterator
from functools import partial
from itertools import cycle, islice
from typing import Any

import numpy as np

from tagscout.conf.compose import Config, Plugin, compose
from tagscout.core.errors import UserError
from tagscout.core.metrics import Scores
from tagscout.core.protocols.crowds import Crowd
from tagscout.library.hunts.simulation import Outcome, Plan, simulate
from tagscout.library.hunts.state import Search
from tagscout.library.snapshot import Snapshot
from tagscout.store.outputs import Key
from tagscout.tasks.run import Run
from tagscout.tasks.stage import stage

USUAL = {"budget": 10, "results": 50, "runs": 40}  # where neither the config nor --hunts says

Truth = dict[str, list[str]]


@stage
def score_hunts(
    run: Run,
    keys: dict[str, Key],
    config: dict[str, Any],
    plugins: list[Plugin],
    truth: Truth | None,
    hunts: list[dict[str, Any]] | None,
) -> Scores:
    """Select questions, have the crowd answer them, and count the matches among the results."""
    snapshot = Snapshot(run.store, run.source, Config(**config), keys)
    settings, seed = snapshot.config["hunts"], snapshot.config["evaluation"]["seed"]
    crowd = _crowd(snapshot.config, truth)
    if hunts is None:
        hunts = list(islice(_drawn(snapshot, truth, np.random.default_rng(seed)), settings["runs"] or USUAL["runs"]))
    if not (hunts := hunts[: settings["runs"]]):
        return Scores([], {})
    plans = [_plan(snapshot, hunt, truth or {}, settings, (seed, number)) for number, hunt in enumerate(hunts)]
    longest = max(plan.budget for plan in plans)
    marks = np.linspace(0, longest, min(settings["points"], longest) + 1).round().astype(int)
    play = partial(simulate, Search.of(snapshot, snapshot.config, [], 1), crowd, settings["repeats"], marks.tolist())
    outcomes = list(run.track(run.spread(play, plans), len(plans)))

    curve = np.full((len(plans), longest + 1), np.nan)
    curve[:, marks] = [[_matches(outcome, mark) for mark in marks] for outcome in outcomes]
    figures = {
        "matches": curve[:, -1],
        "expected": np.array([outcome.expected for outcome in outcomes]),
        "unasked": curve[:, 0],
        "hunt_seconds": np.array([outcome.seconds for outcome in outcomes]),
    }
    ceilings = [min(plan.results, len(plan.truth)) for plan in plans]
    overall = {"ceiling": float(np.mean(ceilings))} if crowd.needs_truth else {}
    return Scores([f"{hunt['entity']}: {hunt['example']}" for hunt in hunts], figures, overall, curve)


def _crowd(config: Config, truth: Truth | None) -> Crowd:
    crowd = config.plugin("crowd").build()
    if truth or not crowd.needs_truth:
        return crowd
    if any(override.startswith("crowd=") for override in config.overrides):
        raise UserError(f"{config.plugin('crowd')} answers from a truth file. Give --truth, or use crowd=synthetic.")
    return compose(["crowd=synthetic"]).plugin("crowd").build()


def _drawn(snapshot: Snapshot, truth: Truth | None, rng: np.random.Generator) -> Iterator[dict[str, Any]]:
    """Hunts from seeded examples: the truth's entities in turn, or without a truth, any photos."""
    if not truth:
        photos = rng.permutation(len(snapshot.collection))
        yield from ({"entity": "", "example": snapshot.ids([photo])[0]} for photo in cycle(photos))
        return
    entities = [entity for entity, photos in truth.items() if len(photos) > 1]
    shuffled = [(entities[at], cycle(rng.permutation(truth[entities[at]]))) for at in rng.permutation(len(entities))]
    yield from ({"entity": entity, "example": str(next(photos))} for entity, photos in cycle(shuffled))


def _plan(snapshot: Snapshot, hunt: dict[str, Any], truth: Truth, settings: dict[str, Any], seed: Any) -> Plan:
    budget, results = (
        next(given for given in (settings[name], hunt.get(name), USUAL[name]) if given is not None)
        for name in ("budget", "results")
    )
    if settings["ratio"]:
        results = max(1, round(settings["ratio"] * budget))
    matches = frozenset(snapshot.row(photo) for photo in truth.get(hunt["entity"], ()) if photo != hunt["example"])
    size = len(snapshot.collection)
    return Plan(snapshot.row(hunt["example"]), matches, min(budget, 10 * size), min(results, size), seed)


def _matches(outcome: Outcome, answers: int) -> float:
    """A hunt that ended earlier keeps what it had."""
    return outcome.matches[max(count for count in outcome.matches if count <= answers)]
