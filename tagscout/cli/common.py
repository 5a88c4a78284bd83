"""Options and output that the commands share."""

import csv
import json
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from tagscout.library.library import Library


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


Workspace = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR", envvar="TAGSCOUT_WORKSPACE", help="Where results are kept.", show_default="./.tagscout"
    ),
]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="FILE's encoding, if not UTF-8, UTF-16 or Windows-1252.")
]
FormatOption = Annotated[Format, typer.Option("--format", help="How to print the rows.")]
Overrides = Annotated[
    list[str] | None,
    typer.Argument(metavar="OVERRIDE", help="Config changes, such as ranker=typed.", show_default=False),
]

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def open_library(workspace: Path | None) -> "Library":
    from tagscout.library.library import Library

    return Library(workspace)


def plain(text: str) -> str:
    """Text that cannot steer a terminal."""
    return _CONTROL.sub("?", text)


def say(message: str) -> None:
    """Tell the person something. It goes to stderr, so stdout holds only data."""
    print(plain(message), file=sys.stderr)


def show(rows: Iterable[Mapping[str, Any]], form: Format, columns: Sequence[str] | None = None) -> None:
    """Print rows to stdout. `columns` picks and orders them, and gives an empty CSV its header."""
    if not columns:  # otherwise they pass one by one, since there may be millions
        rows = list(rows)
    names = list(columns or dict.fromkeys(name for row in rows for name in row))
    if form is Format.json:
        encode = json.JSONEncoder(ensure_ascii=False, default=_text).encode
        sys.stdout.write("[")
        sys.stdout.writelines(", " * (at > 0) + encode({n: row.get(n) for n in names}) for at, row in enumerate(rows))
        print("]")
    elif form is Format.csv:
        from tagscout.plugins.exporter.cells import protect

        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(names)
        for row in rows:
            cells = map(row.get, names)
            writer.writerow(cell if isinstance(cell, int | float) else protect(_text(cell)) for cell in cells)
    elif rows := list(rows):
        _print_table(rows, [name for name in names if any(_text(row.get(name)) for row in rows)])


def _text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ";".join(map(str, value))
    return value.isoformat() if isinstance(value, datetime) else "" if value is None else str(value)


def _print_table(rows: list[Mapping[str, Any]], names: list[str]) -> None:
    """Aligned columns that are never cut or wrapped, so that an id can be copied."""
    from rich.cells import cell_len

    def cell(value: Any) -> str:
        return _CONTROL.sub("?", " ".join((f"{value:.3f}" if isinstance(value, float) else _text(value)).split()))

    lines = [names, *([cell(row.get(name)) for name in names] for row in rows)]
    widths = [min(60, max(map(cell_len, column))) for column in zip(*lines, strict=True)]
    for number, line in enumerate(lines):
        text = "  ".join(
            part + " " * (width - cell_len(part)) for part, width in zip(line, widths, strict=True)
        ).rstrip()
        print(typer.style(text, bold=True) if number == 0 and sys.stdout.isatty() else text)
