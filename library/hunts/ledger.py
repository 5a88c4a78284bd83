"""Where a hunt without a name keeps its record."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock

from tagscout.core.answers import Record
from tagscout.core.leases import Lease
from tagscout.store.hunts import Edit, Pixels


class MemoryLedger:
    """Does what a `StoredLedger` does, and leaves no trace."""

    def __init__(self) -> None:
        self._lock = RLock()
        self._leases: list[Lease] = []

    def create(self, record: Record, pixels: Pixels) -> None:
        self._record = record

    def read(self) -> Record:
        return self._record

    def amend(self, edit: Edit, pixels: Pixels) -> tuple[Record, Record]:
        with self._lock:
            before, self._record = self._record, edit(self._record)
            return before, self._record

    @contextmanager
    def leases(self) -> Iterator[list[Lease]]:
        with self._lock:
            yield self._leases

    def standing_leases(self) -> list[Lease]:
        return list(self._leases)
