"""Every stage, command and plugin on generated collections, through the command line, Python and the page.

    python benchmarks/scale.py FOLDER [--sizes 10000 100000 1000000] [--seed 0] [--parts stages faiss calls ...]

FOLDER takes the collections and their workspaces: 9 GB for a million photos. Memory is the peak of the resident
set, which counts mapped array files, and in brackets that of the memory which the system cannot take back.
"""

import argparse
import shutil
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from statistics import median

import httpx
import numpy as np
import psutil
from generated import Generated
from neighbours import K, hnsw, timed

import tagscout
from tagscout.conf.compose import catalogue
from tagscout.store import outputs
from tagscout.web.server import page_server

HUNT_KINDS = ("probability", "selector", "aggregator")
RUN_KINDS = ("kernel", "tag_kernel", "clusterer", "prior", "ranker", "runner")
REFUSED = 2

Rows = Iterator[tuple[str, str]]


@dataclass
class Watched:
    """A finished command, and its memory over time as (clock, resident, private) samples."""

    seconds: float
    samples: np.ndarray
    refusal: str | None

    def cell(self, start: float = 0, end: float = np.inf) -> str:
        clock = self.samples[:, 0]
        _, resident, private = self.samples[(clock >= start - 0.05) & (clock <= end + 0.05)].max(axis=0, initial=0)
        seconds = end - start if start else self.seconds
        return f"{seconds:.2f} s, {resident / 1e9:.1f} ({private / 1e9:.1f}) GB"


def watch(*command: object) -> Watched:
    start, samples = time.perf_counter(), []
    process = psutil.Popen([sys.executable, *map(str, command)], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    while process.poll() is None:
        memory = process.memory_info()
        samples.append((time.time(), memory.rss, memory.rss - memory.shared))
        time.sleep(0.005)
    said = process.stderr.read().decode()
    if process.returncode not in (0, REFUSED):
        sys.exit(said)
    return Watched(time.perf_counter() - start, np.array(samples), said if process.returncode else None)


def typical(work: Callable[..., object], arguments: list) -> str:
    """The median over different arguments, after one call to warm up."""
    seconds = [timed(work, argument)[0] for argument in arguments]
    return f"{1000 * median(seconds[1:]):.1f} ms"


class Bench:
    def __init__(self, folder: Path, size: int, seed: int) -> None:
        self.folder, self.workspace = folder, folder / "workspace"
        if not (folder / "photos.csv").exists():
            Generated(size, seed).write(folder)
        self.photos = [f"p{number}" for number in np.random.default_rng(seed).choice(size, 12, replace=False)]
        self.tags = [f"tag{number}" for number in np.geomspace(1, max(200, size // 10) - 1, 12).astype(int)]

    def command(self, *arguments: object) -> Watched:
        return watch("-m", "tagscout", *arguments, "--workspace", self.workspace)

    def run(self, *overrides: str) -> Watched:
        return self.command("run", self.folder / "photos.csv", "--vectors", self.folder / "vectors.npy", *overrides)

    def stages(self) -> Rows:
        shutil.rmtree(self.workspace, ignore_errors=True)
        watched, library = self.run(), tagscout.Library(self.workspace)
        for stage, seconds in library.last_run.report["computed"].items():
            end = (outputs.folder(library.store, library.last_run.outputs[stage]) / "made.json").stat().st_mtime
            yield stage, watched.cell(end - seconds, end)
        yield "the whole `run`", watched.cell()
        yield "`run` again, unchanged", self.run().cell()

    def faiss(self) -> Rows:
        snapshot = tagscout.Library(self.workspace).snapshot
        vectors, checked = np.array(snapshot.index.vectors), np.array([snapshot.row(f"p{i}") for i in range(500)])
        similar = vectors[checked] @ vectors.T
        similar[np.arange(len(checked)), checked] = -1
        truth = np.argpartition(similar, -K)[:, -K:]
        ours = np.mean([np.isin(*pair).mean() for pair in zip(truth, snapshot.neighbours.photos[checked], strict=True)])
        yield "recall of the run's neighbours", f"{ours:.3f}"
        _, seconds, reached = hnsw(vectors, "16x40", checked, truth, 0.905)
        yield "faiss HNSW 16x40, build and query", f"{seconds:.1f} s, recall {reached:.3f}"

    def calls(self) -> Rows:
        library = tagscout.Library(self.workspace)
        vectors = library.snapshot.index.vectors
        yield "one NumPy product over all features", typical(lambda row: vectors @ vectors[row], list(range(8)))
        yield "`search`, top 100", typical(lambda tag: library.search(tag, top=100), self.tags)
        yield "`tags`", typical(library.tags, self.photos)
        yield "`suggest`", typical(library.suggest, self.photos)
        yield "`audit`", typical(library.audit, [100] * 4)
        yield "`find` and its first question", typical(lambda photo: library.find([photo]).questions(), self.photos)

        def step(hunt: "tagscout.Hunt", turn: int) -> None:
            for photo in hunt.questions()[:1]:
                hunt.answer(photo, turn % 2 == 0)

        turns = [(hunt, turn) for hunt in map(library.find, ([p] for p in self.photos[:4])) for turn in range(10)]
        yield "a hunt's next question", typical(lambda pair: step(*pair), turns)

    def page(self) -> Rows:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        server, address = page_server(self.workspace, "127.0.0.1", port, None)
        threading.Thread(target=server.run, daemon=True).start()
        while not server.started:
            time.sleep(0.01)
        views = {
            "overview": [""] * 4,
            "search": [f"search?q={tag}" for tag in self.tags],
            "completion": [f"complete?text={tag}" for tag in self.tags],
            "photo": [f"photo?id={photo}" for photo in self.photos],
            "review": ["review"] * 4,
        }
        with httpx.Client(base_url=address, timeout=120, follow_redirects=True) as client:
            for view, paths in views.items():
                yield f"page: {view}", typical(lambda path: client.get(path).raise_for_status(), paths)
        server.should_exit = True

    def commands(self) -> Rows:
        def quickest(start: Callable[[], Watched]) -> str:
            return f"{min(start().seconds for _ in range(5)):.2f} s"

        peer = "from prefect import flow; import scipy.sparse"
        yield f'`python -c "{peer}"`', quickest(lambda: watch("-c", peer))
        yield "`tagscout --help`", quickest(lambda: watch("-m", "tagscout", "--help"))
        names, photo = (f"hunt{time.time_ns()}{number}" for number in count()), self.photos[0]
        for name, arguments in {"search": [self.tags[5]], "tags": [photo], "suggest": [photo], "audit": []}.items():
            yield f"`tagscout {name}`", quickest(lambda name=name, rest=arguments: self.command(name, *rest))
        yield "`tagscout find`", quickest(lambda: self.command("find", next(names), "--example", photo, "--budget", 0))
        yield "`tagscout photos`, all", self.command("photos", "--format", "csv").cell()
        yield "`tagscout tags`, all", self.command("tags", "--format", "csv").cell()
        (out := self.folder / "exported.csv").unlink(missing_ok=True)
        yield "`tagscout export csv`", self.command("export", "csv", "--out", out).cell()

    def plugins(self) -> Rows:
        """Each option in place of the default: a whole `run` with the other stages cached, or a whole hunt."""
        library = tagscout.Library(self.workspace)

        def hunt(override: str) -> None:
            started = library.find(self.photos[:1], overrides=[override])
            while questions := started.questions():
                for photo in questions:
                    started.answer(photo, photo[-1] < "5")

        for option in catalogue():
            override = f"{option['kind']}={option['name']}"
            if option["kind"] in HUNT_KINDS:
                try:
                    yield override, typical(hunt, [override] * 3)
                except tagscout.UserError:
                    yield override, "refused"
            elif option["kind"] in RUN_KINDS and not option["default"]:
                watched = self.run(override)
                yield override, f"refused after {watched.seconds:.1f} s" if watched.refusal else watched.cell()
        self.run()


def main() -> None:
    parts = ["stages", "faiss", "calls", "page", "commands", "plugins"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts, help="The others need a run of `stages`.")
    given = parser.parse_args()
    benches = [Bench(given.folder / f"{size}-{given.seed}", size, given.seed) for size in given.sizes]
    for part in given.parts:
        columns = [dict(getattr(bench, part)()) for bench in benches]
        print(f"\n| {part} | {' | '.join(f'{size:,}' for size in given.sizes)} |\n|---|{'---|' * len(columns)}")
        for name in columns[0]:
            print(f"| {name} | {' | '.join(column.get(name, '') for column in columns)} |", flush=True)


if __name__ == "__main__":
    main()
