"""What every table format shares: finding the header, and gathering rows into columns of text."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from tagscout.core.errors import MOST_NAMES_LISTED, UserError
from tagscout.core.lists import join_lists
from tagscout.core.text import FORMULA, fold

TEXTS = pa.list_(pa.string())
HEADER_WITHIN = 100  # rows
MOST_ROWS = 20_000_000
MOST_BYTES = 2 << 30  # packed or unpacked
BATCH = 20_000  # rows held as Python objects at once


def _key(name: str) -> str:
    return "".join(filter(str.isalnum, fold(name[:200])))


@dataclass
class Wanted:
    """The columns to look for in one file, and those of them that hold lists or numbers."""

    path: Path
    columns: Mapping[str, Iterable[str]]
    required: Sequence[str | tuple[str, ...]] = ()
    lists: Sequence[str] = ()
    numbers: Sequence[str] = ()
    unused: list[str] = field(default_factory=list)  # the file's other columns, once it is read
    total: int | None = None  # the closing row that was left out, since it sums up the others

    @cached_property
    def keys(self) -> dict[str, list[str]]:
        return {name: [_key(spelling) for spelling in (name, *others)] for name, others in self.columns.items()}

    def takes(self, name: str, kind: pa.DataType) -> bool:
        """Whether a column of this type is better left as it is than made text."""
        return (kind == TEXTS and name in self.lists) or (kind == pa.float64() and name in self.numbers)

    def _match(self, header: Sequence[str]) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for place, cell in enumerate(header):
            places.setdefault(_key(cell), []).append(place)
        best = {name: next((key for key in keys if key in places), None) for name, keys in self.keys.items()}
        return {name: places[key] for name, key in best.items() if key}

    def includes(self, name: str) -> bool:
        return bool(self._match([name]))

    def likeness(self, row: Sequence[str]) -> tuple[int, int]:
        """How much a row looks like the header: the names that it has, else the cells that it fills."""
        names = len(self._match(row))
        return names, 0 if names else sum(map(bool, row))

    def header_among(self, rows: Sequence[Sequence[str]]) -> int:
        """The place of the first row that looks most like the header."""
        return max(range(len(rows)), key=lambda at: self.likeness(rows[at]))

    def places(self, header: Sequence[str]) -> dict[str, int]:
        """Where each wanted column stands."""
        found = self._match(header)
        for need in [(it,) if isinstance(it, str) else it for it in self.required] or [tuple(self.keys)]:
            if not any(name in found for name in need):
                names = [repr(cell.strip()[:40]) for cell in header if cell.strip()][:MOST_NAMES_LISTED]
                raise UserError(
                    f"{self.path} has no column {' or '.join(map(repr, need))}. "
                    f"Columns found: {', '.join(names) or 'none, it is empty'}. Add that column or rename one."
                )
        for first, *again in found.values():
            if again:
                raise UserError(
                    f"{self.path}: columns {first + 1} and {again[0] + 1} are both named {header[first]!r}. "
                    "Rename or remove one."
                )
        self.unused = [cell for at, cell in enumerate(header) if cell.strip() and [at] not in found.values()]
        return {name: places[0] for name, places in found.items()}

    def names(self, header: Sequence[str]) -> dict[str, str]:
        """What the file calls each wanted column."""
        return {name: header[place] for name, place in self.places(header).items()}


def check_rows(path: Path, count: int) -> None:
    if count > MOST_ROWS:
        raise UserError(f"{path} has over {MOST_ROWS:,} rows. Split it.")


def as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if column.type == TEXTS:
        return pa.chunked_array(map(join_lists, column.chunks), pa.string())
    if column.type == pa.float64():
        column = pc.if_else(pc.is_nan(column), None, column)
        with suppress(pa.ArrowInvalid):  # pandas makes floats of whole numbers, which would print as 1.2e+10
            column = column.cast(pa.int64())
    return column.cast(pa.string())


def gather(rows: Iterable[tuple[int, Sequence[str]]], places: Mapping[str, int]) -> pa.Table:
    """Numbered rows as a table of the named places, and `row`. Short rows end in empty cells."""
    schema = pa.schema(dict.fromkeys(places, pa.string()) | {"row": pa.int64()})
    rows, batches = iter(rows), []
    while batch := list(islice(rows, BATCH)):
        columns = [[cells[at] if at < len(cells) else "" for _, cells in batch] for at in places.values()]
        batches.append(pa.record_batch([*columns, [number for number, _ in batch]], schema))
    return pa.Table.from_batches(batches, schema)


def unprotected(table: pa.Table) -> pa.Table:
    """Without the apostrophes that kept a spreadsheet from taking texts for formulas."""

    def restore(texts: pa.ChunkedArray) -> pa.ChunkedArray:
        if texts.type != pa.string() or not pc.any(pc.starts_with(texts, "'")).as_py():
            return texts
        return pc.replace_substring_regex(texts, f"^'({FORMULA})", r"\1")

    return pa.table({name: restore(table[name]) for name in table.column_names})
