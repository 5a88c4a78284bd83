"""A whole tree's shots, with what only the whole tree tells: albums, and Flickr's records, which lie apart."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from tagscout.core.photos import Skipped
from tagscout.plugins.reader.folders.shots import File, Shot, shots_in, suffix_of
from tagscout.plugins.reader.folders.walk import Listing
from tagscout.plugins.reader.metadata.records import flickr_albums, parse_record, read_small, takeout_album
from tagscout.plugins.reader.metadata.values import BrokenError

_FLICKR_RECORD = re.compile(r"(?:^|/)photo_(\d{5,})\.json$")
_FLICKR_ID = re.compile(r"(?:^|[/_])(\d{5,})(?=[_.][^/]*$)")  # title_ID_o.jpg, or ID_secret_o.jpg


def survey(top: Path, listings: Iterable[Listing]) -> tuple[list[Shot], list[Skipped]]:
    shots: list[Shot] = []
    skipped: list[Skipped] = []
    orphans: list[File] = []
    flickr: dict[str, File] = {}
    albums: defaultdict[str, list[str]] = defaultdict(list)
    for listing in listings:
        skipped += [Skipped(item=listing.folder + name or ".", reason=reason) for name, reason in listing.others]
        found, spare = shots_in(listing)
        album = listing.folder.removesuffix("/")
        for file in spare:
            if match := _FLICKR_RECORD.search(file.path):
                flickr[match[1]] = file
                continue
            try:
                record = parse_record(read_small(top / file.path)) if suffix_of(file.path) == ".json" else {}
            except BrokenError as error:
                skipped.append(Skipped(item=file.path, reason=str(error)))
                continue
            members, title = flickr_albums(record), takeout_album(record)
            for photo, name in members:
                albums[photo].append(name)
            if title and any(map(has_record, found)):
                album = title
            elif not members:
                orphans.append(file)
        for shot in found if album else ():
            shot.albums.append(album)
        shots += found

    if not shots:  # as in an XMP export: the sidecars are all there is of the photos
        shots = [Shot([], [file]) for file in orphans if suffix_of(file.path) == ".xmp"]
        orphans = [file for file in orphans if suffix_of(file.path) != ".xmp"]
    if flickr:
        shots += _add_flickr(shots, flickr, albums)
    return shots, skipped + [Skipped(item=file.path, reason="it belongs to no picture") for file in orphans]


def has_record(shot: Shot) -> bool:
    return bool(shot.sidecars) and suffix_of(shot.sidecars[-1].path) == ".json"


def _add_flickr(shots: list[Shot], records: dict[str, File], albums: dict[str, list[str]]) -> list[Shot]:
    """Give pictures their records. Those left are photos too, as Flickr hands out the pictures separately."""
    left = dict(records)
    for shot in shots:
        numbers = _FLICKR_ID.findall(shot.pictures[0].path) if shot.pictures else []
        if photo := next((number for number in reversed(numbers) if number in records), None):
            shot.sidecars.append(records[photo])
            shot.albums += albums.get(photo, [])
            left.pop(photo, None)
    return [Shot([], [file], albums.get(photo, [])) for photo, file in left.items()]
