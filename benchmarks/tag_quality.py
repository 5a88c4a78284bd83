"""How good the ranked tags are on MIRFLICKR: what each part adds, other languages, the audit, and verdicts.

    python benchmarks/tag_quality.py DATA/mirflickr [parts names audit verdicts] [--workspace DIR]

The labels only score the results, except under `verdicts`, where those of half the photos are given as verdicts.
Name a workspace, which is overwritten, to embed the photos only once.
"""

import argparse
import csv
import random
import string
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
from measure import header, row

import tagscout
from tagscout.core.findings import PREDICTABLE
from tagscout.core.metrics import auc, average_precision
from tagscout.core.verdicts import Verdict

TRUTHS = "truth.csv", "truth_wide.csv"
FIGURES = "tagged_map", "all_map", "tag_auc", "pooled_auc", "position_map"
REVIEWED = 40  # results for each concept that get a verdict, by the strict labels
HALVES = 3
PARTS = {
    "default": [],
    "λ = 0": ["ranker.lambda_x=0", "ranker.lambda_t=0"],
    "the paper's λ": ["ranker.lambda_x=0.5", "ranker.lambda_t=1"],
    "no neighbours in the prior": ["prior.context=0"],
    "no text tower": ["tag_texts.most=0"],
    "uniform prior": ["prior=uniform"],
    "neighbour voting": ["ranker=tagvote"],
}
# Model-translated: the labelled concepts and the commonest other words. The remaining tags get meaningless names.
GERMAN = """baby:säugling bird:vogel car:auto clouds:wolken dog:hund flower:blume food:essen lake:see night:nacht
people:leute portrait:porträt river:fluss sea:meer sky:himmel sunset:sonnenuntergang tree:baum water:wasser blue:blau
bw:sw red:rot macro:makro nature:natur green:grün light:licht white:weiß spring:frühling beach:strand black:schwarz
flowers:blumen blackandwhite:schwarzweiß girl:mädchen italy:italien yellow:gelb landscape:landschaft street:straße
california:kalifornien sun:sonne selfportrait:selbstporträt reflection:spiegelung city:stadt trees:bäume pink:rosa
me:ich cloud:wolke architecture:architektur color:farbe canada:kanada art:kunst music:musik dogs:hunde birds:vögel"""

Truth = dict[str, set[str]]


def read(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


class Collection:
    """MIRFLICKR with each tag renamed by `name`."""

    def __init__(self, data: Path, workspace: Path, name: Callable[[str], str] = str) -> None:
        self.source, self.workspace, rows = workspace / "renamed.csv", workspace, read(data / "photos.csv")
        self.typed = {row["id"]: [name(tag) for tag in row["tags"].split(";") if tag] for row in rows}
        self.truths: dict[str, Truth] = {file: defaultdict(set) for file in TRUTHS}
        for file, truth in self.truths.items():
            for label in read(data / file):
                truth[name(label["entity"])].add(label["id"])
        with self.source.open("w", newline="", encoding="utf-8") as out:
            lines = [(row["id"], data.resolve() / row["file"], ";".join(self.typed[row["id"]])) for row in rows]
            csv.writer(out).writerows([("id", "file", "tags"), *lines])

    def run(self, *overrides: str) -> tagscout.Library:
        return tagscout.run(self.source, self.workspace, None, overrides, replace_source=True)

    def figures(self, library: tagscout.Library, truth: Truth, among: set[str]) -> list[float]:
        """Over the concepts that were typed at least 10 times, and both rightly and wrongly on the photos `among`."""
        cases, right, wrong = [], [], []
        for tag, relevant in truth.items():
            carriers = [photo for photo, tags in self.typed.items() if tag in tags]
            if len(carriers) < 10 or len({photo in relevant for photo in among.intersection(carriers)}) < 2:
                continue
            hits = [hit for hit in library.search(tag, None) if hit.photo in among]
            good, typed = np.array([hit.photo in relevant for hit in hits]), np.array([hit.typed for hit in hits])
            scores, carriers = np.array([hit.score for hit in hits]), [hit.photo for hit in hits if hit.typed]
            right, wrong = [*right, scores[typed & good]], [*wrong, scores[typed & ~good]]
            lists = [[entry.tag for entry in library.tags(photo)] for photo in carriers]
            places = [tags.index(tag) - 1 / len(tags) for tags in lists]
            by_position = np.lexsort((np.random.default_rng(0).random(len(places)), places))  # ties fall at random
            precisions = [average_precision(order, len(right[-1])) for order in (good[typed], good[typed][by_position])]
            cases.append([*precisions, average_precision(good, len(relevant & among)), auc(right[-1], wrong[-1])])
        tagged, position, everywhere, per_tag = np.mean(cases, axis=0)
        return [tagged, everywhere, per_tag, auc(np.concatenate(right), np.concatenate(wrong)), position]

    def both(self, library: tagscout.Library, among: set[str]) -> list[list[float]]:
        return [self.figures(library, truth, among) for truth in self.truths.values()]

    def show(self, label: str, library: tagscout.Library) -> None:
        chosen = library.last_run.report["ranker"]
        lambdas = f"{chosen['lambda_x']:g}, {chosen['lambda_t']:g}" if "lambda_x" in chosen else ""
        row(label, lambdas, *paired(*self.both(library, set(self.typed))))


def paired(strict: list[float], wide: list[float]) -> list[str]:
    return [f"{a:.3f} / {b:.3f}" for a, b in zip(strict, wide, strict=True)]


def meaningless(tag: str) -> str:
    return "".join(random.Random(tag).choices(string.ascii_lowercase, k=7))


def parts(data: Path, workspace: Path) -> None:
    header("strict / wide labels", "λx, λt", *FIGURES)
    collection = Collection(data, workspace)
    for label, overrides in PARTS.items():
        collection.show(label, collection.run(*overrides))


def names(data: Path, workspace: Path) -> None:
    header("tags' names", "λx, λt", *FIGURES)
    german = dict(pair.split(":") for pair in GERMAN.split())
    for label, name in ("German", lambda tag: german.get(tag) or meaningless(tag)), ("meaningless", meaningless):
        collection = Collection(data, workspace, name)
        collection.show(label, collection.run())


def audit(data: Path, workspace: Path) -> None:
    collection = Collection(data, workspace)
    library = collection.run()
    header("audit, among labelled concepts", *TRUTHS)
    for kind in "wrong", "missing":
        findings, cells = library.audit(None, kind=kind), []
        for truth in collection.truths.values():
            first = [found for found in findings if found.tag in truth][:100]
            correct = sum((found.photo in truth[found.tag]) == (kind == "missing") for found in first)
            cells.append(f"{correct} of {len(first)}")
        row(f"the first {kind} tags that are {kind}", *cells)
    pairs = [(photo, tag) for photo, tags in collection.typed.items() for tag in tags]
    wrong = ([photo not in truth[tag] for photo, tag in pairs if tag in truth] for truth in collection.truths.values())
    row("all typed tags that are wrong", *(f"{sum(part)} of {len(part)}" for part in wrong))

    header("the 50 commonest tags", "with their held-out AUC")
    tagging, commonest = library.tagging, Counter(tag for _, tag in pairs).most_common(50)
    aucs = sorted(((tagging.findings.predictable[tagging.number(tag)], tag) for tag, _ in commonest), reverse=True)
    for label, judged in ("judged", True), ("not judged", False):
        row(label, ", ".join(f"{tag} {value:.2f}" for value, tag in aucs if (value >= PREDICTABLE) == judged))


def verdicts(data: Path, workspace: Path) -> None:
    header(f"on the half without verdicts, mean of {HALVES}", *FIGURES)
    for label, name in ("English", str), ("meaningless names", meaningless):
        collection, before, after = Collection(data, workspace, name), [], []
        for seed in range(HALVES):
            library, ids = collection.run(), sorted(collection.typed)
            rest = set(random.Random(seed).sample(ids, len(ids) // 2))
            before.append(collection.both(library, rest))
            library.decide(
                Verdict("accept" if photo in relevant else "reject", tag, photo)
                for tag, relevant in collection.truths[TRUTHS[0]].items()
                if library.tagging.find(tag) is not None
                for photo in [hit.photo for hit in library.search(tag, None) if hit.photo not in rest][:REVIEWED]
            )
            try:
                after.append(collection.both(collection.run(), rest))
            finally:
                library.undo()
        row(f"{label}, before", *paired(*np.mean(before, axis=0)))
        row(f"{label}, after", *paired(*np.mean(after, axis=0)))


if __name__ == "__main__":
    sections = {section.__name__: section for section in (parts, names, audit, verdicts)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("sections", nargs="*", default=list(sections))
    parser.add_argument("--workspace", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (folder := arguments.workspace or Path(scratch)).mkdir(exist_ok=True)
        for section in arguments.sections:
            sections[section](arguments.data, folder)
