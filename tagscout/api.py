"""The two flows as plain functions. Mistakes are refused here, before Prefect takes seconds to start."""

import os
from collections.abc import Sequence
from pathlib import Path

from tagscout.conf.compose import compose
from tagscout.core.errors import UserError
from tagscout.library.library import Library
from tagscout.store.store import Store

Place = str | os.PathLike[str]


def run(
    source: Place,
    workspace: Place | None = None,
    vectors: Place | None = None,
    overrides: Sequence[str] = (),
    replace_source: bool = False,
) -> Library:
    """Take a folder of photos or a table through every stage, and open the results.

    `vectors` is a .npy file of ready features, a row for each row of the table. `overrides` are such as
    `"ranker=typed"`. A workspace belongs to one source, unless `replace_source` is set.
    """
    store, source, vectors = Store(workspace), existing(source, "source"), vectors and existing(vectors, "vectors file")
    compose(overrides).check()
    from tagscout.flows.run import run_flow

    run_flow(source, str(store.root), vectors, list(overrides), replace_source)
    return Library(store.root)


def existing(path: Place, what: str) -> str:
    """An absolute path, which means the same to a flow wherever that runs."""
    found = Path(path).expanduser().resolve()
    if not str(path) or not found.exists():
        raise UserError(f"There is no {what} at {str(path)!r}. Check the path, and that its drive is mounted.")
    return str(found)
