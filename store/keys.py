"""The page's secrets, in a file that only its owner can read: the user's token, and each worker's link."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from secrets import token_urlsafe
from typing import Any, NamedTuple

from filelock import FileLock

from tagscout.store.files import write_whole
from tagscout.store.store import Store

FILE = "page-keys.json"


class Invitation(NamedTuple):
    """Whoever has `key` may answer the questions of `hunt` as `worker`."""

    key: str
    hunt: str
    worker: str


def token(store: Store) -> str:
    """What opens the whole page. It is made on first use, and outlives a restart."""
    with _editing(store) as keys:
        return keys.setdefault("token", token_urlsafe(24))


def invitations(store: Store) -> list[Invitation]:
    return [Invitation(*entry) for entry in _read(store)["workers"]]


def invite(store: Store, hunt: str, worker: str) -> None:
    with _editing(store) as keys:
        if all(entry[1:] != [hunt, worker] for entry in keys["workers"]):
            keys["workers"].append([token_urlsafe(18), hunt, worker])


def revoke(store: Store, hunt: str, worker: str) -> None:
    with _editing(store) as keys:
        keys["workers"] = [entry for entry in keys["workers"] if entry[1:] != [hunt, worker]]


def _read(store: Store) -> dict[str, Any]:
    try:
        return json.loads((store.root / FILE).read_bytes())
    except FileNotFoundError:
        return {"workers": []}


@contextmanager
def _editing(store: Store) -> Iterator[dict[str, Any]]:
    store.make_folder()
    with FileLock(store.root / "page-keys.lock"):
        yield (keys := _read(store))
        write_whole(store.root / FILE, json.dumps(keys).encode(), mode=0o600)
