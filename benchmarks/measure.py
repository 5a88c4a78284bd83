"""What the benchmarks share: timing, and Markdown tables."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any


def timed(work: Callable[..., Any], *arguments: Any, **named: Any) -> tuple[float, Any]:
    """The seconds that a call takes, and its result."""
    start = time.perf_counter()
    result = work(*arguments, **named)
    return time.perf_counter() - start, result


def seconds(work: Callable[[], object], repeats: int = 1, pick: Callable[[list[float]], float] = min) -> float:
    return pick([timed(work)[0] for _ in range(repeats)])


def bare_walk(folder: str | Path) -> None:
    """The least that noticing a change can cost: a `stat` of every file."""
    with os.scandir(folder) as entries:
        for entry in entries:
            bare_walk(entry.path) if entry.is_dir() else entry.stat()


def header(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
