"""runner=dask, on real scheduler and worker processes."""

import json
import os
import signal
import socket
import sys
import time
from subprocess import DEVNULL

import pytest
from drawn import draw

import tagscout
from tagscout.conf.compose import compose

distributed = pytest.importorskip("distributed")
SPREAD = ["features=classic", "ranker=twtv_descent"]  # it solves cluster by cluster


@pytest.fixture
def cluster(shell, until, tmp_path_factory):
    """The overrides that name a scheduler, which two workers have joined. Each test has its own, and may kill them."""
    file = tmp_path_factory.mktemp("cluster") / "scheduler.json"
    here = ["--host=127.0.0.1", "--dashboard-address=127.0.0.1:0"]
    common = [*here, "--no-dashboard", f"--scheduler-file={file}"]
    shell.start("-m", "distributed.cli.dask_scheduler", *common, "--port=0", stderr=DEVNULL)
    for _ in range(2):
        shell.start("-m", "distributed.cli.dask_worker", *common, "--no-nanny", "--nthreads=1", stderr=DEVNULL)
    address = json.loads(until(lambda: file.exists() and file.read_text()))["address"]
    with distributed.Client(address, set_as_default=False, timeout=180) as client:
        client.wait_for_workers(2, timeout=180)
    return ["runner=dask", f"runner.address={address}", "runner.workers=2", "runner.timeout=180"]


def test_a_cluster_gives_the_results_of_threads_and_never_opens_the_store(cluster, run, photos, results, tmp_path):
    def figures(workspace, *runner):
        rows = tagscout.evaluate(photos, tmp_path / workspace, overrides=[*SPREAD, "hunts.runs=3", *runner])["rows"]
        return [row for row in rows if "seconds" not in str(row)]

    def watch():
        sys.opened = []
        sys.addaudithook(lambda event, arguments: event == "open" and sys.opened.append(str(arguments[0])))

    draw(photos, range(24, 60))
    client = distributed.Client(cluster[1].partition("=")[2], set_as_default=False)
    assert len(client.run(watch)) == 2
    assert results(run(*SPREAD, *cluster, workspace=tmp_path / "dask")) == results(run(*SPREAD))
    assert figures("dask", *cluster) == figures("workspace") != []
    with client:
        opened = str(client.run(lambda: sys.opened))
    assert (str(photos) in opened, str(tmp_path / "dask") in opened) == (True, False)


def test_a_killed_worker_costs_only_its_batch(cluster, tmp_path):
    def work(item):
        with (tmp_path / f"{item}").open("a") as file:
            file.write("x")
        time.sleep(0.1)
        if item == 20 and (tmp_path / "20").read_text() == "x":
            os.kill(os.getpid(), signal.SIGKILL)
        return item**2

    with compose(cluster).plugin("runner").build().start() as spread:
        assert list(spread(work, range(30))) == [item**2 for item in range(30)]
    again = [item for item in range(30) if (tmp_path / f"{item}").read_text() != "x"]
    assert 20 in again
    assert len(again) <= 8  # and any result that it had yet to hand over, of the eight in flight


def test_a_local_cluster_starts_by_default_and_quietly(shell, run, photos, results, tmp_path):
    local = ["features=classic", "runner=dask", "runner.workers=1"]
    code, _, err = shell.tagscout("run", photos, *local, "--workspace", tmp_path / "dask")
    assert (code, len(err.splitlines())) == (0, 4), err
    assert results(tagscout.Library(tmp_path / "dask")) == results(run())


def test_a_scheduler_that_does_not_answer_is_named(run):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(tagscout.UserError, match=r"runner\.address"):
            run("runner=dask", f"runner.address=tcp://127.0.0.1:{silent.getsockname()[1]}", "runner.timeout=0.3")
