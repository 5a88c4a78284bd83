"""The errors that a user can do something about."""

from collections.abc import Iterable
from difflib import get_close_matches
from math import inf
from numbers import Integral, Real
from typing import Any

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


def check_whole(name: str, value: Any, least: int, nullable: bool = False) -> None:
    """Refuse a setting that is no whole number from `least`."""
    _check(name, value, nullable, f"a whole number from {least}", _is(Integral, value) and value >= least)


def check_number(name: str, value: Any, most: float = inf, nullable: bool = False) -> None:
    """Refuse a setting that is no finite number from 0 to `most`."""
    wanted = "a number from 0" if most == inf else f"a number from 0 to {most:g}"
    _check(name, value, nullable, wanted, _is(Real, value) and 0 <= value <= most and value < inf)


def check_positive(name: str, value: Any, nullable: bool = False) -> None:
    """Refuse a setting that is no finite number above 0."""
    _check(name, value, nullable, "a number above 0", _is(Real, value) and 0 < value < inf)


def _is(kind: type, value: Any) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


def _check(name: str, value: Any, nullable: bool, wanted: str, fits: bool) -> None:
    if not fits and not (nullable and value is None):
        raise UserError(f"{name} is {value!r}. Give {wanted}{', or null' if nullable else ''}.")
