"""One JSON object a line, or one array of objects. The objects need not have the same keys."""

import io
import json
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tagscout.core.errors import UserError
from tagscout.core.lists import join_lists
from tagscout.plugins.reader.tables.decoding import read_utf8
from tagscout.plugins.reader.tables.grid import TEXTS, Wanted, check_rows
from tagscout.plugins.reader.tables.json_rows import Rows, json_rows

MOST_KEYS = 1000
SAMPLE = 1 << 18  # bytes, whose lines show the file's types


def read_json(wanted: Wanted, encoding: str | None) -> pa.Table:
    data = read_utf8(wanted.path, encoding)
    check_rows(wanted.path, data.count(b"{"))
    with suppress(ValueError, TypeError, OverflowError, RecursionError, pa.ArrowException):
        return _read_even(data, wanted)

    tables, header = [], dict[str, None]()
    for batch in json_rows(wanted.path, io.BytesIO(data)):
        keys = dict.fromkeys(key for _, record in batch for key in record)
        header |= keys
        if len(header) > MOST_KEYS:
            raise UserError(f"{wanted.path} has over {MOST_KEYS:,} different keys. Give each row the same ones.")
        columns = {key: _column(wanted.path, key, batch) for key in keys if wanted.includes(key)}
        tables.append(pa.table(columns | {"": [number for number, _ in batch]}))
    names = wanted.names(list(header))
    table = pa.concat_tables(tables, promote_options="default")
    return pa.table({name: table[key] for name, key in names.items()} | {"row": table[""]})


def _read_even(data: bytes, wanted: Wanted) -> pa.Table:
    """By Arrow, which is several times as fast, but raises unless every line is like the first ones."""
    import pyarrow.json

    lines = data.count(b"\n") + (not data.endswith(b"\n"))
    first = data[: data.rfind(b"\n", 0, SAMPLE) + 1].splitlines()
    schema = pa.schema(pa.array(map(json.loads, first)).type)
    if len(schema) > MOST_KEYS or len(schema) * lines > len(data):
        raise ValueError("too many keys, or mostly empty cells")
    options = pyarrow.json.ParseOptions(schema, unexpected_field_behavior="error")
    table = pyarrow.json.read_json(pa.BufferReader(data), parse_options=options)
    if len(table) != lines:
        raise ValueError("empty lines would shift the row numbers")
    columns = {name: table[key] for name, key in wanted.names(schema.names).items()}
    exact = (pa.string(), TEXTS, pa.int64(), pa.null())
    if not all(column.type in exact or wanted.takes(name, column.type) for name, column in columns.items()):
        raise ValueError("a number would lose its spelling")
    table.validate(full=True)  # JSON can spell half of a character
    return pa.table(columns | {"row": np.arange(len(table)) + 1})


def _column(path: Path, key: str, batch: Rows) -> pa.Array:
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
                _column(path, key, [row])
        raise UserError(f"{path}, row {batch[0][0]}: {key!r} must be a text, a number or a list of them.") from error
