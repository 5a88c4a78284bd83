"""Writing a file so that a crash cannot leave half of it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex
from typing import IO


@contextmanager
def synced(path: Path) -> Iterator[IO[bytes]]:
    """A new file, which is on disk when the block ends."""
    with path.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def write_whole(path: Path, content: bytes, durable: bool = True, mode: int = 0o666) -> None:
    """Readers see the old file or the new one. Without `durable` it is quicker, and a power cut may empty it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{token_hex(8)}.draft")
    try:
        draft.touch(mode)
        with synced(draft) if durable else draft.open("wb") as file:
            file.write(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
