"""Keeps a hunt's working state in step with its record and the latest run."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock
from typing import Any

from tagscout.core.answers import Record
from tagscout.library.hunts import examples as hunt_examples
from tagscout.library.hunts.state import HUNT_GROUPS, Moment, Search
from tagscout.library.snapshot import Snapshot


class Tracker:
    """Works a hunt out again only as far as something changed. Threads take turns."""

    def __init__(self) -> None:
        self._turn = RLock()
        self._search_of: Any = None  # what `_search` and `_moment` were made from
        self._moment_of: Any = None

    @contextmanager
    def at(self, snapshot: Snapshot, record: Record) -> Iterator[Moment]:
        terms = record.terms
        with self._turn:
            made_of = snapshot, record.examples, terms.results, terms.overrides
            if self._search_of != made_of:
                config = snapshot.config.changed(terms.overrides, HUNT_GROUPS)
                self._search = Search.of(snapshot, config, hunt_examples.load(snapshot, record.examples), terms.results)
                self._search_of, self._moment_of = made_of, None
            if self._moment_of != record.answers:
                examples = {example.photo for example in self._search.quest.examples}
                rows = {(snapshot.find(photo), who): said for (photo, who), said in record.answers.items()}
                usable = {(n, who): said for (n, who), said in rows.items() if n is not None and n not in examples}
                self._moment, self._moment_of = Moment(self._search, usable), record.answers
            yield self._moment

    def check(self, snapshot: Snapshot, record: Record) -> None:
        """Raise now whatever would stop a hunt with this record."""
        with self.at(snapshot, record) as moment:
            moment.standing.results()
