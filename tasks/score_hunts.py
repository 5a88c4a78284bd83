"""The stage that runs hunts against a simulated crowd."""

from typing import Any

from tagscout.conf.compose import Plugin
from tagscout.core.metrics import Scores
from tagscout.store.outputs import Key
from tagscout.tasks.run import Run
from tagscout.tasks.stage import stage


@stage
def score_hunts(
    run: Run,
    keys: dict[str, Key],
    config: dict[str, Any],
    plugins: list[Plugin],
    truth: dict[str, list[str]] | None,
    hunts: list[dict[str, Any]] | None,
) -> Scores:
    """Select questions, have the crowd answer them, and count the matches among the results."""
    return Scores([], {})
