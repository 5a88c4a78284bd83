"""One row a photo, as CSV, Parquet or JSON Lines. Each can be a source again."""

from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from tagscout.core.photos import LISTS, Skipped
from tagscout.plugins.exporter.lines import as_texts, csv_lines, json_objects

ALWAYS = ("id", "tags", "scores")
IF_KNOWN = ("file", "match", *LISTS[1:], "owner", "taken_at", "lat", "lon", "place", "title")


@dataclass(frozen=True)
class Csv:
    suffix = ".csv"

    def write(self, photos: pa.Table, target: Path) -> list[Skipped]:
        write_csv(_columns(photos), target, mark=True)
        return []


@dataclass(frozen=True)
class Parquet:
    suffix = ".parquet"

    def write(self, photos: pa.Table, target: Path) -> list[Skipped]:
        import pyarrow.parquet

        pyarrow.parquet.write_table(_columns(photos), target)
        return []


@dataclass(frozen=True)
class JsonLines:
    suffix = ".jsonl"

    def write(self, photos: pa.Table, target: Path) -> list[Skipped]:
        with target.open("w", encoding="utf-8", newline="") as file:
            file.writelines(json_objects(_columns(photos), "\n"))
            file.write("\n" * bool(len(photos)))
        return []


def write_csv(table: pa.Table, target: Path, mark: bool) -> None:
    """A spreadsheet-safe CSV. Without a byte-order `mark`, Excel takes UTF-8 for Windows-1252."""
    with target.open("w", encoding="utf-8-sig" if mark else "utf-8", newline="") as file:
        file.writelines(csv_lines(table))


def _columns(photos: pa.Table) -> pa.Table:
    """The columns that say something. A time is ISO 8601 text, since its offset may differ from row to row."""

    def says_something(column: pa.ChunkedArray) -> bool:
        return len(pc.list_flatten(column) if pa.types.is_list(column.type) else column.drop_null()) > 0

    columns = {name: photos[name] for name in ALWAYS + IF_KNOWN if name in ALWAYS or says_something(photos[name])}
    if "taken_at" in columns:
        offsets = photos["utc_offset"].combine_chunks().dictionary_encode()
        zones = [
            f"{'-' if it < 0 else '+'}{abs(it) // 60:02}:{abs(it) % 60:02}" for it in offsets.dictionary.to_pylist()
        ]
        zone = pa.array(zones, pa.string()).take(offsets.indices).fill_null("")
        columns["taken_at"] = pc.binary_join_element_wise(as_texts(photos["taken_at"]), zone, "")
    return pa.table(columns)
