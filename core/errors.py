"""The errors that a user can do something about."""

from collections.abc import Iterable
from difflib import get_close_matches

MOST_NAMES_LISTED = 30


class UserError(Exception):
    """A mistake in the input. The message names the cause and the remedy; the command line exits 2."""


def unknown(what: str, name: str, valid: Iterable[str]) -> UserError:
    """The error for a name that is not one of `valid`: it lists them, or the nearest of many."""
    names = sorted(valid)
    if not names:
        return UserError(f"Unknown {what} {name!r}: there are none.")
    if len(names) > MOST_NAMES_LISTED:
        return UserError(f"Unknown {what} {name!r}. The nearest: {', '.join(get_close_matches(name, names, 5, 0))}.")
    return UserError(f"Unknown {what} {name!r}. Choose from: {', '.join(names)}.")


def missing_extra(extra: str, needed_for: str) -> UserError:
    """The error for an optional dependency that is not installed."""
    return UserError(f'{needed_for} needs the {extra!r} extra. In the tagscout checkout, run: pip install ".[{extra}]"')
