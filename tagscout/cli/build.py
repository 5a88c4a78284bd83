"""Commands that build a workspace and show what went in."""

from pathlib import Path
from typing import Annotated

import typer

from tagscout.cli.common import Format, FormatOption, Overrides, Workspace, open_library, say, show

commands = typer.Typer()

Source = Annotated[Path, typer.Argument(metavar="SOURCE", help="A folder of photos, or a table.")]
Vectors = Annotated[Path | None, typer.Option(metavar="F.npy", help="Ready features, a row for each row of the table.")]
Truth = Annotated[Path | None, typer.Option(metavar="F.csv", help="Labels to score against: rows of id,entity.")]
Hunts = Annotated[Path | None, typer.Option(metavar="F.csv", help="Hunts to run: entity,example,budget,results.")]


@commands.command(epilog="Example: tagscout run ~/Pictures features=dinov2")
def run(
    source: Source,
    overrides: Overrides = None,
    vectors: Vectors = None,
    replace_source: Annotated[
        bool, typer.Option("--replace-source", help="Let the workspace take another source, or one that has moved.")
    ] = False,
    accept_loss: Annotated[
        bool, typer.Option("--accept-loss", help="Go on although the source has lost most of its photos.")
    ] = False,
    workspace: Workspace = None,
) -> None:
    """Read a collection, rank its tags and prepare its hunts.

    Only what changed since the last run is computed. The photos are never changed.
    """
    from tagscout import api

    report = api.run_and_report(source, workspace, vectors, overrides or [], replace_source, accept_loss)
    from tagscout.library.summary import summary

    say("\n".join(summary(report)))


@commands.command(epilog="Example: tagscout evaluate photos.csv --truth truth.csv ranker=twtv,tagvote")
def evaluate(
    source: Source,
    overrides: Overrides = None,
    vectors: Vectors = None,
    truth: Truth = None,
    hunts: Hunts = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where the table and plots go.", show_default="in the workspace")
    ] = None,
    form: FormatOption = Format.table,
    workspace: Workspace = None,
) -> None:
    """Score ranked tags and simulated hunts, or compare methods.

    An override with several values, a=x,y, compares them. Nothing is published.
    """
    from tagscout import api

    outcome = api.evaluate(source, workspace, vectors, overrides or [], truth, hunts, out)
    show(outcome["rows"], form)
    say(f"The table and its plots are in {outcome['folder']}")


@commands.command(epilog="Example: tagscout photos --format csv")
def photos(
    ids: Annotated[list[str] | None, typer.Argument(metavar="PHOTO", help="Ids; all photos if none.")] = None,
    skipped: Annotated[bool, typer.Option("--skipped", help="List what could not be read instead, and why.")] = False,
    form: FormatOption = Format.table,
    workspace: Workspace = None,
) -> None:
    """List what was read about each photo."""
    library = open_library(workspace)
    if skipped:
        show(library.last_run.report["skipped"], form, ["item", "reason"])
    else:
        table = library.photo_table(ids or ())
        repeats = form is Format.table and table["file"].equals(table["id"])
        show(table.drop_columns("file") if repeats else table, form)


@commands.command(epilog="Choose one with an override: tagscout run SOURCE ranker=tagvote")
def plugins(overrides: Overrides = None, form: FormatOption = Format.table, workspace: Workspace = None) -> None:
    """List the plugins of every kind, with their parameters.

    Outside ones come from TAGSCOUT_PLUGINS, a hydra.searchpath override, and the folders of the last run.
    """
    from tagscout.conf.compose import catalogue, compose
    from tagscout.store import runs
    from tagscout.store.store import Store

    last = runs.last(Store(workspace))
    remembered = [folder for folder in (last.config["folders"] if last else []) if Path(folder).is_dir()]
    show(catalogue(compose(overrides or []).folders + remembered), form)
