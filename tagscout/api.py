"""The two flows as plain functions. Mistakes are refused here, before Prefect takes seconds to start."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tagscout.conf.compose import compose, variants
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
    store, source = Store(workspace), existing(source, "source")
    files = {"vectors": vectors, "truth": truth, "hunts": hunts}
    given = {name: existing(path, f"{name} file") for name, path in files.items() if path}
    if out:
        given["out"] = str(Path(out).resolve())
    variants(overrides)
    from tagscout.flows.evaluate import evaluate_flow

    return evaluate_flow(source, str(store.root), overrides=list(overrides), **given)


def existing(path: Place, what: str) -> str:
    """An absolute path, which means the same to a flow wherever that runs."""
    found = Path(path).expanduser().resolve()
    if not str(path) or not found.exists():
        raise UserError(f"There is no {what} at {str(path)!r}. Check the path, and that its drive is mounted.")
    return str(found)
