"""The command that saves, lists and removes schedules."""

import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from tagscout.cli.build import Hunts, Truth, Vectors
from tagscout.cli.common import Format, FormatOption, Overrides, Workspace, say, show
from tagscout.core.errors import UserError

commands = typer.Typer()
COLUMNS = ["name", "flow", "cron", "timezone", "next", "paused", "source", "overrides", "work_pool"]


class Flow(StrEnum):
    run = "run"
    evaluate = "evaluate"


def _option(metavar: str, help: str, default: str | bool = False) -> Any:
    return typer.Option(metavar=metavar, help=help, show_default=default)


@commands.command(epilog="Example: tagscout schedule ~/Pictures --cron '30 2 * * *'")
def schedule(
    source: Annotated[Path | None, typer.Argument(metavar="SOURCE", help="A folder of photos, or a table.")] = None,
    overrides: Overrides = None,
    cron: Annotated[str | None, _option("EXPR", "When: minute, hour, day, month and weekday.")] = None,
    timezone: Annotated[str | None, _option("ZONE", "Such as Europe/Rome.", "this machine's")] = None,
    flow: Annotated[Flow, typer.Option(help="What to do each time.")] = Flow.run,
    name: Annotated[str | None, _option("TEXT", "Saving under a name again replaces that schedule.")] = None,
    work_pool: Annotated[str | None, _option("POOL", "Leave the runs to this Prefect work pool's workers.")] = None,
    vectors: Vectors = None,
    truth: Truth = None,
    hunts: Hunts = None,
    listed: Annotated[bool, typer.Option("--list", help="List the schedules, as it does without a SOURCE.")] = False,
    remove: Annotated[str | None, _option("NAME", "Remove this schedule.")] = None,
    form: FormatOption = Format.table,
    workspace: Workspace = None,
) -> None:
    """Save, list or remove schedules. They run while `tagscout serve` does."""
    saving = bool(source or cron)
    if saving + listed + (remove is not None) > 1 or (saving and not (source and cron is not None)):
        raise UserError("Give a SOURCE with --cron EXPR to save a schedule, or else --list, or --remove NAME.")
    if flow is Flow.run and (truth or hunts):
        raise UserError("--truth and --hunts are for scoring. Add --flow evaluate, or leave them out.")
    if name is not None and not re.fullmatch(r"\w[\w.-]{0,59}", name):
        raise UserError(f"{name!r} cannot name a schedule. Use up to 60 letters, digits, dots and dashes.")
    from tagscout import api
    from tagscout.flows import server
    from tagscout.store.store import Store

    (store := Store(workspace)).check()
    if source:
        parameters = api.checked(flow, source, store, overrides or [], vectors=vectors, truth=truth, hunts=hunts)
    from tagscout.flows import schedules

    if source and cron is not None:
        from tzlocal import get_localzone_name

        zone = timezone or get_localzone_name() or "UTC"
        first = schedules.next_time(cron, zone)
        name = name or schedules.name_for(flow, parameters)
        with server.connected(store):
            replaced = schedules.save(store, name, flow, parameters, cron, zone, work_pool)
        waiting = "" if work_pool or server.served_at(store) else " It runs while this does: tagscout serve"
        say(f"{'Replaced' if replaced else 'Saved'} {name}, due next at {first:%F %H:%M} in {zone}.{waiting}")
        return
    with server.connected(store):
        if remove is not None:
            schedules.remove(store, remove)
            say(f"Removed {remove}.")
        else:
            show(rows := schedules.listing(store), form, COLUMNS)
            if not rows:
                say("There are no schedules. Save one: tagscout schedule SOURCE --cron '30 2 * * *'")
