"""What a nightly `tagscout run` costs when nothing changed, and when 1% of the photos are new.

Each is a whole command, beside Prefect's own start-up (an empty flow on its temporary server) and a bare walk.

    python benchmarks/growing.py --photos 100000 [OVERRIDE ...]
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from drawn import draw
from measure import bare_walk, header, seconds

EMPTY_FLOW = "import tagscout.flows; from prefect import flow; flow(lambda: None, name='empty')()"


def main(photos: int, overrides: list[str], folder: Path) -> None:
    env = {name: value for name, value in os.environ.items() if name != "PREFECT_API_URL"}
    env |= {"PREFECT_HOME": str(folder / "prefect"), "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "120"}

    def python(*arguments: str) -> Callable[[], object]:
        return lambda: subprocess.run([sys.executable, "-P", *arguments], env=env, check=True)

    source = str(draw(folder / "photos", range(photos)))
    run = python("-m", "tagscout", "run", source, "--workspace", str(folder / "workspace"), *overrides)
    full, rivals = seconds(run), [python("-c", EMPTY_FLOW), lambda: bare_walk(source), run]
    rounds = [list(map(seconds, rivals)) for _ in range(3)]  # in turns, so that they meet the same load
    start_up, bare, unchanged = map(min, zip(*rounds, strict=True))
    draw(folder / "photos", range(photos, photos + photos // 100))
    grown, allowed = seconds(run), start_up + 3 * bare

    header(f"{photos:,} photos, {' '.join(overrides)}", "Seconds", "Target")
    print(f"| Prefect's start-up | {start_up:.1f} | |\n| A walk with `stat` | {bare:.2f} | |")
    print(f"| A full build | {full:.1f} | |\n| Nothing changed | {unchanged:.1f} | {allowed:.1f} |")
    print(f"| 1% new photos | {grown:.1f} | {allowed + full / 10:.1f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--photos", type=int, default=100_000)
    parser.add_argument("overrides", nargs="*", default=["features=classic"])
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        main(given.photos, given.overrides, Path(scratch))
