"""Which files make one photo, by their names alone."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from tagscout.plugins.pictures import HEIC_SUFFIXES, RAW_SUFFIXES
from tagscout.plugins.reader.folders.walk import Listing

CAMERA_SUFFIXES = HEIC_SUFFIXES | {".jpg", ".jpeg"}  # what a camera writes beside its RAW
SHORTEST_CUT = 44  # bytes: Takeout cuts a record's name at about 46
_NUMBERED = re.compile(r"(.*?)(\(\d+\))?", re.DOTALL)
_EDITED = re.compile(r"-(edited|effects|bearbeitet|modifié|editado|ha editado|modificato|bewerkt|edytowane|編集済み)$")


class File(NamedTuple):
    path: str  # relative to the source
    size: int
    version: int


@dataclass(slots=True)
class Shot:
    pictures: list[File]  # the one to show comes first
    sidecars: list[File] = field(default_factory=list)  # XMP, then JSON; an earlier one wins
    albums: list[str] = field(default_factory=list)


def shots_in(listing: Listing) -> tuple[list[Shot], list[File]]:
    """A folder's shots, and the sidecars that belong to none."""
    stems: defaultdict[str, list[File]] = defaultdict(list)
    sidecars: dict[str, File] = {}
    for name, size, version in listing.files:
        file, key = File(listing.folder + name, size, version), _key(name)
        if key.endswith((".xmp", ".json")):
            sidecars[key] = file
        else:
            stems[key.rpartition(".")[0]].append(file)

    shots = [Shot(pictures) for files in stems.values() for pictures in _pair_raw(files)]
    has_records = any(name.endswith(".json") for name in sidecars)
    for shot in shots if sidecars else ():
        names = [_key(picture.path[len(listing.folder) :]) for picture in shot.pictures]
        shot.sidecars = [sidecars[name] for name in xmp_names(names) if name in sidecars]
        if has_records:
            records = (sidecars[record] for name in names for record in _takeout_names(name) if record in sidecars)
            shot.sidecars += filter(None, [next(records, None)])
    used = {sidecar for shot in shots for sidecar in shot.sidecars}
    return shots, [file for file in sidecars.values() if file not in used]


def suffix_of(path: str) -> str:
    return path[path.rfind(".") :].lower()


def xmp_names(names: Iterable[str]) -> list[str]:
    """digiKam, darktable and Immich write a.jpg.xmp, which names its picture; Lightroom writes a.xmp."""
    names = list(names)
    return [f"{name}.xmp" for name in names] + [names[0].rpartition(".")[0] + ".xmp"]


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name.lower())


def _pair_raw(files: list[File]) -> list[list[File]]:
    """Of files with one stem, the RAW ones join the camera's JPEG. A PNG and a JPEG stay two photos."""
    if len(files) == 1:
        return [files]
    raws = [file for file in files if suffix_of(file.path) in RAW_SUFFIXES]
    groups = [[file] for file in files if file not in raws]
    partners = [group for group in groups if suffix_of(group[0].path) in CAMERA_SUFFIXES]
    if partners:
        partners[-1] += raws
    return groups if partners or not raws else [*groups, raws]


def _takeout_names(name: str) -> Iterator[str]:
    """What Takeout may call a picture's record: a(1).jpg has a.jpg.supplemental-metadata(1).json, or less of it."""
    stem, _, suffix = name.rpartition(".")
    unnumbered, number = _NUMBERED.fullmatch(stem).groups("")  # type: ignore[union-attr]
    readings = [(stem, ""), (unnumbered, number), (_EDITED.sub("", unnumbered), number)]
    for base, mark in dict.fromkeys(readings):
        full = f"{base}.{suffix}.supplemental-metadata"
        for size in range(len(full), 0, -1):
            if size < len(base) + 1 + len(suffix) and len(full[:size].encode()) < SHORTEST_CUT:
                break
            yield f"{full[:size]}{mark}.json"
        yield f"{base}{mark}.json"
