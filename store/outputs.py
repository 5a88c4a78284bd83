"""Stage outputs, each named by a key. The store, not Prefect, is the authority on what is cached."""

import json
import shutil
from datetime import UTC, datetime
from pathlib import Path
from secrets import token_hex
from typing import Any

from tagscout.store import arrays
from tagscout.store.files import write_whole
from tagscout.store.store import Store


class Key(str):
    """An output's name: its stage, a dash, and a hash of all that went into it."""

    __slots__ = ("__weakref__",)  # Prefect follows results by weak reference to draw the task graph


def folder(store: Store, key: str) -> Path:
    return store.root / "outputs" / key


def exists(store: Store, key: str) -> bool:
    return arrays.is_whole(folder(store, key))


class Tokens:
    """Prefect's cache keys during one run. They are read once and written once, which leaves the store to readers."""

    def __init__(self, store: Store) -> None:
        self._store, self._used = store, dict[str, str]()
        with store.connect(write=not store.exists()) as db:
            self._held = dict(db.execute("SELECT key, token FROM outputs").fetchall())

    def of(self, key: str) -> str:
        """The same while the output is there, and new whenever it is not."""
        if key not in self._held or not exists(self._store, key):
            self._held[key] = token_hex(16)
        self._used[key] = self._held[key]
        return self._held[key]

    def save(self) -> None:
        """Keep them, and note that their outputs were used now."""
        used, self._used = self._used, {}
        if used:
            with self._store.connect(write=True) as db:
                db.execute(
                    "INSERT OR REPLACE INTO outputs SELECT unnest(?), unnest(?), ?",
                    [list(map(str, used)), list(used.values()), datetime.now(UTC).replace(tzinfo=None)],
                )


def save(store: Store, key: str, value: Any) -> None:
    """Write an output whole or not at all."""
    final = folder(store, key)
    draft = final.with_suffix(".draft")
    for leftover in (draft, final):
        shutil.rmtree(leftover, ignore_errors=True)
    draft.mkdir(parents=True)
    try:
        arrays.write(draft, value)
        draft.rename(final)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def load(store: Store, key: str, kind: Any = None) -> Any:
    return arrays.read(folder(store, key), kind)


def describe(store: Store, key: str, **facts: Any) -> None:
    """Keep how an output was made: its seconds, and the output that it started from."""
    write_whole(folder(store, key) / "made.json", json.dumps(facts).encode(), durable=False)


def description(store: Store, key: str) -> dict[str, Any]:
    path = folder(store, key) / "made.json"
    return json.loads(path.read_text()) if path.exists() else {}
