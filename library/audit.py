"""What looks wrong with a collection's tags."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np

from tagscout.core.arrays import Floats, Ints, Sparse, best, blocks, lookup, rows_of
from tagscout.core.errors import unknown
from tagscout.core.findings import PREDICTABLE, VOTERS
from tagscout.core.graphs import kept
from tagscout.core.spelling import Apart
from tagscout.core.text import counted
from tagscout.library.tags import Tagging, check_top

Kind = Literal["wrong", "missing", "variant", "unjudged"]
KINDS: tuple[Kind, ...] = ("wrong", "missing", "variant", "unjudged")
LIKELY = 0.9  # a tag is called missing from this share of its usual score
FEW = 5  # photos
AT_ONCE = 1000


class Finding(NamedTuple):
    """A tag that is likely `wrong` on a photo or `missing` from it, a spelling `variant`, or one left `unjudged`."""

    kind: Kind
    photo: str | None
    tag: str
    score: float  # how sure, in 0..1; for an unjudged tag, its held-out AUC
    reason: str
    into: str | None = None  # what to merge a variant into


def audit(tagging: Tagging, top: int | None = 100, tag: str | None = None, kind: str | None = None) -> list[Finding]:
    """Up to `top` findings of each kind, or of one, surest first; about one `tag`, if given. Verdicts settle them."""
    check_top(top)
    if kind not in (None, *KINDS):
        raise unknown("kind", str(kind), KINDS)
    tags = np.arange(tagging.known) if tag is None else tagging.members(tagging.number(tag))
    found = {
        "wrong": _pairs(tagging, "wrong", tags),
        "missing": _pairs(tagging, "missing", tags),
        "variant": _variants(tagging, tags),
        "unjudged": _unjudged(tagging, tags),
    }
    return [finding for name in KINDS if kind in (None, name) for finding in islice(found[name], top)]


def doubts(tagging: Tagging, kind: str, tags: Ints) -> Sparse:
    """These tags × photos: how sure the run was that the tag is "wrong" there, or "missing", before any verdict."""
    if kind == "wrong":
        return tagging.findings.wrong[tags]
    proposed = tagging.findings.missing[tags]
    return kept(proposed, proposed.data >= LIKELY * tagging.findings.usual[tags[rows_of(proposed)]])


def _pairs(tagging: Tagging, kind: Kind, rows: Ints) -> Iterator[Finding]:
    sureness = doubts(tagging, kind, rows)
    tags, said = rows[rows_of(sureness)], set()
    for part in _best_first(sureness.data):
        photos, standing = sureness.indices[part], tagging.standing[tags[part]]
        near = tagging.snapshot.neighbours.photos[photos, :VOTERS]
        has = _have(tagging, np.c_[photos, near], standing)
        open_ = (has[:, 0] == (kind == "wrong")) & (lookup(tagging.verdicts, photos, standing) == 0)
        ids, names = tagging.snapshot.ids(photos), tagging.names(standing)
        for at in np.flatnonzero(open_ & (tagging.uses[standing] > 0)):
            if (ids[at], names[at]) not in said:  # two merged spellings may both have found it
                said.add((ids[at], names[at]))
                others = counted(tagging.uses[standing[at]] - has[at, 0], "other photo" if has[at, 0] else "photo")
                reason = (
                    f"looks {'unlike' if has[at, 0] else 'like'} the {others} with this tag; "
                    f"{has[at, 1:].sum() or 'none'} of its {np.sum(near[at] >= 0)} nearest had it"
                )
                yield Finding(kind, ids[at], names[at], float(sureness.data[part[at]]), reason)


def _best_first(scores: Floats) -> Iterator[Ints]:
    """Positions in blocks. Few callers get past the first, so the rest are sorted only then."""
    yield best(scores, AT_ONCE)
    yield from blocks(best(scores, None)[AT_ONCE:], AT_ONCE)


def _have(tagging: Tagging, photos: Ints, tags: Ints) -> np.ndarray:
    """Whether each photo in a row has that row's tag."""
    pairs, width = tagging.pairs(np.setdiff1d(photos, -1)), np.int64(len(tagging.standing))
    return np.isin(photos * width + tags[:, None], pairs.photos * width + pairs.tags)


def _variants(tagging: Tagging, tags: Ints) -> Iterator[Finding]:
    rare, common, apart = tagging.findings.variants.T
    same = apart == Apart.ACCENTS
    into, uses = tagging.standing[common], tagging.uses
    open_ = (tagging.standing[rare] == rare) & (into != rare) & (uses[rare] > 0) & (uses[into] > 0)
    seen = tagging.findings.predictable[common] >= PREDICTABLE
    # A slip is rare beside the tag that was meant.
    scores = np.where(same, 1, np.where(seen, 0.6, 0.2) + 0.35 * uses[into] / np.maximum(uses[into] + uses[rare], 1))
    listed, said = np.flatnonzero(open_ & (np.isin(rare, tags) | np.isin(common, tags))), set()
    dismissed = {frozenset(map(tagging.find, two)) for two in tagging.decisions.apart}
    for at in listed[np.lexsort((-uses[into[listed]], -scores[listed]))]:
        if rare[at] not in said and {rare[at], into[at]} not in dismissed:
            said.add(rare[at])
            why = "one letter apart, on pictures that look alike" if seen[at] else "one letter apart"
            why = "the same but for accents or separators" if same[at] else why
            reason = f"{why}; {counted(uses[rare[at]], 'photo')} against {uses[into[at]]:,}"
            tag, target = tagging.names([rare[at], into[at]])
            yield Finding("variant", None, tag, float(scores[at]), reason, target)


def _unjudged(tagging: Tagging, tags: Ints) -> Iterator[Finding]:
    """Commonest first."""
    aucs, uses = tagging.findings.predictable, tagging.uses
    tags = tags[~(aucs[tags] >= PREDICTABLE) & (uses[tags] > 0)]
    for tag in tags[best(uses[tags], None)]:
        if np.isnan(aucs[tag]):
            why = "this run has no evidence from pictures"
        else:
            why = "too few to tell" if uses[tag] < FEW else "pictures do not predict it well enough"
        reason = f"{counted(uses[tag], 'photo')}; {why}"
        yield Finding("unjudged", None, tagging.names([tag])[0], float(np.nan_to_num(aucs[tag], nan=0.5)), reason)
