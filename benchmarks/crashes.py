"""Kill runs with SIGKILL at random moments, in each stage in turn, and check what is left.

After each kill, readers must see one whole run, with people's answers, and the next run must end with the results
of one that was never killed. Every fifth kill is of a workspace's first run.

    python benchmarks/crashes.py --kills 50
"""

import argparse
import random
import shutil
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from drawn import draw, name
from measure import header

import tagscout
from tagscout.flows import server
from tagscout.store.store import Store

OVERRIDES = ["features=classic", "prune.keep=1"]


def victim(source: str, workspace: str) -> None:
    """A run that says when it begins each step."""
    from tagscout.flows import run  # noqa: F401 (for the modules below, with Prefect's settings)
    from tagscout.store import pruning, runs
    from tagscout.tasks.run import Run

    def announced(function, step=None):
        def call(*arguments):
            print(step or arguments[1], flush=True)
            return function(*arguments)

        return call

    Run.working_on = announced(Run.working_on)
    runs.publish, pruning.prune = announced(runs.publish, "publish"), announced(pruning.prune, "prune")
    tagscout.run(source, workspace, overrides=OVERRIDES)
    print("end", flush=True)


def start(source: Path, workspace: Path) -> subprocess.Popen:
    """It reports to this process's Prefect server, as a scheduled run does to that of `serve`."""
    with server.connected(Store(workspace)):
        api = server.configured()[0]
    command = [sys.executable, __file__, "--victim", str(source), str(workspace), api]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def seen(workspace: Path) -> tuple | None:
    """What a reader sees, in the arrays and in the tables for SQL."""
    try:
        library = tagscout.Library(workspace)
    except tagscout.UserError as error:
        if "no run yet" in str(error):
            return None
        raise
    with library.store.connect() as db:
        counts = db.execute("SELECT (SELECT count(*) FROM photos), (SELECT count(*) FROM scores)").fetchall()
    found = library.find(name(0), results=10).results()
    return library.tag_table().to_pylist(), counts, library.search("kind1"), found


def main(kills: int, photos: int, seed: int, folder: Path) -> int:
    source, base, workspace = draw(folder / "photos", range(photos)), folder / "base", folder / "workspace"
    tagscout.run(source, base, overrides=OVERRIDES).find(name(0), name="kept").answer(name(6), True)
    old = seen(base)
    draw(source, range(photos, 2 * photos))

    with start(source, shutil.copytree(base, workspace)) as whole:
        times = {line.strip(): time.perf_counter() for line in whole.stdout}
    new, steps = seen(workspace), list(times)[:-1]
    lengths = {step: times[then] - times[step] for step, then in zip(steps, list(times)[1:], strict=True)}

    rng, tally = random.Random(seed), Counter()
    turns = list(
        dict.fromkeys(["publish", "features", *rng.sample(steps, len(steps))])
    )  # a short session takes the riskiest first
    for kill in range(kills):
        step, first = turns[kill % len(turns)], kill % 5 == 4
        shutil.rmtree(workspace)
        with start(source, workspace if first else shutil.copytree(base, workspace)) as run:
            next(line for line in run.stdout if line.strip() == step)
            time.sleep(rng.uniform(0, lengths[step]))
            run.kill()
        left = seen(workspace)
        print(f"Kill {kill + 1} of {kills}: {step}", file=sys.stderr)
        library = tagscout.run(source, workspace, overrides=OVERRIDES)
        tally[step, "kills"] += 1
        tally[step, "whole"] += left in (None if first else old, new)
        tally[step, "resumed"] += seen(workspace) == new and (first or library.hunt("kept").confirmed() == [name(6)])

    header("Killed in", "Kills", "Readers saw a whole run", "Resumed to the same results")
    for step in (step for step in steps if tally[step, "kills"]):
        print(f"| {step} | {tally[step, 'kills']} | {tally[step, 'whole']} | {tally[step, 'resumed']} |")
    return int(tally.total() != 3 * kills)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--photos", type=int, default=300, help="before the collection doubles")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--victim", nargs=3, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.victim:
        with server.connected(Store(given.victim[1]), given.victim[2]):
            victim(*given.victim[:2])
    else:
        with TemporaryDirectory() as scratch:
            sys.exit(main(given.kills, given.photos, given.seed, Path(scratch)))
