"""Hand results back as files. An export appears whole or not at all, and never in an original's place."""

import os
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import pyarrow as pa

from tagscout.conf.compose import option
from tagscout.core.errors import UserError
from tagscout.core.photos import Skipped
from tagscout.core.protocols.files import Exporter
from tagscout.library.export_rows import Cut, export_rows
from tagscout.plugins.exporter import in_place
from tagscout.plugins.reader.folders.walk import EXPORT_MARK

if TYPE_CHECKING:
    from tagscout.library.library import Library

DEFAULT_NAME = "tagscout-export"


@dataclass(frozen=True)
class Written:
    path: Path
    notes: list[Skipped]  # what did not fit the format


@dataclass(frozen=True)
class Export:
    """Photos with their ranked tags, ready to be written in any format."""

    photos: pa.Table  # of EXPORT_SCHEMA
    source: Path

    @classmethod
    def of(cls, library: "Library", photos: Sequence[str], hunt: str | None, cut: Cut) -> Self:
        if photos and hunt is not None:
            raise UserError("Name either photos or a hunt, not both.")
        tagging, matches = library.tagging, None
        if hunt is not None:
            results = library.hunt(hunt).results()
            photos, matches = [result.photo for result in results], [result.probability for result in results]
        run = tagging.snapshot
        rows = [run.row(photo) for photo in dict.fromkeys([photos] if isinstance(photos, str) else photos)]
        chosen = np.array(rows, np.int64) if rows or hunt is not None else np.arange(len(run.photos))
        return cls(export_rows(tagging, chosen, matches, cut), run.source)

    def write(self, form: str, out: str | os.PathLike[str] | None = None, overwrite: bool = False) -> Written:
        """Write a new file or folder. `overwrite` lets a file take the place of an earlier one."""
        exporter: Exporter = option("exporter", form).build()
        target = Path(out or DEFAULT_NAME + exporter.suffix).absolute()
        try:
            self._check(target, exporter.suffix, overwrite)
            target.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".tagscout-", dir=target.parent) as drafts:
                draft = Path(drafts, target.name)
                if not exporter.suffix:
                    draft.mkdir()
                notes = exporter.write(self.photos, draft)
                if not exporter.suffix and target.resolve().is_relative_to(self.source.resolve()):
                    (draft / EXPORT_MARK).touch()  # else the next run would read the export as more photos
                if target.is_dir():
                    target.rmdir()
                draft.replace(target)
        except OSError as error:
            raise UserError(f"Cannot write {target}: {error.strerror or error}. Choose another --out.") from error
        return Written(target, notes)

    def plan(self) -> in_place.Plan:
        """What would change in the sidecars beside the photos. Its `apply()` makes the changes."""
        return in_place.Plan.of(self.photos)

    def _check(self, target: Path, suffix: str, overwrite: bool) -> None:
        if not suffix:
            if target.exists() and (not target.is_dir() or any(target.iterdir())):
                raise UserError(f"{target} exists, and this export needs a new or empty folder. Name one with --out.")
        elif target.suffix.lower() != suffix or target.is_dir():
            raise UserError(f"This export is one file whose name ends in {suffix}, unlike {target}. Change --out.")
        elif target.exists() and self.source.exists() and target.samefile(self.source):
            raise UserError(f"{target} is the source, which is never changed. Name another file with --out.")
        elif target.exists() and not overwrite:
            raise UserError(f"{target} exists. Name another file with --out, or add --overwrite.")
