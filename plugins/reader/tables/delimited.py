"""CSV and TSV, as spreadsheets and scripts save them."""

import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from tagscout.core.errors import UserError
from tagscout.plugins.reader.tables.decoding import read_utf8
from tagscout.plugins.reader.tables.grid import HEADER_WITHIN, Wanted, check_rows, gather, unprotected

SEPARATORS = ",;\t|"
HEAD = 1 << 17  # bytes searched for the header; also the csv module's limit for a cell


def read_delimited(wanted: Wanted, encoding: str | None) -> pa.Table:
    data = read_utf8(wanted.path, encoding)
    check_rows(wanted.path, data.count(b"\n"))
    heads = {separator: _head(data, separator) for separator in SEPARATORS}
    separator = max(heads, key=lambda separator: max(map(wanted.likeness, heads[separator])))
    above = wanted.header_among(heads[separator])
    header = heads[separator][above]
    places = wanted.places(header)
    if len(header) == 1 and separator == ",":  # a plain list: its commas part nothing
        separator = "\x1f"

    # Arrow is ten times as fast, but refuses uneven rows, and lets a stray quote swallow the next ones.
    if tidy := _has_tidy_quotes(data, separator):
        with suppress(pa.ArrowInvalid):
            return unprotected(_read_even(data, separator, above + 1, len(header), places))
    quoting = csv.QUOTE_NONE if separator == "\t" and not tidy else csv.QUOTE_MINIMAL  # scripts quote no TSV
    rows = _rows(data, separator, strict=True, quoting=quoting)
    return unprotected(gather(_numbered(wanted.path, rows, above + 1, len(header)), places))


def _has_tidy_quotes(data: bytes, separator: str) -> bool:
    """Whether each quote that opens a cell does so at its very start, and closes at its very end."""
    ends = rf"{separator}\r\n"
    cell = f'(?:"(?:[^"]|"")*"| *(?:[^" {ends}][^{ends}]*)?)'
    text = pa.scalar(data, pa.large_binary())
    return b'"' not in data or pc.match_substring_regex(text, f"^{cell}(?:[{ends}]{cell})*$").as_py()


def _rows(data: bytes, separator: str, **dialect: Any) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8", errors="ignore", newline="")  # a head may end mid-letter
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, **dialect)


def _head(data: bytes, separator: str) -> list[list[str]]:
    return list(islice(_rows(data[:HEAD], separator), HEADER_WITHIN)) or [[]]


def _read_even(data: bytes, separator: str, skip: int, width: int, places: dict[str, int]) -> pa.Table:
    names = [str(place) for place in range(width)]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(column_names=names, skip_rows_after_names=skip),
        pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            include_columns=sorted({names[place] for place in places.values()}),
        ),
    )
    columns = {name: table[names[place]] for name, place in places.items()}
    return pa.table(columns | {"row": np.arange(len(table)) + skip + 1})


def _numbered(path: Path, rows: Iterator[list[str]], skip: int, width: int) -> Iterator[tuple[int, list[str]]]:
    number = 0
    try:
        for number, cells in enumerate(rows, 1):
            if number <= skip:
                continue
            if len(cells) > width and any(cell.strip() for cell in cells[width:]):
                raise UserError(
                    f"{path}, row {number}: {len(cells)} cells under {width} column names. "
                    "Put quotes around a cell that holds the separator."
                )
            yield number, cells
    except csv.Error as error:
        raise UserError(
            f"{path}, row {number + 1}: a quote is not closed where its cell ends, or the cell has over {HEAD:,} "
            f'characters ({error}). Write a quote inside a quoted cell twice: "".'
        ) from error
