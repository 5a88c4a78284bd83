"""Rank a photo collection's noisy tags, and find one particular thing with a few yes/no questions."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

# Three dependencies report usage unless told otherwise before they are imported.
os.environ.update(
    DO_NOT_TRACK="1",
    ORT_DISABLE_TELEMETRY="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    PREFECT_SERVER_ANALYTICS_ENABLED="false",
    PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY="false",
    PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS="false",
    PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT="false",
)

if TYPE_CHECKING:
    from tagscout.api import evaluate, run
    from tagscout.core.errors import UserError
    from tagscout.library.library import Library

__all__ = ["Library", "UserError", "evaluate", "run"]
_HOMES = {"Library": "library.library", "UserError": "core.errors", "evaluate": "api", "run": "api"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `tagscout --help` loads neither NumPy nor Prefect."""
    if name not in _HOMES:
        raise AttributeError(f"module 'tagscout' has no attribute {name!r}")
    return getattr(import_module(f"tagscout.{_HOMES[name]}"), name)
