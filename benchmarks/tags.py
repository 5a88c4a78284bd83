"""The speed of ranking tags: a run's stages and warm calls on a collection, and solving eq. 6 on generated photos.

    python benchmarks/tags.py [--collection DATA/landmarks] [--solve 100000] [--limit 120]

The collection's folder has photos.csv and vectors.npy. Each solver gets `--limit` seconds.
"""

import argparse
import multiprocessing
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from generated import Generated
from measure import header, seconds, timed
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import cg, spsolve
from sklearn.neighbors import NearestNeighbors

import tagscout
from tagscout.conf.compose import compose
from tagscout.core.arrays import Floats, best, sample, unit
from tagscout.core.graphs import TOLERANCE, System
from tagscout.core.protocols.running import serial
from tagscout.core.protocols.tags import Problem
from tagscout.library import search

STAGES = ("neighbours", "photo_graph", "tag_graph", "prior", "ranking")
LAMBDAS = 0.5, 1.0  # the paper's


def built(folder: Path, workspace: str, *overrides: str) -> tagscout.Library:
    """Run in a process of its own, whose peak memory can then be told."""
    command = [Path(sys.executable).with_name("tagscout"), "run", folder / "photos.csv", *overrides]
    subprocess.run([*command, "--vectors", folder / "vectors.npy", "--workspace", workspace], check=True)
    return tagscout.Library(workspace)


def run_and_calls(folder: Path, workspace: str) -> None:
    library, vectors = built(folder, workspace), unit(np.load(folder / "vectors.npy"))
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20
    stages = {stage: library.last_run.report["computed"][stage] for stage in STAGES}
    brute = seconds(lambda: NearestNeighbors(n_neighbors=10, algorithm="brute").fit(vectors).kneighbors(), 3, median)
    header(folder.name, "seconds", "× scikit-learn's exact neighbours")
    for name, took in {"scikit-learn": brute, **stages, "together": sum(stages.values())}.items():
        print(f"| {name} | {took:.2f} | {took / brute:.1f} |")
    print(f"\nThe whole run's peak memory: {peak:.2f} GB")

    uses, snapshot = library.tagging.uses, library.snapshot
    common, rare = (library.tagging.names(tags) for tags in (best(uses, 20), sample(np.flatnonzero(uses), 20)))
    photos = snapshot.ids(sample(np.arange(len(vectors)), 20))
    calls: dict[str, tuple[Callable, list]] = {
        "one NumPy product with all features": (vectors.__matmul__, list(vectors[:20])),
        "tags": (library.tags, photos),
        "search, a common tag, top 100": (lambda tag: library.search(tag, 100), common),
        "search, a rare tag, top 100": (lambda tag: library.search(tag, 100), rare),
        "suggest": (library.suggest, photos),
        "audit": (library.audit, [100]),
    }
    header("warm call", "median ms")
    for name, (call, inputs) in calls.items():
        took = median(seconds(partial(call, given), 3, median) for given in inputs)
        print(f"| {name} | {1000 * took:.2f} |")

    search.SCANNED = 0  # forces the shortlist
    header("tags", "share of the exact top 25 on the shortlist")
    for name, names in ("common", common), ("any", rare):
        bars = [library.search(tag, None)[24].score - 1e-5 for tag in names]
        held = [hit.score >= bar for tag, bar in zip(names, bars, strict=True) for hit in library.search(tag, 25)]
        print(f"| {name} | {sum(held) / (25 * len(names)):.2f} |")


def system(problem: Problem) -> System:
    return System.of(problem.collection.tags, problem.photo_graph, problem.tag_graph, *LAMBDAS)


def matrix(problem: Problem) -> csr_array:
    """SciPy's solvers get our assembly too."""
    terms = (weight * (diags_array(t.diagonal) - t.upper - t.upper.T) for weight, t in system(problem).terms)
    return csr_array(sum(terms, diags_array(np.ones(len(problem.initial), np.float32))))


SOLVERS: dict[str, Callable[[Problem], Floats]] = {
    "tagscout": lambda problem: system(problem).solve(problem.initial),
    "SciPy cg": lambda problem: cg(matrix(problem), problem.initial, rtol=TOLERANCE)[0],
    "SciPy spsolve": lambda problem: spsolve(matrix(problem).tocsc(), problem.initial, "MMD_AT_PLUS_A"),
    "Algorithm 1": lambda problem: (
        compose(["ranker=twtv_descent"]).plugin("ranker").build().rank(problem, serial).scores
    ),
}


def solved(name: str, workspace: str) -> tuple[float, float]:
    problem = tagscout.Library(workspace).tagging.problem
    took, w = timed(SOLVERS[name], problem)
    return took, system(problem).objective(w, problem.initial)


def solvers(size: int, limit: float, workspace: str) -> None:
    Generated(size).write(folder := Path(workspace, "photos"))
    pairs = len(built(folder, workspace, "prior=uniform", "ranker=typed").tagging.problem.initial)
    header(f"eq. 6, {size:,} photos, {pairs:,} pairs", "seconds", "× tagscout's", "objective")
    ours = None
    for name in SOLVERS:
        with multiprocessing.get_context("spawn").Pool(1) as pool:  # leaving it stops a solver that is still at work
            pool.apply(int)
            try:
                took, objective = pool.apply_async(solved, (name, workspace)).get(limit)
            except multiprocessing.TimeoutError:
                print(f"| {name} | over {limit:g} | over {limit / (ours or limit):.0f}× | |")
                continue
        ours = ours or took
        print(f"| {name} | {took:.2f} | {took / ours:.1f}× | {objective:,.1f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--collection", type=Path)
    parser.add_argument("--solve", type=int, metavar="PHOTOS")
    parser.add_argument("--limit", type=float, default=120)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.collection:
            run_and_calls(arguments.collection, f"{scratch}/collection")
        if arguments.solve:
            solvers(arguments.solve, arguments.limit, f"{scratch}/generated")
