"""The command line. Commands import what they need when they run, so that `--help` is instant."""

import io
import logging
import sys
from typing import Annotated

import typer

from tagscout.cli import backup, build, demo, export, hunts, schedule, serve, tags
from tagscout.cli.common import say
from tagscout.cli.help import Command
from tagscout.core.errors import UserError

app = typer.Typer(
    help="Rank a photo collection's noisy tags, and find one particular thing with a few yes/no questions.",
    epilog="New here? Try: tagscout demo",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for area in (demo, build, tags, hunts, export, schedule, serve, backup):
    for command in area.commands.registered_commands:
        command.cls = Command
    app.add_typer(area.commands)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"tagscout {version('tagscout')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")] = False,
) -> None:
    pass


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # data is the same in every locale
    notices = logging.getLogger("tagscout")
    notices.addHandler(logging.StreamHandler())
    notices.setLevel(logging.INFO)
    notices.propagate = False
    try:
        app()
    except UserError as error:
        say(f"Error: {error}")
        sys.exit(2)
