"""What every table format shares: finding the header, and gathering rows into columns of text."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from tagscout.core.errors import MOST_NAMES_LISTED, UserError
from tagscout.core.text import fold

HEADER_WITHIN = 100  # rows
BATCH = 20_000  # rows held as Python objects at once
# How a formula starts. Apostrophes before it count, so that a text's own apostrophe is told from an added one.
FORMULA = r"'*[=+\-@\t\r]"


def _key(name: str) -> str:
    return "".join(filter(str.isalnum, fold(name[:200])))


class Wanted:
    """The columns to look for in one file."""

    def __init__(
        self, path: Path, columns: Mapping[str, Iterable[str]], required: Sequence[str | tuple[str, ...]]
    ) -> None:
        self.path = path
        self.keys = {name: [_key(spelling) for spelling in (name, *others)] for name, others in columns.items()}
        self.required = [(need,) if isinstance(need, str) else need for need in required] or [tuple(columns)]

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
        for need in self.required:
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
        return {name: places[0] for name, places in found.items()}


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
