"""The `run` flow: from a source to published results."""

from pathlib import Path
from typing import Any

from prefect import flow, get_run_logger

from tagscout.conf.compose import compose
from tagscout.core.errors import UserError
from tagscout.flows import artifacts, pipeline
from tagscout.library.summary import summary
from tagscout.store import outputs, runs
from tagscout.store.outputs import Key
from tagscout.store.store import Store
from tagscout.tasks.publish import prune, publish
from tagscout.tasks.run import Run


@flow(name="run", flow_run_name=artifacts.run_name, persist_result=False)
def run_flow(
    source: str,
    workspace: str,
    vectors: str | None = None,
    overrides: list[str] | None = None,
    replace_source: bool = False,
    accept_loss: bool = False,
) -> dict[str, Any]:
    """Read a collection, rank its tags, prepare its hunts, and publish the results."""
    config = compose(overrides or [])
    config.check()
    with Run(Store(workspace), Path(source), config.plugin("runner")) as run:
        if not replace_source:
            runs.check_source(run.last, source)
        ingested = pipeline.read_source(run, config)
        if not accept_loss:
            _refuse_loss(run, ingested)
        inputs = {
            "ingest": ingested,
            "features": pipeline.embed(run, config, ingested, Path(vectors) if vectors else None),
        }
        keys = pipeline.analyse(run, config, inputs, pipeline.decided(run, inputs["ingest"]))
        report = publish(run, config, keys, vectors)
        prune(run, config["prune"]["keep"], wait_for=[report])
    _show(report)
    return report


def _refuse_loss(run: Run, ingested: Key) -> None:
    """A drive that is not mounted looks like photos that were deleted, or like a table whose pictures were."""
    if run.last is None or run.last.source != str(run.source):
        return
    pixels = outputs.load(run.store, ingested)["photos"]["pixels"]
    counts = {"photos": len(pixels), "pictures": len(pixels) - pixels.null_count}
    for what, count in counts.items():
        if 2 * count < (before := run.last.report.get(what, 0)):
            raise UserError(
                f"{run.source} has {count:,} {what}, where it had {before:,}, so nothing was published. "
                "Check that its drive is mounted, or run with --accept-loss if they are really gone."
            )


def _show(report: dict[str, Any]) -> None:
    lines = summary(report)
    get_run_logger().info("%s", "\n".join(lines))
    said = [artifacts.text(line) for line in lines if not line.startswith(" ")]
    artifacts.leave("read", "What was read and skipped", *said, "### Skipped", artifacts.table(report["skipped"]))
    artifacts.leave("changes", "What changed since the last run", artifacts.table([report["changes"]]))
    artifacts.leave("moved-tags", "The tags whose rank moved most", artifacts.table(report["moved_tags"]))
