"""Which sidecars a photo has, and what they should say."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from tagscout.core.text import fold
from tagscout.plugins.exporter.packets import BLANK, with_keywords
from tagscout.plugins.pictures import RAW_SUFFIXES
from tagscout.plugins.reader.folders.shots import shots_in, suffix_of
from tagscout.plugins.reader.folders.walk import listing_of
from tagscout.plugins.reader.metadata.records import read_small
from tagscout.plugins.reader.metadata.values import Facts, distinct
from tagscout.plugins.reader.metadata.xmp import leaf, xmp_facts

BATCH = 10_000  # rows held as Python objects at once


def each_photo(photos: pa.Table) -> Iterator[dict[str, Any]]:
    wanted = photos.select(["id", "name", "file", "other_files", "tags", "hierarchies", "dropped", "match"])
    return (photo for batch in wanted.to_batches(BATCH) for photo in batch.to_pylist())


class Sidecars:
    """Finds pictures' sidecars, listing each folder once."""

    def __init__(self) -> None:
        self._folders: dict[Path, dict[str, list[str]]] = {}

    def of(self, picture: Path) -> list[Path]:
        """Those that are the picture's alone, the one that counts first; else the one that it should get."""
        if picture.parent not in self._folders:
            self._folders[picture.parent] = _sidecars_in(picture.parent)
        names = self._folders[picture.parent].get(picture.name, [f"{picture.name}.xmp"])
        return [picture.with_name(name) for name in names]


def _sidecars_in(folder: Path) -> dict[str, list[str]]:
    shots, _ = shots_in(listing_of(folder))
    uses, found = Counter(file for shot in shots for file in shot.sidecars), dict[str, list[str]]()
    for shot in shots:
        has_raw = any(suffix_of(file.path) in RAW_SUFFIXES for file in shot.pictures)
        own = [file.path for file in shot.sidecars if suffix_of(file.path) == ".xmp" and (uses[file] == 1 or has_raw)]
        name = shot.pictures[0].path
        new = name.rpartition(".")[0] if has_raw else name  # Lightroom reads only a.xmp, and only for RAW
        found |= {file.path: own or [f"{new}.xmp"] for file in shot.pictures}
    return found


@dataclass(frozen=True)
class Sidecar:
    """A sidecar as it is, which may be absent."""

    packet: bytes | None
    facts: Facts

    @classmethod
    def at(cls, path: Path | None) -> "Sidecar":
        packet = read_small(path) if path and path.exists() else None
        return cls(packet, {} if packet is None else xmp_facts([packet]))

    def keywords(self, photo: dict[str, Any]) -> tuple[list[str], list[str]]:
        """The photo's tags, then any that only the sidecar knows; and their hierarchies in the same order."""
        dropped = set(map(fold, photo["dropped"]))
        tags: dict[str, str] = {}
        for tag in photo["tags"] + [tag for tag in self.facts.get("tags", []) if fold(tag) not in dropped]:
            tags.setdefault(fold(tag), tag)
        ending: defaultdict[str, list[str]] = defaultdict(list)
        for path in distinct(photo["hierarchies"] + self.facts.get("hierarchies", [])):
            if (key := fold(leaf(path))) not in dropped:
                ending[key].append(path)
        # Immich reads the hierarchies alone, so a tag that is in none gets one of its own.
        placed = {fold(part) for paths in ending.values() for path in paths for part in path.split("|")}
        paths = [path for key, tag in tags.items() for path in (ending.pop(key, []) if key in placed else [tag])]
        return list(tags.values()), distinct(paths + [path for others in ending.values() for path in others])

    def updated(self, photo: dict[str, Any]) -> bytes:
        tags, paths = self.keywords(photo)
        if not (tags or paths or photo["dropped"]):  # an empty list would say that someone removed the keywords
            return self.packet or BLANK
        return with_keywords(self.packet, tags, paths)
