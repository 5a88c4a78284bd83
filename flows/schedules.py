"""Schedules. Each is a Prefect deployment, so the UI can pause it, change it, or start it with other overrides."""

import asyncio
import hashlib
import re
from datetime import datetime
from pathlib import Path
from typing import Any
from zoneinfo import available_timezones

from prefect import Flow, get_client
from prefect.client.schemas.filters import DeploymentFilter, DeploymentFilterTags
from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
from prefect.client.schemas.responses import DeploymentResponse
from prefect.deployments.runner import RunnerDeployment
from prefect.exceptions import ObjectNotFound
from prefect.server.schemas.schedules import CronSchedule
from prefect.types.entrypoint import EntrypointType

from tagscout.core.errors import UserError, unknown
from tagscout.flows.evaluate import evaluate_flow
from tagscout.flows.run import run_flow
from tagscout.store import runs
from tagscout.store.store import Store

FLOWS: dict[str, Flow] = {"run": run_flow, "evaluate": evaluate_flow}
BY_HAND = "by hand"  # the deployments without a schedule, which the UI needs to start a run


def next_time(cron: str, timezone: str) -> datetime:
    """When a schedule fires next. One that never would is refused."""
    if timezone not in available_timezones():
        raise unknown("time zone", timezone, available_timezones())
    try:
        [moment] = asyncio.run(CronSchedule(cron=cron, timezone=timezone).get_dates(n=1))
    except ValueError:
        raise UserError(
            f"{cron!r} is not a cron expression that ever fires. Give --cron the minute, hour, day, month and weekday, "
            "in quotes: '30 2 * * *' is 2:30 every night."
        ) from None
    return moment


def name_for(flow: str, parameters: dict[str, Any]) -> str:
    """The same job gets the same name, so saving it again changes its times instead of doubling it."""
    words = re.findall(r"\w+", Path(parameters["source"]).stem[:40])
    return "-".join([flow, *words, _digest(parameters)[:4]])


def save(
    store: Store, name: str, flow: str, parameters: dict[str, Any], cron: str, timezone: str, pool: str | None
) -> bool:
    """Save a schedule. Returns whether it replaced one of that name."""
    with get_client(sync_client=True) as client:
        try:
            if pool:
                client.read_work_pool(pool)
        except ObjectNotFound:
            raise UserError(f"There is no work pool {pool!r}. Make it: prefect work-pool create -t process") from None
        older = [deployment for deployment in deployments(store) if name_of(deployment) == name]
        # A pool's worker starts all the runs that it missed at once; this lets one of them through.
        one = ConcurrencyLimitConfig(limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW) if pool else None
        saved = _deploy(
            store,
            name,
            flow,
            parameters,
            schedules=[{"schedule": {"cron": cron, "timezone": timezone}}],
            work_pool_name=pool,
            concurrency_limit=one,
        )
        for deployment in older:
            if deployment.id != saved:
                client.delete_deployment(deployment.id)
    return bool(older)


def offer(store: Store, last: runs.Publication) -> None:
    """Let the UI start either flow on the published run's source."""
    like_last = {"source": last.source, "vectors": last.report.get("vectors"), "overrides": last.config["overrides"]}
    for flow in FLOWS:
        _deploy(store, BY_HAND, flow, like_last | {"workspace": str(store.root)})


def listing(store: Store) -> list[dict[str, Any]]:
    """A row for each schedule."""
    rows = []
    for deployment in deployments(store):
        for entry in deployment.schedules:
            cron, zone = getattr(entry.schedule, "cron", None), getattr(entry.schedule, "timezone", None) or "UTC"
            active = entry.active and not deployment.paused
            rows.append(
                {
                    "name": name_of(deployment),
                    "flow": str(deployment.entrypoint).rpartition(".")[2].removesuffix("_flow"),
                    "cron": cron,
                    "timezone": zone,
                    "next": next_time(cron, zone) if cron and active else None,
                    "paused": not active,
                    "source": deployment.parameters.get("source"),
                    "overrides": deployment.parameters.get("overrides") or [],
                    "work_pool": deployment.work_pool_name,
                }
            )
    return rows


def remove(store: Store, name: str) -> None:
    named = {name_of(deployment): deployment for deployment in deployments(store) if deployment.schedules}
    if name not in named:
        raise unknown("schedule", name, named)
    with get_client(sync_client=True) as client:
        client.delete_deployment(named[name].id)


def deployments(store: Store) -> list[DeploymentResponse]:
    """This workspace's deployments, on a server that others may share."""
    with get_client(sync_client=True) as client:
        return client.read_deployments(
            deployment_filter=DeploymentFilter(tags=DeploymentFilterTags(all_=[_tag(store)]))
        )


def name_of(deployment: DeploymentResponse) -> str:
    return deployment.name.rpartition(" @")[0] or deployment.name


def _deploy(store: Store, name: str, flow: str, parameters: dict[str, Any], **terms: Any) -> Any:
    return RunnerDeployment.from_flow(
        FLOWS[flow],
        name=f"{name} @{_digest(store.root)}",
        parameters=parameters,
        tags=[_tag(store)],
        entrypoint_type=EntrypointType.MODULE_PATH,
        **terms,
    ).apply()


def _tag(store: Store) -> str:
    return f"workspace-{_digest(store.root)}"


def _digest(value: object) -> str:
    return hashlib.sha256(str(value).encode(errors="replace")).hexdigest()[:8]
