"""How well and how fast hunts find things.

    python benchmarks/hunts.py DATA FOLDER [--parts matches calibration ...] [--every 1] [--size 100000]

DATA holds the collections, each with photos.csv, truth.csv and hunts.csv; FOLDER takes their workspaces.
`people` and `animals` are generated. A figure after ± is the standard error over hunts.
"""

import argparse
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import pyarrow as pa
from generated import Generated
from hunt_collections import REAL, Labelled, collection, method, of_workspace
from hunt_local_features import with_local_features
from measure import header, row

import tagscout
from tagscout.core.arrays import best
from tagscout.core.collection import Collection
from tagscout.core.hunt import Tally
from tagscout.core.hunt_value import phi
from tagscout.library.hunts.simulation import Plan, simulate
from tagscout.library.hunts.state import Search

Rows = Iterator[tuple[str, str]]
HEURISTICS = ("random", "low_hanging", "centrality", "tophits", "adaptive")
BINS = (0.1, 0.3, 0.5, 0.7, 0.9)


def mean(values: list[float]) -> str:
    return f"{np.mean(values):.1f} ± {np.std(values) / np.sqrt(len(values)):.1f}"


def matches(data: Labelled) -> Rows:
    """Matches among 50 results, with true answers."""
    for probability, selector, budget, changes in [
        ("learned", "adaptive", 0, {}),
        ("learned", "adaptive", 5, {}),
        ("learned", "adaptive", 10, {}),
        ("learned", "adaptive", 10, {"round_size": None}),
        ("learned", "low_hanging", 10, {"round_size": 1}),
        ("paper", "low_hanging", 10, {}),
        ("paper", "low_hanging", 20, {}),
    ]:
        ends = data.played(probability, method("selector", selector, **changes), budget)
        rounds = "one by one" if changes.get("round_size", selector == "adaptive") else "in one round"
        found = [sum(result.photo in truth for result in end.results()) for end, truth in ends]
        yield f"{probability}, {selector}, {budget} {rounds if budget else 'questions'}", mean(found)
    if (albums := data.clues.collection.facets["albums"].members).nnz:
        marks = [np.isin(np.arange(albums.shape[0]), list(truth - {example})) for example, truth in data.hunts]
        shares = [albums @ (marked @ albums / albums.sum(axis=0)) for marked in marks]
        told = [marked[best(share, 50)].sum() for marked, share in zip(marks, shares, strict=True)]
        yield "told each album's share of matches, 0 questions", mean(told)
    yield "ceiling", f"{np.mean([min(50, len(truth) - 1) for _, truth in data.hunts]):.1f}"


def calibration(data: Labelled) -> Rows:
    """The share of matches among unconfirmed results, by the probability given to them after 10 questions."""
    ends = data.played("learned", method("selector", "adaptive"), 10)
    pairs = [(it.probability, it.photo in truth) for end, truth in ends for it in end.results() if not it.confirmed]
    said, right = np.array(pairs).T
    bins, error = np.digitize(said, BINS), 0.0
    for number, (low, high) in enumerate(zip((0, *BINS), (*BINS, 1), strict=True)):
        inside = bins == number
        error += abs(said[inside].sum() - right[inside].sum()) / len(said)
        yield f"{low} to {high}", f"{right[inside].mean():.2f}" if inside.sum() >= 30 else ""
    yield "expected calibration error", f"{error:.2f}"
    yield "matches expected / found", f"{said.sum() / len(ends):.1f} / {right.sum() / len(ends):.1f}"


def optimum(data: Labelled) -> Rows:
    """φ of each selector's 3 questions as a share of the optimum, with the paper's f, 9 results and 30 candidates."""
    shares: dict[str, list[float]] = {name: [] for name in HEURISTICS}
    for quest, _ in data.quests("paper", wanted=9, candidates=20):
        view = quest.after({}).view(3, 3)
        chosen = [method("selector", name).choose(view) for name in ("exact", *HEURISTICS)]
        values = phi(view, np.array(chosen))
        for name, value in zip(HEURISTICS, values[1:], strict=True):
            shares[name].append(100 * value / values[0])
    for name, values in shares.items():
        yield name, f"{np.mean(values):.1f}%, at worst {min(values):.0f}%"


def noisy(data: Labelled) -> Rows:
    """Matches after 15 answers from five fallible workers."""
    plugins = method("selector", "adaptive"), method("aggregator", "dawid_skene")
    for error in (0.1, 0.2):
        for label, repeats in (("adaptive", None), ("once each", 1), ("three times each", 3)):
            found = []
            for number, (quest, truth) in enumerate(data.quests("learned")):
                plan = Plan(quest.examples[0].photo, frozenset(truth), 15, 50, (number,))
                counts = simulate(Search(quest, *plugins), method("crowd", "noisy", error=error), repeats, (), plan)
                found.append(counts.matches[max(counts.matches)])
            yield f"{error:.0%} wrong, {label}", mean(found)


def speed(data: Labelled) -> Rows:
    """Median CPU time, from the answers to the next question."""
    vectors = data.clues.index.vectors
    yield "one product over all features", cpu_time([partial(np.matvec, vectors, vectors[row]) for row in range(5)])
    for probability, selector in [("learned", "adaptive"), *(("paper", name) for name in HEURISTICS[1:4])]:
        steps, choice = [], method("selector", selector, round_size=1)
        for end, _ in data.played(probability, choice, 10):
            answers: list[tuple[int, Tally]] = list(end.answers.items())
            steps += [
                partial(end.quest.after(dict(answers[:n])).questions, choice, 10 - n) for n in range(len(answers))
            ]
        yield f"{probability}, {selector}", cpu_time(steps)
    yield "training `learned`", cpu_time([partial(method("probability", "learned").train, data.clues)])
    if data.stages:
        yield "in the run: that stage / all others", "{:.1f} s / {:.1f} s".format(*data.stages)


def cpu_time(steps: list) -> str:
    clock = [time.process_time()]
    for step in steps:
        step()
        clock.append(time.process_time())
    return f"{1000 * median(np.diff(clock)):,.1f} ms"


def large(folder: Path, size: int) -> dict[str, Labelled]:
    """A generated collection, and the same with one owner. Its hunts are for topics."""
    made, folder = Generated(size), folder / f"generated-{size}"
    if not folder.exists():
        made.write(folder)
    library = tagscout.run(folder / "photos.csv", folder / "workspace", folder / "vectors.npy")
    photos = library.snapshot.photos
    topic = made.topic[[int(photo[1:]) for photo in photos["id"].to_pylist()]]
    data = of_workspace(library, [(row, set(np.flatnonzero(topic == topic[row]).tolist())) for row in range(8)])
    mine = photos.set_column(photos.column_names.index("owner"), "owner", pa.array(["me"] * size))
    alone = Labelled(replace(data.clues, collection=Collection.of(mine)), data.hunts)
    return {f"{size:,} photos": data, "the same, one owner": alone}


def main() -> None:
    parts = {part.__name__: part for part in (matches, calibration, optimum, noisy, with_local_features, speed)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--collections", nargs="+", default=[*REAL, "people", "animals"])
    parser.add_argument("--every", type=int, default=1, help="Play only every n-th hunt.")
    parser.add_argument("--size", type=int, default=100_000, help="Photos in the generated collection of `speed`.")
    given = parser.parse_args()
    named = {name: collection(given.data / name, given.folder / name) for name in given.collections}
    named = {name: replace(data, hunts=data.hunts[:: given.every]) for name, data in named.items()}
    for part in given.parts:
        subjects = named | large(given.folder, given.size) if part == "speed" else named
        columns = {name: rows for name, data in subjects.items() if (rows := dict(parts[part](data)))}
        print(f"\n{parts[part].__doc__}")
        header("", *columns)
        for label in dict.fromkeys(label for rows in columns.values() for label in rows):
            row(label, *(rows.get(label, "") for rows in columns.values()))


if __name__ == "__main__":
    main()
