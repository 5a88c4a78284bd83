"""Starts a workspace's runs when they are due: one at a time, each in a process of its own."""

import logging
import os
import subprocess
import sys
from datetime import UTC, datetime
from threading import Event

import httpx
from prefect import get_client, states
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas import FlowRun, SetStateStatus, StateType, filters
from prefect.client.schemas.sorting import FlowRunSort
from prefect.exceptions import ObjectNotFound
from prefect.settings import get_current_settings
from prefect.types import DateTime

from tagscout.core.errors import UserError
from tagscout.flows import schedules
from tagscout.flows.server import Server, end
from tagscout.store import runs
from tagscout.store.store import Store

POLL = 2  # seconds
log = logging.getLogger(__name__)


def run_schedules(store: Store, stop: Event, own: Server | None) -> None:
    """Until `stop` is set, or our `own` server dies. Somebody else's is waited for."""
    seen, offered, away = b"", None, False
    with get_client(sync_client=True) as client:
        for orphan in _runs(client, store, StateType.PENDING, StateType.RUNNING, StateType.CANCELLING):
            client.set_flow_run_state(orphan.id, states.Crashed(message="`tagscout serve` was killed."), force=True)
        while not stop.is_set():
            try:
                if (stamp := store.stamp()) != seen and (last := runs.last(store)) and last.number != offered:
                    schedules.offer(store, last)
                    offered = last.number
                seen = stamp
                if due := _next_due(client, store):
                    _execute(client, due, stop)
                away = False
            except ObjectNotFound:  # a schedule was removed meanwhile, and its runs with it
                continue
            except (httpx.HTTPError, UserError) as error:
                if own:
                    own.check()
                if not away:
                    log.warning("Schedules wait until Prefect's server and the workspace answer again: %s", error)
                away = True
            stop.wait(POLL)


def _runs(client: SyncPrefectClient, store: Store, *types: StateType) -> list[FlowRun]:
    """The runs in these states whose time has come, oldest first. Those in a work pool belong to its workers."""
    ours = [deployment.id for deployment in schedules.deployments(store) if not deployment.work_pool_name]
    wanted = filters.FlowRunFilter(
        deployment_id=filters.FlowRunFilterDeploymentId(any_=ours),
        state=filters.FlowRunFilterState(type=filters.FlowRunFilterStateType(any_=list(types))),
        expected_start_time=filters.FlowRunFilterExpectedStartTime(before_=DateTime.now(UTC)),
    )
    return client.read_flow_runs(flow_run_filter=wanted, sort=FlowRunSort.EXPECTED_START_TIME_ASC) if ours else []


def _next_due(client: SyncPrefectClient, store: Store) -> FlowRun | None:
    """Of a schedule's missed runs only the last is made. A run that somebody asked for is never dropped."""
    due = _runs(client, store, StateType.SCHEDULED)
    last = {run.deployment_id: run for run in due if run.auto_scheduled}
    missed = [run for run in due if run.auto_scheduled and run is not last[run.deployment_id]]
    for run in missed:
        client.set_flow_run_state(run.id, states.Cancelled(name="Skipped", message="A later run is due."), force=True)
    return next((run for run in due if run not in missed), None)


def _execute(client: SyncPrefectClient, run: FlowRun, stop: Event) -> None:
    if client.set_flow_run_state(run.id, states.Pending()).status != SetStateStatus.ACCEPT:
        return
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "prefect.engine", str(run.id)],
        env=os.environ | get_current_settings().to_environment_variables(exclude_unset=True),
        stdin=subprocess.DEVNULL,
        start_new_session=True,  # it is stopped from here, once
    )
    cancelled = False
    try:
        while process.poll() is None and not cancelled and not stop.wait(POLL / 2):
            cancelled = client.read_flow_run(run.id).state_type in (StateType.CANCELLING, StateType.CANCELLED)
    finally:
        process.terminate()
        end(process)
    run = client.read_flow_run(run.id)
    assert run.state
    state = run.state
    if (cancelled or stop.is_set()) and not state.is_completed():
        state = states.Cancelled(message=None if cancelled else "`tagscout serve` was stopped.")
    elif not state.is_final():
        state = states.Crashed(message=f"Its process ended with status {process.returncode}.")
    if state is not run.state:
        client.set_flow_run_state(run.id, state, force=True)
    reason = (state.message or "").rpartition("UserError: ")[2]
    log.info("%s", f"{datetime.now():%F %T}  {run.name}: {state.name}. {reason}".strip())
