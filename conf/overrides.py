"""Overrides as text, in Hydra's grammar."""

from collections.abc import Sequence
from typing import Any

from tagscout.core.errors import UserError


def group(override: str) -> str:
    """The top-level key that an override touches."""
    return override.partition("=")[0].lstrip("+~").partition(".")[0]


def parse(overrides: Sequence[str]) -> list[Any]:
    from hydra.core.override_parser.overrides_parser import OverridesParser
    from hydra.errors import HydraException

    parsed = []
    for override in overrides:
        try:
            parsed.append(OverridesParser.create().parse_override(override))
        except HydraException:
            raise UserError(f"{override!r} is not an override. Write KEY=VALUE, with 'quotes' around a path.") from None
    return parsed
