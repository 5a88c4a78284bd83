"""Options and output that the commands share."""

import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    import pyarrow as pa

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


def open_library(workspace: Path | None) -> "Library":
    from tagscout.library.library import Library

    return Library(workspace)


def plain(text: str) -> str:
    """Text that cannot steer a terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)


def say(message: str) -> None:
    """Tell the person something. It goes to stderr, so stdout holds only data."""
    print(plain(message), file=sys.stderr)


def show(rows: "pa.Table | Iterable[Mapping[str, Any]]", form: Format, columns: Sequence[str] | None = None) -> None:
    """Print rows, or an Arrow table, to stdout. `columns` picks and orders them, and gives an empty CSV its header."""
    import pyarrow as pa

    from tagscout.cli.rows import lines, table_of

    table = rows.select(columns or rows.column_names) if isinstance(rows, pa.Table) else table_of(rows, columns)
    sys.stdout.writelines(lines(table, form))
