"""The one reader of users' tables: sources, truth, hunts, verdicts and answers."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from tagscout.core.errors import UserError
from tagscout.plugins.reader.tables.delimited import read_delimited
from tagscout.plugins.reader.tables.grid import MOST_BYTES, Wanted, as_text
from tagscout.plugins.reader.tables.json_lines import read_json
from tagscout.plugins.reader.tables.parquet import read_parquet
from tagscout.plugins.reader.tables.workbook import read_workbook

IDS = ("id", "photo", "example", "file")  # columns that name photos, letter for letter
DELIMITED = (".csv", ".tsv", ".tab", ".txt")
JSON = (".jsonl", ".ndjson", ".json")
PARQUET = (".parquet", ".pq")
WORKBOOK = (".xlsx", ".xlsm")
SUFFIXES = DELIMITED + JSON + PARQUET + WORKBOOK
_TOTAL = re.compile(
    r"(?i)((grand |sub)?tota+l[es]?( général)?|sum(me|a)?|somme|gesamt(summe|ergebnis)?|ergebnis|итого|合計|总计)"
    r":?( \(?\d+( \w+)?\)?)?(\n[-\d.,' ]+( \w+)?)*"
)


def read_table(
    path: Path | str,
    columns: Mapping[str, Iterable[str]],
    required: Sequence[str | tuple[str, ...]] = (),
    encoding: str | None = None,
) -> pa.Table:
    """The wanted columns of a CSV, TSV, Parquet, JSON Lines or xlsx file, as trimmed text.

    `columns` maps each name to its other spellings, the likeliest first; letter case, spaces and
    punctuation do not count. A tuple in `required` asks for any one of its columns. Empty cells and absent
    columns are null, and rows with nothing in the wanted columns are left out. The added column `row` is
    the row's number as a spreadsheet shows it. Outside `IDS`, texts that look the same are made the same.
    """
    table = read_wanted(Wanted(Path(path), columns, required), encoding)
    return pa.table(
        {name: table[name] if name in (*IDS, "row") else _composed(table[name]) for name in table.column_names}
    )


def read_wanted(wanted: Wanted, encoding: str | None) -> pa.Table:
    """As `read_table`, but spellings stay, and so do the lists and numbers that `wanted` asks for."""
    path, suffix = wanted.path, wanted.path.suffix.lower()
    try:
        if path.stat().st_size > MOST_BYTES:
            raise UserError(f"{path} is larger than {MOST_BYTES >> 30} GiB. Leave out columns or rows.")
        if suffix in PARQUET:
            found = read_parquet(wanted)
        elif suffix in WORKBOOK:
            found = read_workbook(wanted)
        else:
            found = (read_json if suffix in JSON else read_delimited)(wanted, encoding)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror or error}. Check the path and the file.") from error

    columns = dict.fromkeys(wanted.keys, pa.nulls(len(found), pa.string()))
    for name in columns.keys() & found.column_names:
        columns[name] = found[name] if wanted.takes(name, found[name].type) else _trimmed(as_text(found[name]))
    table = pa.table(columns | {"row": found["row"]})
    filled = reduce(pc.or_, (column.is_valid() for column in columns.values()))
    table = table if pc.all(filled).as_py() else table.filter(filled)
    return table if suffix in JSON + PARQUET else _without_total(table, wanted)


def _without_total(table: pa.Table, wanted: Wanted) -> pa.Table:
    """A spreadsheet may close with a row that holds a word such as "Total", and else only numbers."""
    if len(table) > 1:
        *cells, row = table[-1:].to_pylist()[0].values()
        if _TOTAL.fullmatch("\n".join(filter(None, cells))):
            wanted.total = row
            return table[:-1]
    return table


def _composed(texts: pa.ChunkedArray) -> pa.Array:
    """With accents joined to their letters, and plain spaces."""
    encoded = texts.combine_chunks().dictionary_encode()
    spellings = [unicodedata.normalize("NFC", text).replace("\u00a0", " ") for text in encoded.dictionary.to_pylist()]
    return pa.array(spellings, pa.string()).take(encoded.indices)


def _trimmed(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    texts = pc.utf8_trim(texts, " \t\r\n\0\u00a0\u3000\ufeff")
    empty = pc.equal(texts, "")
    return pc.if_else(empty, None, texts) if pc.any(empty).as_py() else texts
