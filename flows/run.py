"""The `run` flow: from a source to published results."""

from pathlib import Path
from typing import Any

from prefect import flow, get_run_logger

from tagscout.conf.compose import compose
from tagscout.core.errors import UserError
from tagscout.flows import artifacts, pipeline
from tagscout.library.summary import summary
from tagscout.store import outputs, runs
from tagscout.store.store import Store
from tagscout.tasks.changes import census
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
        before = run.last.report if run.last and run.last.source == source else {}
        ingested = pipeline.read(run, config, may_be_empty=bool(before))
        keys, photos = {"ingest": ingested}, outputs.load(run.store, ingested)["photos"]
        if not accept_loss:
            _refuse_loss(source, before, census(photos))
        if len(photos):
            features = pipeline.embed(run, config, ingested, vectors)
            keys = pipeline.analyse(run, config, ingested, features, pipeline.decided(run, ingested))
            keys = pipeline.train(run, config, keys)
        report = publish(run, config, keys, vectors)
        prune(run, config["prune"]["keep"], wait_for=[report])
    _show(report)
    return report


def _refuse_loss(source: str, before: dict[str, Any], counts: dict[str, int]) -> None:
    """A drive that is not mounted looks like photos that were deleted, or like a table whose pictures were."""
    for what, count in counts.items():
        if 2 * count < before.get(what, 0):
            raise UserError(
                f"{source} has {count:,} {what}, where it had {before[what]:,}, so nothing was published. "
                "Check that its drive is mounted, or run with --accept-loss if they are really gone."
            )


def _show(report: dict[str, Any]) -> None:
    lines = summary(report)
    get_run_logger().info("%s", "\n".join(lines))
    said = [artifacts.text(line) for line in lines if not line.startswith(" ")]
    artifacts.leave("read", "What was read and skipped", *said, "### Skipped", artifacts.table(report["skipped"]))
    artifacts.leave("changes", "What changed since the last run", artifacts.table([report["changes"]]))
    artifacts.leave("moved-tags", "The tags whose rank moved most", artifacts.table(report["moved_tags"]))
