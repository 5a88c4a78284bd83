"""Commands that keep safe what cannot be recomputed."""

from pathlib import Path
from typing import Annotated

import typer

from tagscout.cli.common import Workspace, say

commands = typer.Typer()
Folder = Annotated[Path, typer.Argument(metavar="FOLDER", help="The backup's folder.")]


@commands.command(epilog="Example: tagscout backup backups/2025-06-01")
def backup(folder: Folder, workspace: Workspace = None) -> None:
    """Save hunts, examples, answers and verdicts as plain files, in a new folder."""
    from tagscout.store.backup import back_up
    from tagscout.store.store import Store

    say(f"Saved to {folder}. {_rows(back_up(Store(workspace), folder))}")


@commands.command(epilog="Example: tagscout restore backups/2025-06-01 --workspace fresh")
def restore(folder: Folder, workspace: Workspace = None) -> None:
    """Put a backup into a fresh workspace, before or after its first run."""
    from tagscout.store import backup
    from tagscout.store.store import Store

    say(f"Restored. {_rows(backup.restore(Store(workspace), folder))} To rank with them: tagscout run SOURCE")


def _rows(counts: dict[str, int]) -> str:
    return f"Rows: {', '.join(f'{table} {count:,}' for table, count in counts.items())}."
