"""A new folder of XMP sidecars, alone or beside copies of the photos or links to them."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from tagscout.core.photos import Skipped
from tagscout.plugins.exporter.names import Names
from tagscout.plugins.exporter.sidecars import Sidecar, Sidecars, each_photo
from tagscout.plugins.reader.metadata.values import BrokenError


@dataclass(frozen=True)
class Xmp:
    """Sidecars in the source's layout. Each starts from the photo's own, so it can take that one's place."""

    suffix = ""

    def write(self, photos: pa.Table, target: Path) -> list[Skipped]:
        names, sidecars, skipped = Names(target), Sidecars(), list[Skipped]()
        for photo in each_photo(photos):
            own = sidecars.of(Path(photo["file"]))[0] if photo["file"] else None
            name = f"{photo['name'].rpartition('/')[0]}/{own.name}" if own else f"{photo['name']}.xmp"
            names.claim(name).write_bytes(_packet(photo, own, skipped))
        return skipped


@dataclass(frozen=True)
class Files:
    """The pictures, each with a sidecar. A hunt's results stand in one folder, numbered from the best."""

    link: bool
    suffix = ""

    def write(self, photos: pa.Table, target: Path) -> list[Skipped]:
        names, sidecars, skipped = Names(target), Sidecars(), list[Skipped]()
        for rank, photo in enumerate(each_photo(photos), 1):
            if not (photo["file"] and (file := Path(photo["file"])).is_file()):
                skipped.append(Skipped(item=photo["id"], reason="it has no picture file"))
                continue
            numbered = f"{rank:0{len(str(len(photos)))}} {file.name}"
            path = names.claim(photo["name"] if photo["match"] is None else numbered)
            if self.link:
                path.symlink_to(file)
            else:
                shutil.copy2(file, path)
            # Claimed too, so that it is never written through a link of the same name.
            sidecar = names.claim(f"{path.relative_to(target)}.xmp")
            sidecar.write_bytes(_packet(photo, sidecars.of(file)[0], skipped))
        return skipped


def _packet(photo: dict[str, Any], own: Path | None, skipped: list[Skipped]) -> bytes:
    try:
        return Sidecar.at(own).updated(photo)
    except BrokenError as error:
        skipped.append(Skipped(item=str(own), reason=f"its other fields were left out: {error}"))
        return Sidecar.at(None).updated(photo)
