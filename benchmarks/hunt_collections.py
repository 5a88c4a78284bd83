"""The collections of benchmarks/hunts.py: real ones, and generated ones of kinds that the public data lacks."""

import csv
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

import tagscout
from tagscout.conf.compose import compose
from tagscout.core.arrays import Floats, State, unit
from tagscout.core.collection import Collection
from tagscout.core.hunt import Quest, Standing, Tally
from tagscout.core.index import Index
from tagscout.core.photos import photo_table
from tagscout.core.protocols.hunts import Clues, Example, Selector
from tagscout.library.hunts.state import Search

REAL = ("landmarks", "unnamed", "places", "products")
Hunts = list[tuple[int, set[int]]]  # each an example and the photos that match it


def method(kind: str, name: str, **changes: Any) -> Any:
    return replace(compose([f"{kind}={name}"]).plugin(kind).build(), **changes)


@dataclass(frozen=True)
class Labelled:
    clues: Clues
    hunts: Hunts
    trained: dict[str, State] = field(default_factory=dict)
    files: list[Path | None] = field(default_factory=list)
    stages: tuple[float, float] | None = None  # seconds to train f, and for the run's other stages

    def quests(self, name: str, wanted: int = 50, **changes: Any) -> list[tuple[Quest, set[int]]]:
        probability = method("probability", name, **changes)
        if name not in self.trained:
            self.trained[name] = probability.train(self.clues)
        quest = Quest(self.clues, probability, self.trained[name], [], wanted)
        return [(replace(quest, examples=[Example(example)]), truth) for example, truth in self.hunts]

    def played(self, probability: str, selector: Selector, budget: int) -> list[tuple[Standing, set[int]]]:
        """Where each hunt ends with true answers."""
        ends = []
        for quest, truth in self.quests(probability):
            standing = quest.after({})
            while asked := standing.questions(selector, budget - len(standing.answers)):
                standing = quest.after({**standing.answers, **{photo: Tally(float(photo in truth)) for photo in asked}})
            ends.append((standing, truth))
        return ends


def collection(data: Path, workspace: Path) -> Labelled:
    if data.name in (generated := {"people": people, "animals": animals}):
        return generated[data.name]()
    vectors = data / "vectors.npy"
    library = tagscout.run(data / "photos.csv", workspace, vectors if vectors.exists() else None)
    row, truth = library.snapshot.row, {}
    labels, hunts = (
        csv.DictReader((data / name).read_text("utf-8").splitlines()) for name in ("truth.csv", "hunts.csv")
    )
    for label in labels:
        truth.setdefault(label["entity"], set()).add(row(label["id"]))
    found = of_workspace(library, [(row(hunt["example"]), truth[hunt["entity"]]) for hunt in hunts])
    return replace(found, files=list(map(library.snapshot.path, range(len(found.clues.collection)))))


def of_workspace(library: tagscout.Library, hunts: Hunts) -> Labelled:
    quest, seconds = (
        Search.of(library.snapshot, library.snapshot.config, [], 1).quest,
        library.last_run.report["computed"],
    )
    fresh = "ingest" in seconds and "probability" in seconds
    stages = (seconds["probability"], sum(seconds.values()) - seconds["probability"]) if fresh else None
    return Labelled(quest.clues, hunts, {"learned": quest.state}, stages=stages)


def people(seed: int = 0, circles: int = 40) -> Labelled:
    """Albums of gatherings, without pixels. Half of the people are named; the hunts are for the others."""
    rng, rows, truth = np.random.default_rng(seed), [], {}
    for circle in range(circles):
        households = np.arange(24 * circle, 24 * circle + 24).reshape(6, 4)
        for album in range(rng.integers(4, 16)):
            present = households[(rng.random(6) < 0.7 / np.arange(1, 7)) | (np.arange(6) == rng.integers(6))]
            fame = rng.exponential(size=present.shape) * (rng.random(present.shape) < 0.8) + 1e-6
            for _ in range(int(rng.lognormal(3, 0.7)) + 1):
                together = fame * np.where(np.arange(len(fame)) == rng.integers(len(fame)), 6, 1)[:, None]
                shown = rng.choice(
                    present.ravel(), min(rng.geometric(0.5), 4), False, together.ravel() / together.sum()
                )
                for person in shown[shown % 2 == 0]:
                    truth.setdefault(person, set()).add(len(rows))
                rows.append({"albums": [f"{circle}/{album}"], "people": [str(p) for p in shown[shown % 2 == 1]]})
    return _labelled(rows, np.zeros((len(rows), 0), np.float32), list(truth.values()), rng)


def animals(seed: int = 0, count: int = 50) -> Labelled:
    """Pixels only: individuals who differ far less than their poses and the scenes that they share."""
    rng, width = np.random.default_rng(seed), 384
    who = np.repeat(np.arange(count), rng.integers(25, 110, count))
    scene = (who * 7 + rng.geometric(0.15, len(who))) % 120
    pose, drift = rng.normal(size=(len(who), 12)), rng.normal(size=(len(who), 40))
    parts = [
        (1.0, rng.normal(size=(count, 40))[who] + 0.75 * drift),
        (1.6, np.c_[pose, np.cos(pose @ rng.normal(size=(12, 12)) / 2)]),
        (0.9, rng.normal(size=(120, 40))[scene]),
        (1.0, rng.normal(size=(len(who), width))),
    ]
    vectors = 3 / np.sqrt(width) + sum(
        size * unit(part @ rng.normal(size=(part.shape[1], width))) for size, part in parts
    )
    order = rng.permutation(len(who))
    truth = [set(np.flatnonzero(who[order] == one).tolist()) for one in range(count)]
    return _labelled([{}] * len(who), unit(vectors[order]), truth, rng)


def _labelled(rows: list[dict], vectors: Floats, truth: list[set[int]], rng: np.random.Generator) -> Labelled:
    photos = photo_table(row | {"id": f"{number:07}"} for number, row in enumerate(rows))
    index = Index(vectors, vectors.any(axis=1))
    hunts = [(int(rng.choice(sorted(matches))), matches) for matches in truth if len(matches) >= 25]
    return Labelled(Clues(Collection.of(photos), index, index.neighbours(50)), hunts)
