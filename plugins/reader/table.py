"""A table with one row a photo."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tagscout.core.errors import MOST_NAMES_LISTED, UserError
from tagscout.core.lists import split_lists, tidy
from tagscout.core.photos import LISTS, PHOTO_SCHEMA, Reading, Skipped
from tagscout.core.protocols.running import Spread
from tagscout.plugins.reader.folders.walk import version
from tagscout.plugins.reader.metadata.values import MOST_TAGS, is_position
from tagscout.plugins.reader.stamps import awaiting_extras, stamper
from tagscout.plugins.reader.tables import SUFFIXES, read_wanted
from tagscout.plugins.reader.tables.dates import parse_dates
from tagscout.plugins.reader.tables.degrees import parse_degrees
from tagscout.plugins.reader.tables.files import locate, picture_columns, with_slashes
from tagscout.plugins.reader.tables.grid import TEXTS, Wanted

COLUMNS = {
    "id": ("photo id", "image id", "asset id", "identifier"),
    "file": ("path", "file path", "source file", "relative path", "image path", "file name", "image", "photo", "datei"),
    "tags": ("keywords", "tag", "keyword", "labels", "subject", "subjects", "schlagwörter", "stichwörter", "mots-clés"),
    "hierarchies": ("hierarchical subject", "hierarchical keywords"),
    "people": ("persons", "person", "person in image", "faces", "personen"),
    "albums": ("album", "collections", "collection"),
    "groups": ("group", "pools"),
    "owner": ("creator", "photographer", "author", "artist", "by-line", "user", "user name", "user id", "fotograf"),
    "taken_at": ("date taken", "date time original", "taken", "capture date", "capture time", "date created",
                 "create date", "date time", "date", "timestamp", "aufnahmedatum", "datum"),
    "lat": ("latitude", "gps latitude", "gps lat", "breitengrad"),
    "lon": ("longitude", "gps longitude", "gps lon", "lng", "long", "längengrad"),
    "place": ("location", "city", "ort"),
    "title": ("headline", "titel", "caption", "description"),
}  # fmt: skip
MOST_ROWS_NAMED = 5
_NOTHING = r"(?i)^(n/?a|nan|nat|null|none|[0t\s[:punct:]])*$"  # says that there is no value, so none is lost


@dataclass(frozen=True)
class TableReader:
    encoding: str | None = None
    day_first: bool | None = None
    tag_separator: str | None = None

    def __post_init__(self) -> None:
        if self.tag_separator is not None and len(self.tag_separator) != 1:
            raise UserError("The separator of tags is one character, as in \"reader.table.tag_separator='|'\".")

    def accepts(self, source: Path) -> bool:
        return source.is_file() and source.suffix.lower() in SUFFIXES

    def fingerprint(self, source: Path, workspace: Path) -> str:
        cells = read_wanted(_wanted(source), self.encoding)
        status, digest = source.stat(), stamper()
        _, marks = locate(source.parent, with_slashes(cells["file"].drop_null()))
        digest.update(repr((source.name, status.st_size, version(status), marks)).encode())
        return digest.hexdigest()

    def read(self, source: Path, workspace: Path, known: pa.Table | None, spread: Spread) -> Reading:
        wanted = _wanted(source)
        table = read_wanted(wanted, self.encoding)
        rows = table["row"].to_numpy()
        cells = {name: table[name].combine_chunks() for name in COLUMNS}
        del table
        cells["file"] = with_slashes(cells["file"])
        cells["id"] = pc.coalesce(cells["id"], cells["file"])
        _check_ids(source, cells["id"], rows)

        found = {name: cells[name] for name in ("id", "owner", "place", "title")}
        found["other_files"] = split_lists(pa.nulls(len(rows), pa.string()))
        for name in LISTS:
            found[name] = self._lists(name, cells.pop(name))
            if len(crowded := rows[pc.list_value_length(found[name]).to_numpy() > MOST_TAGS]):
                raise UserError(f"{source}, {_rows(crowded)}: a photo may have {MOST_TAGS:,} {name}. Remove some.")
        found["taken_at"], found["utc_offset"] = parse_dates(cells["taken_at"], rows, self.day_first)
        lat, lon = parse_degrees(cells["lat"]), parse_degrees(cells["lon"])
        nowhere = ~is_position(lat, lon)
        found["lat"], found["lon"] = pa.array(lat, mask=nowhere), pa.array(lon, mask=nowhere)
        pictures, skipped = picture_columns(source.parent, cells["file"], known, spread)

        if wanted.unused and not len(found["tags"].values):
            reason = "no tags were found; if they are in one of these columns, name it tags"
            skipped.append(Skipped(item=", ".join(wanted.unused[:MOST_NAMES_LISTED]), reason=reason))
        if wanted.total:
            skipped.append(Skipped(item=f"row {wanted.total}", reason="it is a total, not a photo"))
        skipped += _unread("date", [cells["taken_at"]], found["taken_at"], rows)
        skipped += _unread("position", [cells["lat"], cells["lon"]], found["lat"], rows)
        readable = pc.if_else(pictures["stamp"].is_valid(), pictures["file"], None)
        photos = pa.table(found | pictures).select(PHOTO_SCHEMA.names).cast(PHOTO_SCHEMA)
        return Reading(photos, awaiting_extras(readable, pictures["pixels"]) + skipped)

    def _lists(self, name: str, cells: pa.Array) -> pa.ListArray:
        if cells.type == TEXTS:
            return tidy(cells)
        if name != "tags":
            return split_lists(cells)
        # Commas part the tags only where no cell has a semicolon, as "Paris, France" may be one tag.
        usual = ";" if pc.any(pc.match_substring(cells, ";")).as_py() else ","
        return split_lists(cells, self.tag_separator or usual)


def _wanted(source: Path) -> Wanted:
    return Wanted(source, COLUMNS, [("id", "file")], lists=LISTS, numbers=("lat", "lon"))


def _rows(numbers: np.ndarray) -> str:
    more = f" and {len(numbers) - MOST_ROWS_NAMED:,} more" if len(numbers) > MOST_ROWS_NAMED else ""
    return f"row{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:MOST_ROWS_NAMED]))}{more}"


def _check_ids(source: Path, ids: pa.Array, rows: np.ndarray) -> None:
    if ids.null_count:
        nameless = rows[ids.is_null().to_numpy(zero_copy_only=False)]
        raise UserError(f"{source}, {_rows(nameless)}: no id and no file. Give each photo one, or remove the row.")
    numbered = ids.dictionary_encode()
    if len(numbered.dictionary) < len(ids):
        codes = numbered.indices.to_numpy()
        repeated = np.flatnonzero(np.bincount(codes) > 1)
        named = [
            f"{numbered.dictionary[it].as_py()!r} in {_rows(rows[codes == it])}" for it in repeated[:MOST_ROWS_NAMED]
        ]
        raise UserError(f"{source} has duplicate ids ({len(repeated):,}): {'; '.join(named)}. Give each photo one row.")


def _unread(what: str, cells: list[pa.Array], values: pa.Array, rows: np.ndarray) -> list[Skipped]:
    """One message for the cells that held something, yet gave no value."""
    missing = pc.indices_nonzero(values.is_null())
    texts = pc.binary_join_element_wise(*(it.take(missing).cast(pa.string()).fill_null("") for it in cells), " ")
    lost = pc.invert(pc.match_substring_regex(texts, _NOTHING)).to_numpy(zero_copy_only=False)
    if not lost.any():
        return []
    example = texts[lost.argmax()].as_py().strip()[:60]
    return [Skipped(item=_rows(rows[missing][lost]), reason=f"the {what} was left out: {example!r} is not a {what}")]
