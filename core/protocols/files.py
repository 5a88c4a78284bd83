"""Plugins that read a source and write results back."""

from pathlib import Path
from typing import Protocol

import pyarrow as pa

from tagscout.core.photos import Reading
from tagscout.core.protocols.running import Spread


class Reader(Protocol):
    def accepts(self, source: Path) -> bool:
        """Whether this reader is the one for an existing `source`."""

    def fingerprint(self, source: Path, workspace: Path) -> str:
        """A hash of the path, size and mtime of everything that `read` would open."""

    def read(self, source: Path, workspace: Path, known: pa.Table | None, spread: Spread) -> Reading:
        """The source's photos. Rows of `known`, an earlier reading, may be reused while their stamp holds."""
