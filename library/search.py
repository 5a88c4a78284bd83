"""Search by one tag, several, or any words."""

from functools import reduce
from typing import NamedTuple

import numpy as np

from tagscout.core.arrays import Bools, Floats, Ints, best, sample
from tagscout.core.index import Index
from tagscout.core.nearest import products
from tagscout.core.protocols.tags import Guesser, TagTexts
from tagscout.library import shortlist
from tagscout.library.query import parse
from tagscout.library.tags import Tagging, check_top

SCANNED = 20_000  # up to this many photos, all are scored; above it, a shortlist
STEPS = 4  # at most, from the best photos on the shortlist to their neighbours
JOINT = 2000  # for several tags: photos that have them all, and photos that have the rarest
FLOOR = 0.02  # what a photo gets for a part of the query that it lacks
REJECTED = -1  # as a score


class Hit(NamedTuple):
    photo: str
    score: float
    typed: bool  # it carries every tag of the query; otherwise it was found


def search(tagging: Tagging, text: str, top: int | None = 20, tagged_only: bool = False) -> list[Hit]:
    photos, scores, typed = ranked(tagging, text, top, tagged_only)
    return list(map(Hit, tagging.snapshot.ids(photos), scores.tolist(), typed.tolist()))


def ranked(tagging: Tagging, text: str, top: int | None, tagged_only: bool) -> tuple[Ints, Floats, Bools]:
    """`search` as arrays. Several tags score their geometric mean, and the words as a whole count as much again."""
    check_top(top)
    query, run = parse(tagging, text), tagging.snapshot
    positional = run.config["search"]["order"] == "position"
    carriers = [(by_position if positional else Tagging.carriers)(tagging, tag) for tag in query.tags]
    phrase = _phrase(tagging, query.text) if query.unknown or len(query.tags) > 1 else None
    finds = not tagged_only and not positional and isinstance(run.plugin("ranker"), Guesser)

    def score(photos: Ints) -> Floats:
        parts = [_scores(tagging, tag, *pair, photos, finds) for tag, pair in zip(query.tags, carriers, strict=True)]
        words = [_likeness(run.index, *phrase, photos)] if phrase else []
        return _mean([_mean(parts), *words] if parts else words)

    if not carriers and not phrase:
        return np.zeros(0, np.int32), np.zeros(0, np.float32), np.zeros(0, bool)
    having = sorted((photos for photos, _ in carriers), key=len) or [np.zeros(0, np.int32)]
    with_all = reduce(lambda some, others: some[_places(others, some)[1]], having)
    if tagged_only or top is None or len(run.collection) <= max(SCANNED, 100 * top):
        photos = with_all if tagged_only else np.arange(len(run.collection))
        scores = score(photos)
    else:
        lists = [shortlist.for_tag(tagging, t, *pair, top, finds) for t, pair in zip(query.tags, carriers, strict=True)]
        lists += [sample(with_all, JOINT), sample(having[0], JOINT)] if len(having) > 1 else []
        lists += [run.index.nearest(phrase[0][None], 4 * top).photos[0]] if phrase else []
        scores = score(photos := np.setdiff1d(np.concatenate(lists), -1))
        for _ in range(STEPS if finds else 0):
            more = shortlist.around(tagging, photos[best(scores, max(top, shortlist.LEAST))], photos, top)
            photos, scores = np.r_[photos, more], np.r_[scores, score(more)]
            if best(scores, top).max(initial=-1) < len(photos) - len(more):  # none of them is among the best
                break

    typed = _places(with_all, photos)[1]
    shown = np.flatnonzero((scores != REJECTED) & (typed | (scores > 0) | (top is None)))
    shown = shown[best(scores[shown], top)]
    return photos[shown], scores[shown], typed[shown]


def _mean(parts: list[Floats]) -> Floats:
    """A geometric mean in which a 0 does not wipe out the rest, though a rejection does."""
    if len(parts) == 1:
        return parts[0]
    mean = np.exp(np.log(np.maximum(parts, 0) + FLOOR).mean(axis=0)) - FLOOR
    return np.where(np.min(parts, axis=0) == REJECTED, REJECTED, np.clip(mean, 0, 1) * np.any(parts, axis=0))


def _places(ordered: Ints, photos: Ints) -> tuple[Ints, Bools]:
    """Where each photo stands in an ascending array, and whether it is there."""
    places = np.searchsorted(ordered, photos.astype(ordered.dtype)).clip(max=len(ordered) - 1)
    return places, (ordered[places] == photos) if len(ordered) else np.zeros(len(photos), bool)


def _scores(tagging: Tagging, tag: int, carriers: Ints, theirs: Floats, photos: Ints, finds: bool) -> Floats:
    """A tag's score on each photo."""
    scores, (places, typed) = np.zeros(len(photos), np.float32), _places(carriers, photos)
    scores[typed] = theirs[places[typed]]
    for member in tagging.members(tag) if finds and not typed.all() else ():
        others = photos[~typed]
        scores[~typed] = np.maximum(scores[~typed], tagging.guess(others, np.full(len(others), member)))
    judged, signs = tagging.judged(tag)
    scores[_places(judged[signs < 0], photos)[1]] = REJECTED
    return scores


def by_position(tagging: Tagging, tag: int) -> tuple[Ints, Floats]:
    """Equation 13, r = −(the tag's rank on the photo) + 1 / (its number of tags), brought into 0..1 as 1 / (1 − r)."""
    photos, _ = tagging.carriers(tag)
    pairs = tagging.pairs(photos)
    counts = np.unique(pairs.photos, return_counts=True)[1]
    return photos, 1 / (1 + pairs.ranks[pairs.tags == tag] - 1 / counts)


def _phrase(tagging: Tagging, text: str) -> tuple[Floats, float] | None:
    """A direction for any words, at a deviation of 1 over the photos, and its mean there. None without a text tower."""
    run = tagging.snapshot
    texts: TagTexts = run.output("tag_texts", TagTexts)
    if not texts.tower:
        return None
    prompt = run.config["tag_texts"]["prompt"].replace("TAG", text)
    direction = texts.centred(run.plugin("features").embed_texts([prompt]))[0]
    usual = products(direction[None], run.index.vectors, sample(np.flatnonzero(run.index.present), 1024))[0]
    deviation = max(float(usual.std()), 0.005)  # a few photos say little of the spread
    return direction / deviation, float(usual.mean()) / deviation


def _likeness(index: Index, direction: Floats, usual: float, photos: Ints) -> Floats:
    """How well some photos fit a `_phrase`, in 0..1."""
    deviations = products(direction[None], index.vectors, photos)[0] - usual
    return index.present[photos] / (1 + np.exp(np.minimum(2 - deviations / 2, 30)))
