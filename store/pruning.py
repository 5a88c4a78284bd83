"""Deletes the outputs, vectors and thumbnails that nothing needs, so that nightly runs do not fill the disk."""

import os
import re
import shutil
import time
from contextlib import suppress
from pathlib import Path

from tagscout.store import outputs
from tagscout.store.store import Store

RUNS_KEPT = 30  # rows of `runs`
# Files that go once they were not used for so many days. Vectors wait long, for a photo that was only away.
EXPIRING = {f"features/{'[0-9a-f]' * 20}/*.arrow": 90, f"thumbnails/??/{'[0-9a-f]' * 32}.jpg": 30}
# An output, whole or not, or Prefect's record of one. A folder that was named as the workspace may hold other things.
OURS = re.compile(r"\w+-[0-9a-f]{20}(\.draft)?|[0-9a-f]{32}")


def prune(store: Store, keep: int) -> int:
    """Keep each stage's outputs from its last `keep` uses. Returns the bytes freed. Call it with the run lock held.

    The published run's stay in any case, and so do those that it replaced, which a warm reader may be about to load.
    Stored hunts follow the published run and need nothing else.
    """
    with store.connect(write=True) as db:
        db.execute(
            """DELETE FROM outputs WHERE key IN (
                   SELECT key FROM outputs
                   QUALIFY dense_rank() OVER (PARTITION BY split_part(key, '-', 1) ORDER BY used_at DESC) > ?
               EXCEPT
                   SELECT unnest(outputs ->> '$.*')
                   FROM (SELECT outputs FROM runs GROUP BY outputs ORDER BY max(number) DESC LIMIT 2))""",
            [keep],
        )
        db.execute("DELETE FROM runs WHERE number <= (SELECT max(number) FROM runs) - ?", [RUNS_KEPT])
        needed = {name for row in db.execute("SELECT key, token FROM outputs").fetchall() for name in row}
    # Prefect's record of each cached task is a file named by the token.
    held = [*store.root.glob("outputs/*"), *store.root.glob("prefect/*")]
    unused = [path for path in held if OURS.fullmatch(path.name) and path.name not in needed]
    return sum(map(_delete, unused + _expired(store, needed)))


def _expired(store: Store, needed: set[str]) -> list[Path]:
    """A file's mtime says when it was last used. Vectors are in use while an output that stays was made of them."""
    for key in needed:
        if key.startswith("features-") and outputs.exists(store, key):
            for file in outputs.load(store, key).get("batches", ()):
                with suppress(OSError):  # the user may delete them
                    os.utime(store.root / file.as_py())
    return [
        path
        for pattern, days in EXPIRING.items()
        for path in store.root.glob(pattern)
        if time.time() - path.stat().st_mtime > days * 86_400
    ]


def _delete(path: Path) -> int:
    size = sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path]))
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)  # Windows keeps a file that a reader has mapped; a later run gets it
    else:
        path.unlink()
    return size
