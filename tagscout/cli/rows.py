"""Rows on stdout: aligned for the eye, or as CSV or JSON."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import PurePath
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import typer

from tagscout.cli.common import plain
from tagscout.plugins.exporter.lines import BATCH, as_texts, csv_lines, joined, json_objects, mended

WIDEST = 60  # a longer cell pushes the rest of its line to the right


def table_of(rows: Iterable[Mapping[str, Any]], columns: Sequence[str] | None) -> pa.Table:
    rows = list(rows)
    names = columns or dict.fromkeys(name for row in rows for name in row)
    return pa.table({name: [_storable(row.get(name)) for row in rows] for name in names})


def lines(table: pa.Table, form: str) -> Iterator[str]:
    if form == "json":
        yield "["
        yield from json_objects(table, ", ")
        yield "]\n"
    else:
        yield from csv_lines(table) if form == "csv" else _aligned(table)


def _storable(value: Any) -> Any:
    if isinstance(value, str | PurePath):
        return str(value).encode(errors="replace").decode()  # a file's name need not be Unicode
    return value.isoformat() if isinstance(value, datetime) else value


def _aligned(table: pa.Table) -> Iterator[str]:
    """The columns that say something, never cut or wrapped, so that an id can be copied."""
    columns = []
    for name in table.column_names if len(table) else ():
        cells = _cells(table[name].combine_chunks())
        if pc.any(pc.not_equal(cells, "")).as_py():
            cells = pa.concat_arrays([pa.array([name]), cells])
            widths = mended(pc.utf8_length(cells), cells, r"[^ -~]", _width).to_numpy()
            columns.append((cells, 2 + np.maximum(min(widths.max(), WIDEST) - widths, 0)))
    parts = [slice(0, 1), *(slice(start, start + BATCH) for start in range(1, len(table) + 1, BATCH))]
    for part in parts if columns else ():
        padded = [it for cells, gaps in columns for it in (cells[part], pc.binary_repeat(" ", gaps[part]))]
        text = joined(pc.utf8_rtrim(pc.binary_join_element_wise(*padded, ""), " "), "\n")
        yield (typer.style(text, bold=True) if part.start == 0 and sys.stdout.isatty() else text) + "\n"


def _cells(column: pa.Array) -> pa.Array:
    if pa.types.is_list(column.type):
        column = pc.binary_join(column.cast(pa.list_(pa.string())), ";")
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_finite(column), column, None).cast(pa.decimal128(38, 3))
    texts = as_texts(column).fill_null("")
    if column.type != pa.string():
        return texts
    return mended(texts, texts, r"\pC", lambda text: plain(" ".join(text.split())))


def _width(text: str) -> int:
    from rich.cells import cell_len

    return cell_len(text)
