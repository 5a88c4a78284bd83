"""A folder of photos, as cameras, photo managers, Google Takeout and Flickr leave it."""

import marshal
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from tagscout.core.arrays import blocks
from tagscout.core.photos import PHOTO_SCHEMA, Reading, Skipped, photo_table
from tagscout.core.protocols.running import Spread
from tagscout.plugins.pictures import UnreadablePicture
from tagscout.plugins.reader.folders.rows import Row, read_shots
from tagscout.plugins.reader.folders.shots import File, Shot, shots_in
from tagscout.plugins.reader.folders.survey import has_record, survey
from tagscout.plugins.reader.folders.walk import listing_of, walk
from tagscout.plugins.reader.stamps import BATCH, awaiting_extras, stamper, stamps


@dataclass(frozen=True)
class FolderReader:
    def accepts(self, source: Path) -> bool:
        return source.is_dir()

    def fingerprint(self, source: Path, workspace: Path) -> str:
        digest = stamper()
        for listing in walk(source, workspace):
            if listing.files or listing.others:
                digest.update(marshal.dumps(tuple(listing), 2))  # from version 3, equal values may differ in bytes
        return digest.hexdigest()

    def read(self, source: Path, workspace: Path, known: pa.Table | None, spread: Spread) -> Reading:
        shots, skipped = survey(source, walk(source, workspace))
        groups = _possible_copies(shots)
        marks = stamps(
            [[(*map(tuple, shot.pictures + shot.sidecars), shot.albums) for shot in group] for group in groups]
        )

        known = PHOTO_SCHEMA.empty_table() if known is None else known.select(PHOTO_SCHEMA.names)
        tables = [known.filter(pc.is_in(known["stamp"], pa.array(marks, pa.string())))]
        holding = set(tables[0]["stamp"].to_pylist())
        fresh = [(mark, group) for mark, group in zip(marks, groups, strict=True) if mark not in holding]
        for table, lost in spread(partial(_read_batch, source), blocks(fresh, BATCH)):
            tables.append(table)
            skipped += lost

        photos = pa.concat_tables(tables).sort_by("id")
        return Reading(photos, awaiting_extras(photos["file"], photos["pixels"]) + skipped)


def read_photo(path: Path | str) -> Row:
    """One file's row of `PHOTO_SCHEMA`, with what its sidecars say. Its id and file are its absolute path."""
    path = Path(path).absolute()
    shots, _ = shots_in(listing_of(path.parent))
    sidecars = [file for shot in shots if path.name in (it.path for it in shot.pictures) for file in shot.sidecars]
    rows, skipped = read_shots(path.parent, [Shot([File(path.name, 0, 0)], sidecars)])
    if not rows:
        raise UnreadablePicture(str(path), skipped[0]["reason"])
    return photo_table([rows[0] | {"id": str(path), "file": str(path)}]).to_pylist()[0]


def _possible_copies(shots: list[Shot]) -> list[list[Shot]]:
    """Takeout copies a photo into each of its albums, so its files of one size are read, and stamped, together."""
    groups: defaultdict[int, list[Shot]] = defaultdict(list)
    for number, shot in enumerate(shots):
        groups[shot.pictures[0].size if shot.pictures and has_record(shot) else -1 - number].append(shot)
    return list(groups.values())


def _read_batch(source: Path, groups: Sequence[tuple[str, list[Shot]]]) -> tuple[pa.Table, list[Skipped]]:
    rows, skipped = [], []
    for stamp, shots in groups:
        found, lost = read_shots(source, shots)
        rows += [row | {"stamp": None if lost else stamp} for row in found]  # a loss is met, and listed, every time
        skipped += lost
    return photo_table(rows), skipped
