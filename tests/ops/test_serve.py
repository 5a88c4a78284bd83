"""A real `tagscout serve`, with a Prefect home of its own. The tests share it, and run in order."""

import json
import re
import signal
import socket
from pathlib import Path
from subprocess import PIPE
from uuid import uuid4

import httpx
import psutil
import pytest
from drawn import draw
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

import tagscout

EXAMPLES = Path(__file__).parents[2] / "examples" / "plugins"


class Served:
    def __init__(self, shell):
        self.shell, self.photos = shell, draw(shell.folder / "photos", range(24))
        self.workspace = shell.folder / ".tagscout"

    def start(self):
        self.process = self.shell.start("-m", "tagscout", "serve", "--port", 0, stderr=PIPE)
        self.page, self.ui = (re.search(r"http\S+", self.process.stderr.readline())[0] for _ in range(2))

    def stop(self, how):
        """Its exit code, and the processes that outlive it."""
        children = psutil.Process(self.process.pid).children(recursive=True)
        self.process.send_signal(how)
        self.process.communicate(timeout=120)
        return self.process.returncode, psutil.wait_procs(children, 60 if how == signal.SIGKILL else 0)[1]

    def post(self, path, **body):
        return httpx.post(f"{self.ui}/api/{path}", json=body, timeout=60, trust_env=False).raise_for_status().json()

    def states(self):
        """Those of the runs that are left to `serve`."""
        return [run["state_name"] for run in self.post("flow_runs/filter") if run["deployment_id"]]


@pytest.fixture(scope="module")
def served(shell):
    for name in ("PREFECT_API_URL", "TAGSCOUT_WORKSPACE"):
        shell.env.pop(name, None)
    shell.env["PREFECT_HOME"] = str(shell.folder / "prefect")
    served = Served(shell)
    served.first = shell.tagscout("run", "photos", "features=classic")
    served.start()
    return served


def test_a_run_prints_its_summary_alone_and_shows_in_the_ui_later(served):
    code, out, err = served.first
    assert (code, out) == (0, "")
    assert [line.split()[0] for line in err.splitlines()] == ["Embedding", "Read", "Ranked", "Computed:"]
    assert httpx.get(served.page, trust_env=False, timeout=60).status_code == 200

    [run] = served.post("flow_runs/filter")
    assert (run["name"], run["parameters"]["overrides"]) == ("run photos features=classic", ["features=classic"])
    tasks = {task["name"]: task for task in served.post("task_runs/filter")}
    assert {task["state_name"] for task in tasks.values()} == {"Completed"}
    assert tasks["prior"]["id"] in [edge["id"] for edge in tasks["ranking"]["task_inputs"]["upstream"]]
    assert {"read", "changes", "moved-tags"} <= {artifact["key"] for artifact in served.post("artifacts/filter")}
    assert "Embedding 24 new pictures" in str(served.post("logs/filter"))


def test_foreign_origins_and_names_are_refused(served):
    def status(**headers):
        return httpx.post(f"{served.ui}/api/flows/count", headers=headers, trust_env=False, timeout=60).status_code

    assert (status(origin=served.ui), status(origin="http://a.invalid"), status(host="a.invalid")) == (200, 403, 403)
    with pytest.raises(InvalidStatus):
        connect(f"{served.ui.replace('http', 'ws')}/api/events/out", origin="http://a.invalid", proxy=None)


def test_a_mistake_within_a_flow_gives_one_message_and_shows_on_the_served_server(served):
    (served.shell.folder / "few.npy").write_text("no array")
    code, _, err = served.shell.tagscout("run", "photos", "--vectors", "few.npy")
    assert (code, err.count("\n"), err[:6]) == (2, 1, "Error:")
    assert served.post("flow_runs/count", flow_runs={"state": {"name": {"any_": ["Failed"]}}}) == 1


def test_a_run_can_be_started_from_the_ui_with_other_overrides(served, until):
    [by_hand] = until(lambda: served.post("deployments/filter", flows={"name": {"any_": ["run"]}}))
    overrides = ["features=classic", "ranker=typed"]
    served.post(
        f"deployments/{by_hand['id']}/create_flow_run", parameters={"overrides": overrides}, state={"type": "SCHEDULED"}
    )
    until(lambda: served.states() == ["Completed"])
    assert tagscout.Library(served.workspace).last_run.config["overrides"] == overrides
    until(lambda: served.post("task_runs/count", task_runs={"state": {"name": {"any_": ["Cached"]}}}) > 5)


def test_a_schedule_fires_after_a_restart_finds_a_new_photo_and_skips_what_it_missed(served, until):
    served.shell.env["TAGSCOUT_PLUGINS"] = str(EXAMPLES)
    overrides, each_second = ["features=classic", "kernel=shared_neighbours"], "* * * * * *"
    assert served.shell.tagscout("schedule", "photos", *overrides, "--cron", each_second)[0] == 0
    del served.shell.env["TAGSCOUT_PLUGINS"]
    until(lambda: "Scheduled" in served.states())
    assert served.stop(signal.SIGTERM) == (0, [])

    draw(served.photos, [24])
    served.start()
    library = tagscout.Library(served.workspace)
    until(lambda: len(library.photos()) == 25)
    assert library.last_run.config["choices"]["kernel"] == "shared_neighbours"
    until(lambda: "Skipped" in served.states())
    for deployment in served.post("deployments/filter"):  # else a run would start under the next test's kill
        served.post(f"deployments/{deployment['id']}/pause_deployment")


def test_ctrl_c_stops_everything_and_so_does_a_kill(served):
    assert served.stop(signal.SIGINT) == (0, [])
    served.start()
    assert served.stop(signal.SIGKILL)[1] == []


def test_the_guard_on_connections_would_notice_one(shell):
    pretend = "import sys; sys.audit('socket.connect', None, ('a.invalid', 80))"
    assert not shell.tried()
    assert shell.start("-c", pretend, stderr=PIPE).wait() == 1
    assert "a.invalid" in shell.tried()
    shell.attempts.unlink()


def test_schedules_are_saved_replaced_listed_and_removed(prefect_server, photos, cli, tmp_path):
    tmp_path /= uuid4().hex  # a running server may remember an earlier session's folder

    def schedule(*arguments, workspace="one"):
        return cli("schedule", *arguments, "--workspace", tmp_path / workspace)

    def listed(**where):
        rows = json.loads(schedule("--format", "json", **where)[1])
        return sorted((row["flow"], row["cron"], row["timezone"], row["overrides"]) for row in rows)

    assert "Saved" in schedule(photos, "--cron", "0 1 * * *")[2]
    assert "Replaced" in schedule(photos, "--cron", "0 2 * * *", "--timezone", "Europe/Rome")[2]
    schedule(photos, "ranker=twtv,typed", "--flow=evaluate", "--cron=0 3 * * 0", "--timezone=UTC", "--name=weekly")
    nightly, weekly = ("run", "0 2 * * *", "Europe/Rome", []), ("evaluate", "0 3 * * 0", "UTC", ["ranker=twtv,typed"])
    assert (listed(), listed(workspace="other")) == ([weekly, nightly], [])
    assert "weekly" in schedule("--remove", "weakly")[2]
    assert (schedule("--remove", "weekly")[0], listed()) == (0, [nightly])


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (["--cron", "at night"], "--cron"),
        (["--cron", "0 0 30 2 *"], "ever fires"),
        (["--cron", "0 0 * * *", "--timezone", "Europe/Rom"], "Europe/Rome"),
        (["--cron", "0 0 * * *", "ranker=best"], "twtv"),
        (["--cron", "0 0 * * *", "kernel.k=many"], "int"),
        (["--cron", "0 0 * * *", "--work-pool", "nowhere"], "work-pool create"),
        ([], "--cron"),
    ],
)
def test_a_bad_schedule_is_refused_when_it_is_saved(prefect_server, photos, cli, tmp_path, arguments, remedy):
    code, _, err = cli("schedule", photos, *arguments, "--workspace", tmp_path / "workspace")
    assert (code, remedy in err) == (2, True)


def test_a_taken_port_names_the_option(cli, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        code, _, err = cli("serve", "--port", taken.getsockname()[1], "--workspace", tmp_path)
    assert (code, "--port" in err) == (2, True)


def test_a_server_that_does_not_answer_is_named(photos, tmp_path):
    from prefect.settings import PREFECT_API_URL, temporary_settings

    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        api = f"http://127.0.0.1:{silent.getsockname()[1]}/api"
        with temporary_settings({PREFECT_API_URL: api}), pytest.raises(tagscout.UserError, match=f"{api} does not"):
            tagscout.run(photos, tmp_path / "workspace", overrides=["features=classic"])
