"""Tags that a photo lacks."""

from typing import NamedTuple

import numpy as np

from tagscout.core.arrays import Floats, Ints, best
from tagscout.library.hunts import examples as hunt_examples
from tagscout.library.tags import Tagging, check_top

CANDIDATES = 100  # from the prior and from the tag graph, beside the neighbours' tags


class Suggestion(NamedTuple):
    tag: str
    score: float


def suggest(tagging: Tagging, photo_or_file: hunt_examples.Given, top: int | None = 10) -> list[Suggestion]:
    """For a photo of the collection or any picture file, best first. A tag that it has or was denied is left out."""
    check_top(top)
    run = tagging.snapshot
    [example] = hunt_examples.load(run, hunt_examples.resolve(run, photo_or_file, None))
    k = max(min(run.config["suggest"]["k"], len(run.collection)), run.neighbours.photos.shape[1])
    if example.photo is None:
        assert example.vector is not None and example.row is not None
        vector, settled = example.vector, [tagging.find(tag) for tag in example.row["tags"][0].as_py()]
        near = run.index.nearest(vector[None], k).photos[0]
    else:
        row = np.array([example.photo])
        vector, settled = run.index.vectors[example.photo], [*tagging.pairs(row).tags, *tagging.verdicts[row].indices]
        near = run.neighbours.photos[example.photo]
        if k > len(near) and run.index.present[example.photo]:
            near = run.index.nearest(vector[None], k + 1).photos[0]
            near = near[near != example.photo][:k]
    near = near[near >= 0]

    scores: Floats = np.zeros(len(tagging.standing))
    if run.config["suggest"]["method"] == "score":
        np.maximum.at(scores, tagging.standing[: tagging.known], _scored(tagging, example.photo, vector, near))
    if not scores.any():  # a uniform prior has no opinion
        scores = _voted(tagging, near)
    scores[[tag for tag in settled if tag is not None]] = 0
    tags = np.flatnonzero((scores > 0) & (tagging.uses > 0))
    tags = tags[best(scores[tags], top)]
    return list(map(Suggestion, tagging.names(tags), scores[tags].tolist()))


def _scored(tagging: Tagging, photo: int | None, vector: Floats, near: Ints) -> Floats:
    """A score for each of the run's tags; 0 for those not worth trying."""
    problem = tagging.problem
    by_looks = problem.prior.describe(problem, problem.learned, vector, near) if len(near) else np.zeros(tagging.known)
    if photo is None:
        return by_looks
    tags, scores = problem.collection.tags, np.zeros(tagging.known)
    linked = problem.tag_graph[tags[[photo]].indices].sum(axis=0)
    tried = np.unique(np.r_[tags[near].indices, best(by_looks, CANDIDATES), best(linked, CANDIDATES)])
    scores[tried] = tagging.guess(np.full(len(tried), photo), tried)
    return scores


def _voted(tagging: Tagging, near: Ints) -> Floats:
    """The share of the k nearest photos that have each tag among their best h (Zhuang and Hoi, section 4.5)."""
    k, h = (tagging.snapshot.config["suggest"][name] for name in "kh")
    pairs = tagging.pairs(near[:k])
    return np.bincount(pairs.tags[pairs.ranks <= h], minlength=len(tagging.standing)) / max(1, len(near[:k]))
