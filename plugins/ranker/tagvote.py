"""Neighbour voting (Li, Snoek and Worring, 2008): the paper's KNN."""

from dataclasses import dataclass

import numpy as np

from tagscout.core.arrays import Floats, Ints, Sparse, lookup, rows_of
from tagscout.core.collection import Collection
from tagscout.core.errors import check_number, check_whole
from tagscout.core.protocols.running import Spread
from tagscout.core.protocols.tags import Problem, Ranking
from tagscout.plugins.ranker.nearby import nearest

VOTES_AT_ONCE = 1 << 22


@dataclass(frozen=True)
class TagVote:
    """The share of a photo's k nearest that carry the tag, less the tag's share of all photos; then (1 + that) / 2.

    The photo's own tags lead by about the share `own` of the votes, which helps a search among all photos.
    An owner votes once, with their nearest photo, unless the collection has too few owners to fill a ballot.
    Cost: k look-ups a pair.
    """

    k: int
    own: float

    def __post_init__(self) -> None:
        check_whole("ranker.k", self.k, 1)
        check_number("ranker.own", self.own, most=1)

    def rank(self, problem: Problem, spread: Spread) -> Ranking:
        tags = problem.collection.tags
        voters = nearest(problem, self.k).photos
        if len(problem.collection.facets["owner"].names) > self.k:
            voters = _one_each(voters, problem.collection)
        learned = {"voters": voters, "shares": problem.collection.uses() / tags.shape[0]}
        votes = _vote(tags, rows_of(tags), tags.indices, **learned)
        return Ranking((1 - self.own / 2) * votes + self.own / 2, learned=learned)

    def guess(self, problem: Problem, ranking: Ranking, photos: Ints, tags: Ints) -> Floats:
        votes = _vote(problem.collection.tags, photos, tags, **ranking.learned)
        return (1 - self.own / 2) * votes * problem.index.present[photos]


def _one_each(voters: Ints, collection: Collection) -> Ints:
    """Strike each voter whose owner already has a nearer one."""
    members = collection.facets["owner"].members
    owners = -1 - np.arange(len(collection))  # a photo without an owner is its own
    owners[rows_of(members)] = members.indices
    order = np.argsort(owners[voters], axis=1, kind="stable")
    ordered = np.take_along_axis(voters, order, axis=1)
    ordered[:, 1:][np.diff(owners[ordered], axis=1) == 0] = -1
    return ordered


def _vote(typed: Sparse, photos: Ints, tags: Ints, voters: Ints, shares: Floats) -> Floats:
    scores, step = np.empty(len(photos), np.float32), max(1, VOTES_AT_ONCE // max(1, voters.shape[1]))
    for part in (slice(start, start + step) for start in range(0, len(photos), step)):
        ballot = voters[photos[part]]
        carries = lookup(typed, ballot.ravel(), np.repeat(tags[part], ballot.shape[1])).reshape(ballot.shape) > 0
        votes, cast = (carries & (ballot >= 0)).sum(axis=1), (ballot >= 0).sum(axis=1)
        scores[part] = (1 + np.where(cast > 0, votes / np.maximum(cast, 1) - shares[tags[part]], 0)) / 2
    return scores
