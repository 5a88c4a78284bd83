"""Plugins that spread work over cores or machines."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from typing import Any, Protocol, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Spread(Protocol):
    """Like the built-in `map`, which will do for one, but parallel: results come lazily and in order.

    The function and the items may be pickled, and must not open the store. Large data that every call
    shares goes in a `functools.partial`.
    """

    def __call__(self, function: Callable[[Item], Result], items: Iterable[Item], /) -> Iterator[Result]: ...


class Runner(Protocol):
    def start(self) -> AbstractContextManager[Spread]:
        """Workers for the length of a `with` block."""


def serial(function: Callable[[Any], Any], items: Iterable[Any], /) -> Iterator[Any]:
    """The `Spread` that uses no workers."""
    return map(function, items)
