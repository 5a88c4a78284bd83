"""Search by one tag, several, or any words."""

import re
from functools import reduce
from typing import NamedTuple

import numpy as np

from tagscout.core.arrays import Bools, Floats, Ints, best, sample
from tagscout.core.errors import UserError
from tagscout.core.nearest import products
from tagscout.core.protocols.tags import Guesser, TagTexts
from tagscout.core.text import fold
from tagscout.library.tags import Tagging, check_top

MOST_CHARACTERS, MOST_TAGS = 1000, 12  # in a query
LONGEST_TAG = 6  # words, within a longer query
SCANNED = 20_000  # up to this many photos, all are scored; above it, a shortlist
SHORTLIST, LEAST_LISTED = 4, 100  # neighbours tried for each result wanted, and as if at least this many were
JOINT = 2000  # for several tags: photos that have them all, and photos that have the rarest
FLOOR = 0.02  # what a photo gets for a part of the query that it lacks


class Hit(NamedTuple):
    photo: str
    score: float
    typed: bool  # it carries every tag of the query; otherwise it was found


class Query(NamedTuple):
    text: str
    tags: list[int]
    unknown: list[str]  # words that are no tag


def parse(tagging: Tagging, text: str) -> Query:
    """The whole text if that is a tag; else the longest runs of words that are. Commas and semicolons end a run."""
    if len(text) > MOST_CHARACTERS or not fold(text):
        raise UserError(f"Give a tag or some words to search for, in at most {MOST_CHARACTERS:,} characters.")
    text = fold(text.encode(errors="replace").decode())
    if (whole := tagging.find(text)) is not None:
        return Query(text, [whole], [])
    tags, unknown = [], []
    for words in map(str.split, re.split("[,;]", text)):
        while words:
            runs = ((count, tagging.find(" ".join(words[:count]))) for count in range(LONGEST_TAG, 0, -1))
            count, tag = next(((count, tag) for count, tag in runs if tag is not None), (1, None))
            if tag is None:
                unknown.append(words[0])
            elif tag not in tags:
                tags.append(tag)
            words = words[count:]
    if len(tags) > MOST_TAGS:
        raise UserError(f"That query has {len(tags)} tags. Search for at most {MOST_TAGS} at once.")
    return Query(text, tags, unknown)


def misses(tagging: Tagging, text: str) -> dict[str, list[str]]:
    """The words that are no tag, each with its near spellings. The whole text stands for them if it has some."""
    query = parse(tagging, text)
    if len(query.unknown) > 1 and (near := tagging.near_spellings(query.text)):
        return {query.text: near}
    words = [word for word in query.unknown if len(word) > 3 or word == query.text]  # not "a", "on" or "the"
    return {word: tagging.near_spellings(word) for word in words[:MOST_TAGS]}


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

    having = [photos for photos, _ in carriers] or [np.zeros(0, np.int32)]
    with_all = reduce(lambda some, others: some[_places(others, some)[1]], sorted(having, key=len))
    if tagged_only:
        photos = with_all
    elif top is None or len(run.collection) <= max(SCANNED, 100 * top):
        photos = np.arange(len(run.collection))
    else:
        lists = [_shortlist(tagging, tag, *pair, top, finds) for tag, pair in zip(query.tags, carriers, strict=True)]
        lists += [sample(part, JOINT) for part in (with_all, min(having, key=len)) if len(having) > 1]
        lists += [] if phrase is None else [run.index.nearest(phrase[0][None], SHORTLIST * top).photos[0]]
        photos = np.setdiff1d(np.concatenate([with_all[:0], *lists]), -1)

    parts = [_scores(tagging, tag, *pair, photos, finds) for tag, pair in zip(query.tags, carriers, strict=True)]
    scores, allowed = _mean([np.maximum(part, 0) for part in parts], len(photos)), np.ones(len(photos), bool)
    for part in parts:
        allowed &= part >= 0
    if phrase is not None:
        vectors, (direction, usual) = run.index.vectors, phrase
        deviations = (
            vectors @ direction if len(photos) == len(vectors) else products(direction[None], vectors, photos)[0]
        )
        words = run.index.present[photos] / (1 + np.exp(np.minimum(2 - (deviations - usual) / 2, 30)))
        scores = _mean([scores, words], len(photos)) if parts else words
    typed = _places(with_all, photos)[1]
    shown = np.flatnonzero(allowed & (typed | (scores > 0)))
    shown = shown[best(scores[shown], top)]
    return photos[shown], scores[shown], typed[shown]


def _mean(parts: list[Floats], count: int) -> Floats:
    """A geometric mean in which a 0 does not wipe out the rest."""
    if len(parts) < 2:
        return parts[0] if parts else np.zeros(count, np.float32)
    mean = np.exp(np.log(np.add(parts, FLOOR)).mean(axis=0)) - FLOOR
    return np.clip(mean, 0, 1) * np.any(parts, axis=0)


def _places(ordered: Ints, photos: Ints) -> tuple[Ints, Bools]:
    """Where each photo stands in an ascending array, and whether it is there."""
    places = np.searchsorted(ordered, photos.astype(ordered.dtype)).clip(max=len(ordered) - 1)
    return places, (ordered[places] == photos) if len(ordered) else np.zeros(len(photos), bool)


def _scores(tagging: Tagging, tag: int, carriers: Ints, theirs: Floats, photos: Ints, finds: bool) -> Floats:
    """A tag's score on each photo; -1 where it was rejected."""
    scores, (places, typed) = np.zeros(len(photos), np.float32), _places(carriers, photos)
    scores[typed] = theirs[places[typed]]
    for member in tagging.members(tag) if finds and not typed.all() else ():
        others = photos[~typed]
        scores[~typed] = np.maximum(scores[~typed], tagging.guess(others, np.full(len(others), member)))
    judged, signs = tagging.judged(tag)
    scores[_places(judged[signs < 0], photos)[1]] = -1
    return scores


def _shortlist(tagging: Tagging, tag: int, carriers: Ints, scores: Floats, top: int, finds: bool) -> Ints:
    """A tag's best carriers, the best photos that the run proposed it for, and those most often near them."""
    top = max(top, LEAST_LISTED)
    leading = carriers[best(scores, top)]
    if not finds:
        return leading
    missing, wanted = tagging.findings.missing[tagging.members(tag)], top + len(tagging.judged(tag)[0])
    leading = np.r_[leading, missing.indices[best(missing.data, wanted)]]
    near, votes = np.unique(tagging.snapshot.neighbours.photos[leading], return_counts=True)
    others = ~_places(carriers, near)[1]
    return np.r_[leading, near[others][best(votes[others], SHORTLIST * top)]]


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
