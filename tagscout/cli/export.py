"""The command that hands results back to other tools."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tagscout.cli.common import Format, Workspace, open_library, say, show
from tagscout.core.errors import UserError

if TYPE_CHECKING:
    from tagscout.core.photos import Skipped
    from tagscout.plugins.exporter.in_place import Plan

MOST_NOTES = 20

commands = typer.Typer()


@commands.command(epilog="Examples: tagscout export xmp --in-place; tagscout export copies --hunt rex --out rex")
def export(
    form: Annotated[
        str, typer.Argument(metavar="FORMAT", help="xmp, csv, parquet, jsonl, adobe_stock, copies or links.")
    ],
    ids: Annotated[list[str] | None, typer.Argument(metavar="PHOTO", help="Ids; all photos if none.")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="PATH", help="The new file or folder.", show_default="./tagscout-export")
    ] = None,
    hunt: Annotated[str | None, typer.Option(metavar="NAME", help="Export this hunt's results, best first.")] = None,
    top: Annotated[int | None, typer.Option(metavar="N", help="Keep only each photo's best N tags.")] = None,
    drop_below: Annotated[
        float | None, typer.Option(metavar="SCORE", help="Drop tags that score lower, if pictures can judge them.")
    ] = None,
    add_above: Annotated[float | None, typer.Option(metavar="SCORE", help="Add suggestions from this score.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")] = False,
    in_place: Annotated[
        bool, typer.Option("--in-place", help="With xmp: update the sidecars beside the photos, after showing how.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="With --in-place: make the changes without asking.")] = False,
    workspace: Workspace = None,
) -> None:
    """Write the ranked tags, or a hunt's results, for other tools.

    A tag is dropped or added only by a verdict, or by a cut-off given here. The photos are never changed.
    """
    from tagscout.core.text import counted

    if in_place and (form != "xmp" or out):
        raise UserError("--in-place updates the sidecars beside the photos. Use it with xmp, and without --out.")
    chosen = open_library(workspace).export(ids or (), hunt, top, drop_below, add_above)
    if in_place:
        return _update(chosen.plan(), yes)
    written = chosen.write(form, out, overwrite)
    _tell(written.notes)
    return say(f"Exported {counted(len(chosen.photos), 'photo')} to {written.path}")


def _update(plan: "Plan", yes: bool) -> None:
    from tagscout.core.text import counted

    show((change.summary() for change in plan.changes), Format.table)
    _tell(plan.skipped)
    sidecars = counted(len(plan.changes), "sidecar")
    if not plan.changes:
        say("No sidecar needs a change.")
    elif yes or (sys.stdin.isatty() and typer.confirm(f"Write {sidecars}?", err=True)):
        _tell(failed := plan.apply())
        if failed:
            raise UserError(f"{len(failed):,} of {sidecars} could not be written. Mend the causes, and export again.")
        say(f"Wrote {sidecars}. Each that was there before has a backup beside it, ending in .xmp-backup.")
    else:
        say(f"Nothing was written. To write {sidecars} as shown, add --yes.")


def _tell(notes: list["Skipped"]) -> None:
    for note in notes[:MOST_NOTES]:
        say(f"{note['item']}: {note['reason']}")
    if len(notes) > MOST_NOTES:
        say(f"... and {len(notes) - MOST_NOTES:,} more.")
