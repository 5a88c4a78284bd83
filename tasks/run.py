"""What the stages of one flow run share."""

import logging
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout
from prefect.artifacts import create_progress_artifact, update_progress_artifact
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from tagscout.conf.plugin import Plugin
from tagscout.core.errors import UserError
from tagscout.core.protocols.running import Runner, Spread
from tagscout.plugins.runner.threads import Threads
from tagscout.store import outputs, runs
from tagscout.store.store import Store

Item = TypeVar("Item")
REPORT_EVERY = 2  # seconds between reports of progress to the Prefect UI
log = logging.getLogger(__name__)


class Run(ExitStack):
    """The store, the workers and the progress display. While it is entered, other runs on the workspace wait."""

    def __init__(self, store: Store, source: Path, runner: Plugin) -> None:
        super().__init__()
        self.store, self.source, self._runner = store, source, runner
        self.computed: dict[str, float] = {}  # key -> seconds, for outputs that were not cached
        self.started_from: dict[str, str] = {}
        self._console = Console(stderr=True)

    def __enter__(self) -> "Run":
        self.store.make_folder()
        self.enter_context(self.store.minding_room())
        turn = FileLock(self.store.root / "run.lock")
        try:
            self.enter_context(turn.acquire(timeout=0))
        except Timeout:
            log.info("Waiting for another run on this workspace to end...")
            self.enter_context(turn)
        self.tokens = outputs.Tokens(self.store)
        self.callback(self.tokens.save)
        return self

    @cached_property
    def last(self) -> runs.Publication | None:
        """The published run, if there is one."""
        return runs.last(self.store)

    @cached_property
    def spread(self) -> Spread:
        """The configured runner's workers, started when first needed."""
        runner: Runner = self._runner.build()
        return self.enter_context(runner.start())

    @cached_property
    def spread_here(self) -> Spread:
        """Threads on this machine, for brief work of which a cluster would need a copy of everything."""
        runner = self._runner.build()
        return self.spread if isinstance(runner, Threads) else self.enter_context(Threads().start())

    def previous(self, stage: str, kind: Any = None) -> Any:
        """The published run's output of a stage, or None, for the stage at work to start from."""
        key = self.last.outputs.get(stage) if self.last else None
        if key is None or not outputs.exists(self.store, key):
            return None
        try:
            output = outputs.load(self.store, key, kind)
        except UserError:  # another version wrote it, and this run is the remedy
            return None
        self.started_from[self._stage] = key
        return output

    @contextmanager
    def working_on(self, stage: str) -> Iterator[None]:
        """Show on a terminal that a stage is being computed."""
        self._stage = stage
        columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
        quiet = not self._console.is_terminal
        with Progress(*columns, console=self._console, transient=True, disable=quiet, redirect_stdout=False) as bars:
            self._bars, self._bar = bars, bars.add_task(stage.replace("_", " "), total=None)
            yield

    def track(self, items: Iterable[Item], total: int) -> Iterator[Item]:
        """Pass `items` through, and show how far the stage at work has come, on the terminal and in the UI."""
        shown: Any = None
        due = time.monotonic() + REPORT_EVERY
        for done, item in enumerate(items, 1):
            self._bars.update(self._bar, completed=done, total=total)
            if time.monotonic() > due or (shown and done == total):
                if shown:
                    update_progress_artifact(shown, 100 * done / total)
                else:
                    shown = create_progress_artifact(100 * done / total, description=self._stage)
                due = time.monotonic() + REPORT_EVERY
            yield item
