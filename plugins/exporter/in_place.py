"""Update the sidecars beside the photos: first a plan to show, then each change with its backup."""

import os
import shutil
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any, Self

import pyarrow as pa

from tagscout.core.photos import Skipped
from tagscout.core.text import fold
from tagscout.plugins.exporter.sidecars import Sidecar, Sidecars, each_photo
from tagscout.plugins.reader.folders.walk import BACKUP
from tagscout.plugins.reader.metadata.picture import read_picture
from tagscout.plugins.reader.metadata.values import BrokenError


@dataclass(frozen=True)
class Change:
    sidecar: Path
    picture: Path
    photo: dict[str, Any]
    is_new: bool
    before: list[str]  # keywords
    after: list[str]

    def summary(self) -> dict[str, Any]:
        old, new = set(map(fold, self.before)), set(map(fold, self.after))
        return {
            "sidecar": str(self.sidecar),
            "change": "create" if self.is_new else "update",
            "added": [tag for tag in self.after if fold(tag) not in old],
            "removed": [tag for tag in self.before if fold(tag) not in new],
            "keywords": self.after,
        }

    def make(self, now: str) -> None:
        """Whatever happens, the sidecar is either the old one or the new one."""
        path = self.sidecar.resolve()
        sidecar, draft = _current(path, self.picture), path.with_name(f".tagscout-{now}")
        if sidecar.facts.get("tags", []) not in (self.before, self.after):
            raise BrokenError("its keywords changed in the meantime")
        try:
            _write(draft, sidecar.updated(self.photo))
            if sidecar.packet is not None:
                _write(backup := path.with_name(f"{path.stem}.{now}{BACKUP}"), sidecar.packet)
                shutil.copystat(path, backup)
                shutil.copymode(path, draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


@dataclass(frozen=True)
class Plan:
    changes: list[Change]
    skipped: list[Skipped]

    @classmethod
    def of(cls, photos: pa.Table) -> Self:
        """The sidecars whose keywords would change. Nothing is written."""
        changes, skipped, sidecars = dict[Path, Change](), list[Skipped](), Sidecars()
        for photo in each_photo(photos):
            files = [Path(file) for file in (photo["file"], *photo["other_files"]) if file and Path(file).is_file()]
            if not files:
                skipped.append(Skipped(item=photo["id"], reason="it has no picture file"))
            for path, picture in {own: file for file in files[::-1] for own in sidecars.of(file)}.items():
                try:
                    sidecar = _current(path, picture)
                    before, (after, _) = sidecar.facts.get("tags", []), sidecar.keywords(photo)
                    if after != before or (after and sidecar.packet is None):
                        sidecar.updated(photo)  # one that cannot be updated is not promised
                        changes.setdefault(path, Change(path, picture, photo, sidecar.packet is None, before, after))
                except BrokenError as error:
                    skipped.append(_left(path, error))
        return cls(list(changes.values()), skipped)

    def apply(self) -> list[Skipped]:
        """Make the changes, and return those that failed."""
        failed, now = [], datetime.now().strftime("%Y%m%d-%H%M%S-%f")
        for change in self.changes:
            try:
                change.make(now)
            except (BrokenError, OSError) as error:
                failed.append(_left(change.sidecar, error))
        return failed


def _left(sidecar: Path, error: Exception) -> Skipped:
    return Skipped(item=str(sidecar), reason=f"it is left as it is: {getattr(error, 'strerror', error)}")


def _current(path: Path, picture: Path) -> Sidecar:
    """The sidecar, with the picture's own keywords if it has none: from now on it will hide those."""
    sidecar = Sidecar.at(path)
    return sidecar if "tags" in sidecar.facts else replace(sidecar, facts=read_picture(str(picture)).facts)


def _write(path: Path, content: bytes) -> None:
    with path.open("xb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
