"""The public face of a workspace."""

import os
from collections.abc import Sequence
from pathlib import Path
from threading import RLock
from typing import Any

from tagscout.conf.compose import Config
from tagscout.core.answers import Terms, check_name
from tagscout.core.errors import UserError, unknown
from tagscout.library.hunt import Hunt
from tagscout.library.hunt_examples import Boxes, Examples
from tagscout.library.snapshot import Snapshot
from tagscout.store import hunts as stored_hunts
from tagscout.store import runs
from tagscout.store.store import Store


class Library:
    """A workspace's last whole run. It notices a new run or verdict by itself, and threads may share it."""

    def __init__(self, workspace: str | os.PathLike[str] | None = None) -> None:
        self.store = Store(workspace)
        self._lock = RLock()
        self._stamp: bytes | None = None
        self._run: runs.Publication | None = None
        self._hunts: dict[str, Hunt] = {}  # kept warm
        self._refresh()

    def __repr__(self) -> str:
        return f"Library({str(self.store.root)!r})"

    @property
    def snapshot(self) -> Snapshot:
        self._refresh()
        return self._snapshot

    @property
    def last_run(self) -> runs.Publication:
        """The published run: its source, config, time and report."""
        return self._refresh()

    def photos(self, ids: Sequence[str] = ()) -> list[dict[str, Any]]:
        """What was read about these photos, or about all."""
        snapshot = self.snapshot
        table = snapshot.photos.take([snapshot.row(photo) for photo in ids]) if ids else snapshot.photos
        return table.drop_columns(["pixels", "stamp"]).to_pylist()

    def find(
        self,
        examples: Examples,
        budget: int = 10,
        results: int = 50,
        name: str | None = None,
        box: Boxes = None,
        note: str | None = None,
        overrides: Sequence[str] = (),
    ) -> Hunt:
        """Start a hunt for the thing in `examples`: ids or picture files. With a `name` it is stored."""
        terms = Terms(budget, results, note, list(overrides))
        return Hunt(self, None if name is None else check_name("hunt", name)).begin(examples, box, terms)

    def hunt(self, name: str) -> Hunt:
        """Resume a stored hunt."""
        if (name := check_name("hunt", name)) not in self._hunts:
            if name not in (names := stored_hunts.names(self.store)):
                raise unknown("hunt", name, names)
            self._hunts.setdefault(name, Hunt(self, name))
        return self._hunts[name]

    def hunts(self) -> list[Hunt]:
        """The stored hunts, by name."""
        return [self._hunts.setdefault(name, Hunt(self, name)) for name in stored_hunts.names(self.store)]

    def _refresh(self) -> runs.Publication:
        with self._lock:
            stamp = self.store.stamp()
            if self._run is None or stamp != self._stamp:
                run = runs.last(self.store)
                if run is None:
                    raise UserError(f"The workspace {self.store.root} has no run yet. Start one: tagscout run SOURCE")
                if run != self._run:
                    self._snapshot = Snapshot(self.store, Path(run.source), Config(**run.config), run.outputs)
                self._run, self._stamp = run, stamp
            return self._run
