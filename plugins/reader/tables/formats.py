"""The binary tables: Parquet and xlsx."""

from datetime import date
from itertools import islice
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
import pyarrow as pa

from tagscout.core.errors import UserError
from tagscout.plugins.reader.tables.grid import HEADER_WITHIN, TEXTS, Wanted, gather, unprotected

MOST_UNPACKED_BYTES = 2 << 30
MOST_ROWS = 20_000_000


def read_parquet(wanted: Wanted) -> pa.Table:
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(wanted.path) as file:
            names, about = wanted.names(file.schema_arrow.names), file.metadata
            unpacked = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
            if about.num_rows > MOST_ROWS or unpacked > MOST_UNPACKED_BYTES:
                raise UserError(f"{wanted.path} has over {MOST_ROWS:,} rows or unpacks to over 2 GiB. Split it.")
            table = file.read(list(set(names.values())))
        columns = {name: _plain(table[found]) for name, found in names.items()}
    except (pa.ArrowException, UnicodeError) as error:
        raise UserError(f"{wanted.path} is not a Parquet table of texts, numbers and lists ({error}).") from error
    return pa.table(columns | {"row": np.arange(len(table)) + 1})


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """As text, a list of texts, or float64."""
    if pa.types.is_timestamp(column.type):
        column = column.cast(pa.timestamp("s", column.type.tz), safe=False)
    return column if column.type == pa.float64() else column.cast(TEXTS if column.type.num_fields else pa.string())


def read_workbook(wanted: Wanted) -> pa.Table:
    """The first sheet whose header fits best."""
    from python_calamine import CalamineError, CalamineWorkbook

    path = wanted.path
    try:
        with ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MOST_UNPACKED_BYTES:
                raise UserError(f"{path} unpacks to over {MOST_UNPACKED_BYTES >> 30} GiB. Save its table as CSV.")
        with CalamineWorkbook.from_path(path) as book:
            sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names]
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
