"""The photos worth scoring, where a collection is too large to score them all."""

import numpy as np

from tagscout.core.arrays import Floats, Ints, best
from tagscout.library.tags import Tagging

LEAST = 100  # photos from each source, however few are wanted
NEAR = 3  # neighbours tried for each of them
PLENTY = 4  # carriers for each, from which a photo seldom gets ahead by its other tags alone
COMPANY = 10_000  # carriers of other tags that are looked at


def for_tag(tagging: Tagging, tag: int, carriers: Ints, scores: Floats, top: int, finds: bool) -> Ints:
    """A tag's best carriers. If it `finds` others too: those that the run proposed, or that have tags linked to it."""
    top = max(top, LEAST)
    leading = carriers[best(scores, top)]
    if not finds:
        return leading
    members, wanted = tagging.members(tag), top + len(tagging.judged(tag)[0])
    missing = tagging.findings.missing[members]
    leading = np.r_[leading, missing.indices[best(missing.data, wanted)]]
    if len(carriers) > PLENTY * top:
        return leading
    return np.r_[leading, _in_company(tagging, members, carriers, 2 * top)]


def around(tagging: Tagging, leading: Ints, tried: Ints, top: int) -> Ints:
    """The photos not yet `tried` that are most often near the best so far, ascending."""
    near, votes = np.unique(tagging.snapshot.neighbours.photos[leading], return_counts=True)
    new = (near >= 0) & ~np.isin(near, tried, assume_unique=True, kind="sort")
    return np.sort(near[new][best(votes[new], NEAR * max(top, LEAST))])


def _in_company(tagging: Tagging, tags: Ints, carriers: Ints, count: int) -> Ints:
    """Photos other than `carriers` whose own tags are most strongly linked to these."""
    graph, typed = tagging.snapshot.output("tag_graph"), tagging.findings.carriers
    links = graph[tags]
    linked = links.indices
    weights = links.data / np.sqrt(graph.indptr[linked + 1] - graph.indptr[linked])  # about as eq. 2 scales them
    order = best(weights, None)
    order = order[np.cumsum(typed.indptr[linked[order] + 1] - typed.indptr[linked[order]]) <= COMPANY]
    theirs = typed[linked[order]]
    photos, places = np.unique(theirs.indices, return_inverse=True)
    support = np.bincount(places, theirs.data * np.repeat(weights[order], np.diff(theirs.indptr)))
    return photos[best(support * ~np.isin(photos, carriers), count)]
