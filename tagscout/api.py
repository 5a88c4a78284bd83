"""The two flows as plain functions. Mistakes are refused here, before Prefect takes seconds to start."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tagscout.conf.compose import compose, variants
from tagscout.conf.outside import pinned
from tagscout.core.errors import UserError
from tagscout.flows import server
from tagscout.store.store import Store

if TYPE_CHECKING:
    from tagscout.library.library import Library

Place = str | os.PathLike[str]


def run(
    source: Place,
    workspace: Place | None = None,
    vectors: Place | None = None,
    overrides: Sequence[str] = (),
    replace_source: bool = False,
    accept_loss: bool = False,
) -> "Library":
    """Take a folder of photos or a table through every stage, and open the results.

    `vectors` is a .npy file of ready features, a row for each row of the table. `overrides` are such as
    `"ranker=typed"`. A workspace belongs to one source, unless `replace_source` is set. A source that has lost
    most of its photos is refused, unless `accept_loss` is set.
    """
    run_and_report(source, workspace, vectors, overrides, replace_source, accept_loss)
    from tagscout.library.library import Library

    return Library(workspace)


def run_and_report(
    source: Place,
    workspace: Place | None,
    vectors: Place | None,
    overrides: Sequence[str],
    replace_source: bool,
    accept_loss: bool,
) -> dict[str, Any]:
    """This run's own report: by the time it is read, the workspace's last may be that of a run which was waiting."""
    store = Store(workspace)
    parameters = checked("run", source, store, overrides, replace_source, vectors=vectors)
    from tagscout.flows.run import run_flow

    with server.connected(store):
        return run_flow(**parameters, replace_source=replace_source, accept_loss=accept_loss)


def evaluate(
    source: Place,
    workspace: Place | None = None,
    vectors: Place | None = None,
    overrides: Sequence[str] = (),
    truth: Place | None = None,
    hunts: Place | None = None,
    out: Place | None = None,
) -> dict[str, Any]:
    """Score one config, or compare several (`"ranker=twtv,typed"`), and publish nothing.

    Returns the figures under "rows", and under "folder" where they and their plots were saved.
    """
    store = Store(workspace)
    parameters = checked("evaluate", source, store, overrides, vectors=vectors, truth=truth, hunts=hunts)
    from tagscout.flows.evaluate import evaluate_flow

    with server.connected(store):
        return evaluate_flow(**parameters, out=str(Path(out).resolve()) if out else None)


def checked(
    flow: str, source: Place, store: Store, overrides: Sequence[str], any_source: bool = False, **files: Place | None
) -> dict[str, Any]:
    """A flow's parameters, which mean the same wherever and whenever it runs."""
    given = {name: existing(path, f"{name} file") for name, path in files.items() if path}
    given["source"] = existing(source, "source")
    if given["source"] == str(store.root):  # its thumbnails and examples would be read as more photos
        raise UserError(f"{store.root} is the source, so it cannot be the workspace too. Name another --workspace.")
    if "hunts" in given and "truth" not in given:
        raise UserError("--hunts needs --truth, which says what each hunt should find.")
    server.warm_up(store)
    store.check()
    if flow == "run":
        from tagscout.store import runs

        compose(overrides).check()
        if not any_source:
            runs.check_source(runs.last(store), given["source"])
    else:
        variants(overrides)
    return given | {"workspace": str(store.root), "overrides": pinned(overrides)}


def existing(path: Place, what: str) -> str:
    """An absolute path, which means the same to a flow wherever that runs."""
    found = Path(path).expanduser().resolve()
    if not str(path) or not found.exists():
        raise UserError(f"There is no {what} at {str(path)!r}. Check the path, and that its drive is mounted.")
    return str(found)
