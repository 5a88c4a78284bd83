"""Tables whose cells have types: Parquet, JSON Lines and xlsx. Every cell comes out as text."""

import io
import json
import re
from collections.abc import Iterator
from datetime import date
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tagscout.core.errors import UserError
from tagscout.plugins.reader.tables.delimited import read_utf8
from tagscout.plugins.reader.tables.grid import BATCH, HEADER_WITHIN, Wanted, gather, unprotected
from tagscout.plugins.reader.tables.lists import join_lists

MOST_UNPACKED_BYTES = 2 << 30
MOST_JSON_KEYS = 1000


def read_parquet(path: Path, wanted: Wanted) -> pa.Table:
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            header = file.schema_arrow.names
            names = {name: header[place] for name, place in wanted.places(header).items()}
            table = file.read(list(set(names.values())))
        columns = {name: _as_text(table[found]) for name, found in names.items()}
    except (pa.ArrowException, UnicodeError) as error:
        raise UserError(
            f"{path} is not a Parquet table of texts, numbers and lists ({error}). Save it again."
        ) from error
    return pa.table(columns | {"row": np.arange(len(table)) + 1})


def _as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if column.type.num_fields:
        return pa.chunked_array(map(join_lists, column.cast(pa.list_(pa.string())).chunks), pa.string())
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
    return column.cast(pa.string())


def read_json(path: Path, wanted: Wanted, encoding: str | None) -> pa.Table:
    """One object a line, or one array of objects. Objects need not have the same keys."""
    records, tables = _records(path, read_utf8(path, encoding)), []
    header: dict[str, None] = {}
    while batch := list(islice(records, BATCH)):
        keys = dict.fromkeys(key for _, record in batch for key in record)
        header |= keys
        if len(header) > MOST_JSON_KEYS:
            raise UserError(f"{path} has over {MOST_JSON_KEYS:,} different keys. Give each row the same ones.")
        columns = {key: _json_column(path, key, batch) for key in keys if wanted.includes(key)}
        tables.append(pa.table(columns | {"": [number for number, _ in batch]}))
    names = list(header)
    places = wanted.places(names)
    table = pa.concat_tables(tables, promote_options="default")
    return pa.table({name: table[names[place]] for name, place in places.items()} | {"row": table[""]})


def _records(path: Path, data: bytes) -> Iterator[tuple[int, dict[str, Any]]]:
    # Numbers keep their spelling: 1990.10 is not 1990.1.
    decode = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda _: None).decode
    number = 1
    try:
        is_array = re.match(rb"\s*\[", data)
        items = decode(data.decode()) if is_array else io.TextIOWrapper(io.BytesIO(data), "utf-8")
        for number, item in enumerate(items, 1):
            if not is_array and item.isspace():
                continue
            record = item if is_array else decode(item)
            if not isinstance(record, dict):
                raise ValueError("not an object")
            yield number, record
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path}, row {number}: unreadable JSON ({error}). Write one object a line.") from error


def _json_column(path: Path, key: str, batch: list[tuple[int, dict[str, Any]]]) -> pa.Array:
    values = [record.get(key) for _, record in batch]
    is_list = [type(value) is list for value in values]
    try:
        texts = [None if type(value) is list else str(value) if type(value) is bool else value for value in values]
        if not any(is_list):
            return pa.array(texts, pa.string())
        lists = pa.array([value if type(value) is list else None for value in values], pa.list_(pa.string()))
        return pc.if_else(is_list, join_lists(lists), pa.array(texts, pa.string()))
    except (pa.ArrowException, UnicodeError) as error:
        if len(batch) > 1:
            for row in batch:  # once more, row by row, to name the one at fault
                _json_column(path, key, [row])
        raise UserError(f"{path}, row {batch[0][0]}: {key!r} must be a text, a number or a list of them.") from error


def read_workbook(path: Path, wanted: Wanted) -> pa.Table:
    """The first sheet whose header fits best."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MOST_UNPACKED_BYTES:
                raise UserError(f"{path} unpacks to over {MOST_UNPACKED_BYTES >> 30} GiB. Save its table as CSV.")
        with CalamineWorkbook.from_path(path) as book:
            sheets = [book.get_sheet_by_name(name) for name in book.sheet_names]
    except (BadZipFile, CalamineError) as error:
        raise UserError(f"{path} is not an xlsx workbook ({error}). Save it again as xlsx or CSV.") from error

    heads = [[_texts(row) for row in sheet.to_python(False, HEADER_WITHIN)] or [[]] for sheet in sheets] or [[[]]]
    chosen = max(range(len(heads)), key=lambda at: max(map(wanted.likeness, heads[at])))
    above = wanted.header_among(heads[chosen])
    places = wanted.places(heads[chosen][above])
    rows = enumerate(map(_texts, sheets[chosen].to_python(skip_empty_area=False)), 1)
    return unprotected(gather(islice(rows, above + 1, None), places))


def _texts(cells: list[Any]) -> list[str]:
    return [cell if type(cell) is str else _text(cell) for cell in cells]


def _text(cell: Any) -> str:
    if isinstance(cell, date):
        return cell.isoformat()
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
