"""The `run` flow: from a source to published results."""

from pathlib import Path
from typing import Any

from prefect import flow

from tagscout.conf.compose import compose
from tagscout.core.errors import UserError
from tagscout.core.verdicts import Decisions
from tagscout.flows import pipeline
from tagscout.store.store import Store
from tagscout.tasks.publish import publish
from tagscout.tasks.run import Run


@flow(name="run", persist_result=False)
def run_flow(
    source: str,
    workspace: str,
    vectors: str | None = None,
    overrides: list[str] | None = None,
    replace_source: bool = False,
) -> dict[str, Any]:
    """Read a collection, rank its tags, prepare its hunts, and publish the results."""
    config = compose(overrides or [])
    config.check()
    with Run(Store(workspace), Path(source), config.plugin("runner")) as run:
        if run.last and run.last.source != source and not replace_source:
            raise UserError(
                f"This workspace belongs to {run.last.source}. "
                "Name another --workspace, or add --replace-source if the photos have moved."
            )
        inputs = pipeline.read(run, config, Path(vectors) if vectors else None)
        return publish(run, config, pipeline.analyse(run, config, inputs, Decisions()))
