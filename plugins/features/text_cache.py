"""Text vectors kept on disk, so that each tag is embedded once on a machine."""

import hashlib
import logging
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from tagscout.core.arrays import Floats, blocks
from tagscout.core.errors import UserError
from tagscout.plugins.runner.threads import cores, in_order

BATCH = 32
WORTH_SAYING = 1000  # new texts
log = logging.getLogger(__name__)


def remembered(path: Path, texts: Sequence[str], embed: Callable[[list[str]], Floats]) -> Floats:
    """A row for each of some texts; only those that the file lacks reach `embed`. It holds hashes, not the texts."""
    with _opened(path) as db:
        db.execute("CREATE TABLE IF NOT EXISTS texts (hash BLOB PRIMARY KEY, vector BLOB NOT NULL)")
        has = "SELECT 1 FROM texts WHERE hash = ?"
        new = [text for text in dict.fromkeys(texts) if not db.execute(has, [_hash(text)]).fetchone()]
        if len(new) >= WORTH_SAYING:
            log.info("Embedding %s new tags, once.", f"{len(new):,}")
        batches = blocks(new, BATCH)
        with ThreadPoolExecutor(cores()) as pool:
            for batch, vectors in zip(batches, in_order(pool.submit, cores())(embed, batches), strict=True):
                pairs = zip(map(_hash, batch), map(bytes, vectors), strict=True)
                db.executemany("REPLACE INTO texts VALUES (?, ?)", pairs)
                db.commit()
        rows = bytearray()
        for text in texts:
            rows += db.execute("SELECT vector FROM texts WHERE hash = ?", [_hash(text)]).fetchone()[0]
    return np.frombuffer(rows, np.float32).reshape(len(texts), -1)


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(path, timeout=60)) as db:
            yield db
    except sqlite3.Error as error:
        raise UserError(f"Cannot use {path}: {error}. Delete it, make room, or set TAGSCOUT_CACHE.") from None


def _hash(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="replace")).digest()[:16]
