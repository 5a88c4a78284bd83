"""Update the sidecars beside the photos: first a plan to show, then each change with its backup."""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import pyarrow as pa

from tagscout.core.photos import Skipped
from tagscout.plugins.exporter.sidecars import Sidecar, Sidecars, each_photo
from tagscout.plugins.reader.folders.walk import BACKUP
from tagscout.plugins.reader.metadata.picture import read_picture
from tagscout.plugins.reader.metadata.values import BrokenError


@dataclass(frozen=True)
class Change:
    sidecar: Path
    is_new: bool
    before: list[str]  # keywords
    after: list[str]
    picture: Path
    photo: dict[str, Any]


def plan(photos: pa.Table) -> tuple[list[Change], list[Skipped]]:
    """The sidecars whose keywords would change. Nothing is written."""
    changes, skipped, sidecars = list[Change](), list[Skipped](), Sidecars()
    for photo in each_photo(photos):
        pictures = [Path(file) for file in (photo["file"], *photo["other_files"]) if file and Path(file).is_file()]
        if not pictures:
            skipped.append(Skipped(item=photo["id"], reason="it has no picture file"))
        for path, picture in {own: file for file in pictures[::-1] for own in sidecars.of(file)}.items():
            try:
                sidecar = _current(path, picture)
                before, (after, _) = sidecar.facts.get("tags", []), sidecar.keywords(photo)
                if after != before:
                    sidecar.updated(photo)  # one that cannot be updated is not promised
                    changes.append(Change(path, sidecar.packet is None, before, after, picture, photo))
            except BrokenError as error:
                skipped.append(Skipped(item=str(path), reason=f"it is left as it is: {error}"))
    return changes, skipped


def apply(changes: list[Change]) -> list[Skipped]:
    """Make the changes, and return those that failed. Each sidecar is either the old one or the new one."""
    skipped, now = [], datetime.now().strftime("%Y%m%d-%H%M%S-%f")
    for change in changes:
        path = change.sidecar.resolve()
        draft = path.with_name(f".tagscout-{now}")
        try:
            sidecar = _current(path, change.picture)
            if sidecar.keywords(change.photo)[0] != change.after:
                raise BrokenError("its keywords changed in the meantime")
            _write(draft, sidecar.updated(change.photo))
            if sidecar.packet is not None:
                _write(path.with_name(f"{path.stem}.{now}{BACKUP}"), sidecar.packet)
                shutil.copymode(path, draft)
            draft.replace(path)
        except (BrokenError, OSError) as error:
            reason = getattr(error, "strerror", error)
            skipped.append(Skipped(item=str(change.sidecar), reason=f"it is left as it is: {reason}"))
            with suppress(OSError):
                draft.unlink()
    return skipped


def _current(path: Path, picture: Path) -> Sidecar:
    """The sidecar, with the picture's own keywords if it has none: from now on it will hide those."""
    sidecar = Sidecar.at(path)
    return sidecar if "tags" in sidecar.facts else replace(sidecar, facts=read_picture(str(picture)).facts)


def _write(path: Path, content: bytes) -> None:
    with path.open("xb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
