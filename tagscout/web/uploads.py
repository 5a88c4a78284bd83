"""Dropped pictures, for the time between the drop and the start of their hunt."""

import re
from collections.abc import AsyncIterator
from pathlib import Path
from secrets import token_hex
from shutil import rmtree
from tempfile import TemporaryDirectory

from anyio import open_file

from tagscout.core.errors import UserError

MOST_UPLOAD_BYTES = 128 << 20
KEPT = 8


class Uploads:
    """The latest few, in a temporary folder. A hunt makes its own copy of its example."""

    def __init__(self) -> None:
        self._folder = TemporaryDirectory(prefix="tagscout-uploads-")
        self._files: dict[str, Path] = {}

    async def add(self, name: str, content: AsyncIterator[bytes]) -> str:
        """Keep a file under a harmless form of its name, and return its key."""
        key, name = token_hex(12), re.sub(r"[^\w. -]", "_", name)[-60:].lstrip(". ") or "picture"
        path = self._files[key] = Path(self._folder.name, key, name)
        path.parent.mkdir()
        if len(self._files) > KEPT:
            self.drop(next(iter(self._files)))
        async with await open_file(path, "wb") as file:
            async for chunk in content:
                await file.write(chunk)
        return key

    def path(self, key: str) -> Path:
        if key not in self._files:
            raise UserError("That picture is no longer here. Drop it again.")
        return self._files[key]

    def drop(self, key: str) -> None:
        rmtree(self._files.pop(key).parent, ignore_errors=True)

    def close(self) -> None:
        self._folder.cleanup()
