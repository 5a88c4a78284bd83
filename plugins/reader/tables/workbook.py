"""Excel's xlsx."""

import re
from collections.abc import Iterator
from datetime import date
from itertools import islice
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError

import numpy as np
import pyarrow as pa

from tagscout.core.arrays import Ints
from tagscout.core.errors import UserError
from tagscout.plugins.reader.tables.grid import HEADER_WITHIN, Wanted, gather, unprotected

MOST_UNPACKED_BYTES = 512 << 20
MOST_CELLS = 10_000_000  # on all sheets together; each takes about 130 bytes to read
CHUNK = 1 << 20
_CELL, _TEXT = re.compile(rb"<(?:\w+:)?c[\s>]"), re.compile(rb"<(?:\w+:)?si[\s/>]")
_SHARED = re.compile(rb"""t=["']s["'][^<>]{0,99}>\s*<(?:\w+:)?v>\s*(\d{1,18})""")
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
    """Calamine holds every cell of a sheet's rectangle, each with its own copy of a text that the file stores once."""
    too_large = UserError(f"{path} unpacks to over {MOST_UNPACKED_BYTES >> 20} MiB. Save its table as CSV.")
    too_many = UserError(f"{path} spans over {MOST_CELLS:,} cells, empty ones included. Save its table as CSV.")
    with ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MOST_UNPACKED_BYTES:
            raise too_large
        names = [name for name in archive.namelist() if name.lower().endswith(".xml")]
        shared = b"".join(archive.read(name) for name in names if name.lower().endswith("sharedstrings.xml"))
        starts = np.fromiter((it.start() for it in islice(_TEXT.finditer(shared), MOST_CELLS + 1)), np.int64)
        lengths = np.diff(np.r_[starts, len(shared), len(shared)])
        sizes = [_size(archive.open(name), lengths) for name in names if "sheets/" in name.lower()]
    if max(len(starts), sum(cells for cells, _ in sizes)) > MOST_CELLS:
        raise too_many
    if sum(text for _, text in sizes) > MOST_UNPACKED_BYTES:
        raise too_large


def _size(sheet: IO[bytes], lengths: Ints) -> tuple[int, int]:
    """Its cells, and the bytes of the shared texts that they show.

    The cells are those from A1 to the last row and column; or those written, since one need not say where it stands.
    """
    written = height = width = text = 0
    with sheet:
        rest = b""
        while fresh := sheet.read(CHUNK):
            chunk, rest = rest + fresh, fresh[-64:]  # a cell may lie across two chunks
            written += len(_CELL.findall(fresh))
            height = max([height, *map(int, set(_ROW.findall(chunk)))])
            width = max([width, *map(_column_number, set(_COLUMN.findall(chunk)))])
            text += int(lengths.take(np.fromiter(map(int, _SHARED.findall(chunk)), np.int64), mode="clip").sum())
    return max(written, height * width), text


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
