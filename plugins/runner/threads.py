"""Threads on this machine. NumPy, Pillow and ONNX Runtime release the interpreter lock while they work."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any

from tagscout.core.errors import check_whole
from tagscout.core.protocols.running import Spread


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_order(submit: Callable[..., Future], ahead: int) -> Spread:
    """A `Spread` that keeps at most `ahead` items in flight, so that waiting results never fill memory."""

    def spread(function: Callable[[Any], Any], items: Iterable[Any], /) -> Iterator[Any]:
        futures = (submit(function, item) for item in items)
        flying = deque(islice(futures, ahead))
        while flying:
            result = flying.popleft().result()
            flying.extend(islice(futures, 1))
            yield result

    return spread


@dataclass(frozen=True)
class Threads:
    """Threads on this machine, one a core unless `workers` says otherwise."""

    workers: int | None = None

    def __post_init__(self) -> None:
        check_whole("runner.workers", self.workers, 1, nullable=True)

    @contextmanager
    def start(self) -> Iterator[Spread]:
        workers = self.workers or cores()
        pool = ThreadPoolExecutor(workers)
        try:
            yield in_order(pool.submit, ahead=2 * workers)
        finally:
            pool.shutdown(cancel_futures=True)
