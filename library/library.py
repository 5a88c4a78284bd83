"""The public face of a workspace."""

import os
from collections.abc import Sequence
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from tagscout.conf.compose import Config
from tagscout.conf.outside import pinned
from tagscout.core.answers import Terms, check_name
from tagscout.core.errors import UserError, unknown
from tagscout.core.verdicts import Verdict
from tagscout.library.audit import Finding, audit
from tagscout.library.hunts.examples import Boxes, Examples, Given
from tagscout.library.hunts.hunt import Hunt
from tagscout.library.query import misses
from tagscout.library.search import Hit, search
from tagscout.library.snapshot import Snapshot
from tagscout.library.suggest import Suggestion, suggest
from tagscout.library.tags import RankedTag, Tagging, tag_table, tags_of
from tagscout.library.verdicts import Verdicts, checked, placed, to_undo
from tagscout.store import hunts as stored_hunts
from tagscout.store import runs
from tagscout.store import verdicts as stored_verdicts
from tagscout.store.store import Store

if TYPE_CHECKING:
    from tagscout.library.export import Export


class Library:
    """A workspace's last whole run. It notices a new run or verdict by itself, and threads may share it."""

    def __init__(self, workspace: str | os.PathLike[str] | None = None) -> None:
        self.store = Store(workspace)
        self._lock = RLock()
        self._stamp: bytes | None = None
        self._run: runs.Publication | None = None
        self._tagging: Tagging | None = None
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
        return self.photo_table(ids).to_pylist()

    def photo_table(self, ids: Sequence[str] = ()) -> pa.Table:
        """The same as a table."""
        snapshot = self.snapshot
        table = snapshot.photos.take([snapshot.row(photo) for photo in ids]) if ids else snapshot.photos
        return table.drop_columns(["pixels", "stamp"])

    @property
    def tagging(self) -> Tagging:
        """The last run's tags as of the latest verdict."""
        with self._lock:
            snapshot = self.snapshot
            if self._tagging is None:
                self._tagging = Tagging(snapshot, stored_verdicts.decisions(self.verdicts()))
            return self._tagging

    def tags(self, photo: str) -> list[RankedTag]:
        """A photo's tags, best first."""
        return tags_of(self.tagging, photo)

    def tag_table(self, photos: Sequence[str] = ()) -> pa.Table:
        """The tags of these photos, or of all, best first: id, tag, rank, score, position, accepted and row."""
        return tag_table(self.tagging, photos)

    def search(self, text: str, top: int | None = 20, tagged_only: bool = False) -> list[Hit]:
        """The best photos for a tag, several, or any words; with `top=None`, all."""
        return search(self.tagging, text, top, tagged_only)

    def misses(self, text: str) -> dict[str, list[str]]:
        """The words of a query that are no tag, each with the tags spelled most like it."""
        return misses(self.tagging, text)

    def complete(self, text: str, top: int = 10) -> list[tuple[str, int]]:
        """The commonest tags that begin with `text`, each with its number of photos."""
        return self.tagging.complete(text, top)

    def suggest(self, photo_or_file: Given, top: int | None = 10) -> list[Suggestion]:
        """Tags that a photo of the collection, or any picture file, lacks."""
        return suggest(self.tagging, photo_or_file, top)

    def audit(self, top: int | None = 100, tag: str | None = None, kind: str | None = None) -> list[Finding]:
        """Up to `top` of each kind, surest first: wrong tags, missing tags, spelling variants, unjudged tags."""
        return audit(self.tagging, top, tag, kind)

    def decide(self, verdicts: Verdicts) -> list[Verdict]:
        """Record verdicts, or a file of them, all or none. Returns those that changed something."""
        tagging = self.tagging
        if fresh := checked(tagging, placed(verdicts)):
            pixels = tagging.snapshot.pixels_of({verdict.photo for verdict in fresh if verdict.photo is not None})
            stored_verdicts.add(self.store, fresh, pixels)
        return fresh

    def undo(self, verdicts: Verdicts | None = None) -> list[Verdict]:
        """Take these verdicts back, or else the last ones that were given together. Returns them."""
        if entries := to_undo(self.tagging, self.verdicts(), None if verdicts is None else placed(verdicts)):
            stored_verdicts.undo(self.store, entries)
        return [entry.verdict for entry in entries]

    def undo_batch(self, batch: int) -> list[Verdict]:
        """Take back the verdicts that were given together as this batch, however long ago. Returns them."""
        if not (entries := [entry for entry in self.verdicts() if entry.batch == batch]):
            raise UserError(f"No verdict of batch {batch} stands: it was undone already.")
        stored_verdicts.undo(self.store, entries)
        return [entry.verdict for entry in entries]

    def verdicts(self) -> list[stored_verdicts.Entry]:
        """The verdicts that were not undone, oldest first."""
        return stored_verdicts.standing(self.store)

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
        terms = Terms(budget, results, note, pinned(overrides) if overrides else [])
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

    def export(
        self,
        photos: Sequence[str] = (),
        hunt: str | None = None,
        top: int | None = None,
        drop_below: float | None = None,
        add_above: float | None = None,
    ) -> "Export":
        """These photos, a hunt's results or all, with their ranked tags: `.write("csv", "tags.csv")` writes them."""
        from tagscout.library.export import Cut, Export  # it loads the readers, which a search does not need

        return Export.of(self, photos, hunt, Cut(top, drop_below, add_above))

    def _refresh(self) -> runs.Publication:
        with self._lock:
            stamp = self.store.stamp()
            if self._run is None or stamp != self._stamp:
                run = runs.last(self.store)
                if run is None:
                    raise UserError(f"The workspace {self.store.root} has no run yet. Start one: tagscout run SOURCE")
                if run != self._run:
                    self._snapshot = Snapshot(self.store, Path(run.source), Config(**run.config), run.outputs)
                self._run, self._stamp, self._tagging = run, stamp, None
            return self._run
