"""From a shot's files to its row, with the source that wins for each field."""

import re
from datetime import datetime
from pathlib import Path
from typing import Any, TypeAlias

from tagscout.core.photos import LISTS, Skipped
from tagscout.plugins.reader.folders.shots import Shot, suffix_of
from tagscout.plugins.reader.metadata.picture import read_picture
from tagscout.plugins.reader.metadata.records import parse_record, read_small, record_facts
from tagscout.plugins.reader.metadata.values import MOST_TAGS, BrokenError, Facts, When, best_time, distinct
from tagscout.plugins.reader.metadata.xmp import xmp_facts

Row: TypeAlias = dict[str, Any]

_BOILERPLATE = re.compile(r"DIGITAL CAMERA|^SONY DSC$|^default$")  # captions that cameras write
_YEAR_FOLDER = re.compile(r"(?:^|/)\D+ (?:19|20)\d\d/[^/]+$")  # Takeout's "Photos from 2019", in any language


def read_shots(top: Path, shots: list[Shot]) -> tuple[list[Row], list[Skipped]]:
    """A row for each shot that can be read; Takeout's copies of one picture make one row."""
    rows: dict[str, Row] = {}
    skipped: list[Skipped] = []
    for shot in sorted(shots, key=_precedence):
        if found := _read_shot(top, shot, skipped):
            row = _row(found, skipped)
            kept = rows.setdefault((found.get("takeout") and found.get("digest")) or row["id"], row)
            if kept is not row:
                lists = {name: distinct(kept[name] + row[name]) for name in LISTS}
                others = [*kept["other_files"], row["file"], *row["other_files"]]
                kept |= {name: value for name, value in row.items() if kept[name] is None} | lists
                kept["other_files"] = others
    return list(rows.values()), skipped


def _precedence(shot: Shot) -> tuple[bool, str]:
    """The copy in the year's folder names the photo, so that its id outlasts its albums."""
    path = (shot.pictures or shot.sidecars)[0].path
    return not _YEAR_FOLDER.search(path), path


def _read_shot(top: Path, shot: Shot, skipped: list[Skipped]) -> Facts | None:
    found: Facts = {}
    files: list[str] = []
    for file in reversed(shot.pictures):  # each source overrules those read before it
        try:
            picture = read_picture(f"{top}/{file.path}")
        except BrokenError as error:
            skipped.append(Skipped(item=file.path, reason=str(error)))
            continue
        skipped += [Skipped(item=file.path, reason=problem) for problem in picture.problems]
        files.insert(0, file.path)
        found = _overrule(found, picture.facts)
        found |= {"digest": picture.digest, "pixels": picture.digest if picture.decodable else None}
    if shot.pictures and not files:
        return None
    for file in reversed(shot.sidecars):
        try:
            data = read_small(top / file.path)
            said = xmp_facts([data]) if suffix_of(file.path) == ".xmp" else record_facts(parse_record(data))
        except BrokenError as error:
            skipped.append(Skipped(item=file.path, reason=str(error)))
            if not files:
                return None
            continue
        found = _overrule(found, said)
    name = files[0] if files else re.sub(r"\.xmp$", "", shot.sidecars[0].path)
    return found | {"id": name, "files": files, "albums": distinct(shot.albums + found.get("albums", []))}


def _overrule(found: Facts, said: Facts) -> Facts:
    if "instant" in said:
        said["when"] = _on_the_clock(said["instant"], found.get("when"))
    return found | said | {"when": best_time(said.get("when"), found.get("when"))}


def _on_the_clock(instant: datetime, embedded: When | None) -> When:
    """The camera's time if it is Takeout's in some zone; else someone corrected the date, and that counts."""
    if embedded:
        zone, rest = divmod((embedded[0] - instant).total_seconds() + 60, 900)
        if abs(zone) <= 14 * 4 and rest <= 120:
            return embedded[0], int(zone) * 15 if embedded[1] is None else embedded[1]
    return instant, 0


def _row(found: Facts, skipped: list[Skipped]) -> Row:
    row: Row = {name: found.get(name) for name in ("id", "pixels", "owner", "place")}
    for name in LISTS:
        row[name] = found.get(name, [])
        if len(row[name]) > MOST_TAGS:
            skipped.append(Skipped(item=row["id"], reason=f"its {name} were left out: there are over {MOST_TAGS:,}"))
            row[name] = []
    caption = found.get("caption", "")
    row["title"] = found.get("title") or (caption if caption and not _BOILERPLATE.search(caption) else None)
    row["file"], *row["other_files"] = found["files"] or [None]
    row["taken_at"], row["utc_offset"] = found.get("when") or found.get("digitized") or (None, None)
    row["lat"], row["lon"] = found.get("where", (None, None))
    return row
