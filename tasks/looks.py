"""Stages that relate photos by their looks."""

from typing import Any

from tagscout.core.index import Index, Neighbours
from tagscout.tasks.run import Run
from tagscout.tasks.stage import stage


@stage
def neighbours(run: Run, features: dict[str, Any], k: int) -> Neighbours:
    """Find each photo's nearest others."""
    return Index(features["vectors"], features["present"]).neighbours(k)
