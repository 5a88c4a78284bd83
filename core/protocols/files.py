"""Plugins that read a source and write results back."""

from pathlib import Path
from typing import Protocol

import pyarrow as pa

from tagscout.core.photos import Reading, Skipped
from tagscout.core.protocols.running import Spread


class Reader(Protocol):
    def accepts(self, source: Path) -> bool:
        """Whether this reader is the one for an existing `source`."""

    def fingerprint(self, source: Path, workspace: Path) -> str:
        """A hash of the path, size and times of everything that `read` would open."""

    def read(self, source: Path, workspace: Path, known: pa.Table | None, spread: Spread) -> Reading:
        """The source's photos. Rows of `known`, an earlier reading, may be reused while their stamp holds."""


class Exporter(Protocol):
    @property
    def suffix(self) -> str:
        """How its file's name ends; empty if it writes a folder."""

    def write(self, photos: pa.Table, target: Path) -> list[Skipped]:
        """Write rows of `EXPORT_SCHEMA` to a new file, or into an empty folder, and say what would not fit."""
