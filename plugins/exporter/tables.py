"""One row a photo, as CSV, Parquet or JSON Lines. Each can be a source again."""

import codecs
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from tagscout.core.photos import Skipped
from tagscout.plugins.exporter.cells import protect_column
from tagscout.plugins.reader.tables.lists import join_lists

ALWAYS = ("id", "tags", "scores")
IF_KNOWN = (
    "file",
    "match",
    "hierarchies",
    "people",
    "albums",
    "groups",
    "owner",
    "taken_at",
    "lat",
    "lon",
    "place",
    "title",
)
BATCH = 50_000  # rows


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
            for batch in _columns(photos).to_batches(BATCH):
                fields = [_enclose(f'"{name}":', _json(batch[name]), "") for name in batch.schema.names]
                file.writelines(_enclose("{", pc.binary_join_element_wise(*fields, ","), "}\n").to_pylist())
        return []


def write_csv(table: pa.Table, target: Path, mark: bool) -> None:
    """A spreadsheet-safe CSV. Without a byte-order `mark`, Excel takes UTF-8 for Windows-1252."""
    with target.open("wb") as file:
        file.write((codecs.BOM_UTF8 if mark else b"") + ",".join(table.column_names).encode() + b"\n")
        for batch in table.to_batches(BATCH):
            cells = pa.record_batch([_cells(column) for column in batch.columns], batch.schema.names)
            pyarrow.csv.write_csv(cells, file, pyarrow.csv.WriteOptions(include_header=False))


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
        clock = pc.replace_substring(photos["taken_at"].cast(pa.string()), " ", "T")
        columns["taken_at"] = _enclose("", clock, pa.array(zones, pa.string()).take(offsets.indices).fill_null(""))
    return pa.table(columns)


def _enclose(before: str, texts: pa.Array, after: str | pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(before, texts, after, "")


def _cells(column: pa.Array) -> pa.Array:
    if pa.types.is_list(column.type):
        column = join_lists(column.cast(pa.list_(pa.string())))
    return protect_column(column) if column.type == pa.string() else column


def _json(column: pa.Array) -> pa.Array:
    """Each value as JSON. Python sees only the texts that need escapes."""
    if pa.types.is_list(column.type):
        offsets = np.r_[0, pc.list_value_length(column).to_numpy().cumsum()]
        return _enclose("[", pc.binary_join(pa.ListArray.from_arrays(offsets, _json(column.flatten())), ","), "]")
    if column.type != pa.string():
        return column.cast(pa.string()).fill_null("null")
    awkward = pc.match_substring_regex(column, r'["\\\x00-\x1f]').fill_null(False)
    escaped = pa.array(
        [json.dumps(text, ensure_ascii=False) for text in column.filter(awkward).to_pylist()], pa.string()
    )
    return pc.replace_with_mask(_enclose('"', column, '"'), awkward, escaped).fill_null("null")
