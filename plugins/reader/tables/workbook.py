"""Excel's xlsx."""

import re
from collections.abc import Iterator
from datetime import date
from itertools import islice
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError

import pyarrow as pa

from tagscout.core.errors import UserError
from tagscout.plugins.reader.tables.grid import HEADER_WITHIN, Wanted, gather, unprotected

MOST_UNPACKED_BYTES = 512 << 20
MOST_CELLS = 10_000_000  # on all sheets together; each takes about 130 bytes to read
CHUNK = 1 << 20
_CELL = re.compile(rb"<(?:\w+:)?c[\s>]")
_ROW, _COLUMN = re.compile(rb""" r=["'][A-Z]{0,3}(\d{1,9})"""), re.compile(rb""" r=["']([A-Z]{1,3})\d""")


def read_workbook(wanted: Wanted) -> pa.Table:
    """The first sheet whose header fits best."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        _check_size(wanted.path)
        with CalamineWorkbook.from_path(wanted.path) as book:
            sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names]
    except (BadZipFile, ZlibError, EOFError, CalamineError) as error:
        raise UserError(f"{wanted.path} is not an xlsx workbook ({error}). Save it again as xlsx or CSV.") from error
    heads = [list(islice(_rows(sheet), HEADER_WITHIN)) or [[]] for sheet in sheets] or [[[]]]
    chosen = max(range(len(heads)), key=lambda at: max(map(wanted.likeness, heads[at])))
    above = wanted.header_among(heads[chosen])
    places = wanted.places(heads[chosen][above])
    return unprotected(gather(islice(enumerate(_rows(sheets[chosen]), 1), above + 1, None), places))


def _check_size(path: Path) -> None:
    """Calamine holds every cell of a sheet's rectangle, so one far-off cell in a tiny file could fill memory."""
    with ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MOST_UNPACKED_BYTES:
            raise UserError(f"{path} unpacks to over {MOST_UNPACKED_BYTES >> 20} MiB. Save its table as CSV.")
        sheets = [name for name in archive.namelist() if "sheets/" in name.lower() and name.lower().endswith(".xml")]
        if sum(_cells(archive.open(name)) for name in sheets) > MOST_CELLS:
            raise UserError(f"{path} spans over {MOST_CELLS:,} cells, empty ones included. Save its table as CSV.")


def _cells(sheet: IO[bytes]) -> int:
    """Those from A1 to the last row and column; or those written, since a cell need not say where it stands."""
    written = height = width = 0
    with sheet:
        rest = b""
        while fresh := sheet.read(CHUNK):
            chunk, rest = rest + fresh, fresh[-32:]  # a cell's address may lie across two chunks
            written += len(_CELL.findall(fresh))
            height = max([height, *map(int, set(_ROW.findall(chunk)))])
            width = max([width, *map(_column_number, set(_COLUMN.findall(chunk)))])
    return max(written, height * width)


def _column_number(letters: bytes) -> int:
    """A is 1, and AA is 27."""
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _rows(sheet: Any) -> Iterator[list[str]]:
    """As text, from A1."""
    margin = [""] * (sheet.start[1] if sheet.start else 0)
    return (margin + [cell if type(cell) is str else _text(cell) for cell in row] for row in sheet.iter_rows())


def _text(cell: Any) -> str:
    if isinstance(cell, date):
        return cell.isoformat()
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
