"""What a run prepares from its ranking, so that search and the audit answer at once."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self, TypeAlias

import numpy as np
from scipy.sparse import csr_array, vstack

from tagscout.core.arrays import Bools, Floats, Ints, Sparse, blocks, lookup, rows_of, with_data
from tagscout.core.graphs import kept, product, strongest
from tagscout.core.protocols.running import Spread, serial
from tagscout.core.protocols.tags import Guesser, Problem, Ranker, Ranking
from tagscout.core.spelling import Apart, variants

Guess: TypeAlias = Callable[[Ints, Ints], Floats]

PREDICTABLE = 0.85  # the held-out AUC from which a tag is judged by its pictures
VOTERS, PROPOSED = 10, 3  # a photo's nearest propose this many tags that it may lack
WRONG = 0.5  # a typed pair is doubted under this share of its tag's usual odds
PHOTOS_AT_ONCE = 1 << 15
WITNESSES = 10  # photos of a tag that are asked whether they show its variant


@dataclass(frozen=True)
class Findings:
    """Pairs here are the source's own, before verdicts. Those are laid over them, and so can be undone at once."""

    scores: Sparse  # photos × tags: the score of each pair that the source has
    carriers: Sparse  # the same, tags × photos
    predictable: Floats  # each tag's held-out AUC; NaN if the prior gives none
    usual: Floats  # each tag's median score
    wrong: Sparse  # tags × photos: how sure, in 0..1, that a typed tag does not describe the picture
    missing: Sparse  # tags × photos: the scores of untyped pairs that neighbours proposed
    variants: Ints  # rows of a rarer tag, a commoner one, and how they are `Apart`

    @classmethod
    def of(cls, problem: Problem, ranker: Ranker, ranking: Ranking, standing: Ints, spread: Spread = serial) -> Self:
        """`standing` has the tag that each was merged into, or itself."""
        typed, ranked = problem.collection.typed, with_data(problem.collection.tags, ranking.scores)
        guess, by_looks = guesser(problem, ranker, ranking), partial(problem.prior.guess, problem, problem.learned)
        photos, tags = rows_of(typed), standing[typed.indices]
        scores = lookup(ranked, photos, tags).astype(np.float32)
        # Where a verdict settled the score, keep what would be left without it.
        settled = np.flatnonzero(lookup(problem.collection.verdicts, photos, tags))
        scores[settled] = guess(photos[settled], tags[settled])

        predictable = problem.learned.get("predictable", np.full(typed.shape[1], np.nan, np.float32))
        judged, initial = predictable >= PREDICTABLE, with_data(ranked, problem.initial)
        usual_prior = _medians(initial)
        share = _odds(initial.data) / _odds(usual_prior)[initial.indices]
        doubted = (share < WRONG) & judged[initial.indices] & problem.index.present[rows_of(initial)]
        return cls(
            scores=with_data(typed, scores),
            carriers=with_data(typed, scores).T.tocsr(),
            predictable=predictable,
            usual=_medians(ranked),
            wrong=kept(with_data(initial, (1 - share).astype(np.float32)), doubted).T.tocsr(),
            missing=_proposed(problem, judged, guess, spread).T.tocsr(),
            variants=_variants(problem, judged, usual_prior, by_looks),
        )


def guesser(problem: Problem, ranker: Ranker, ranking: Ranking) -> Guess:
    """What scores untyped pairs: the ranker if it can, else the prior."""
    if isinstance(ranker, Guesser):
        return partial(ranker.guess, problem, ranking)
    return partial(problem.prior.guess, problem, problem.learned)


def _odds(scores: Floats) -> Floats:
    scores = np.clip(scores, 1e-6, 1 - 1e-6)
    return scores / (1 - scores)


def _medians(pairs: Sparse) -> Floats:
    """Of each tag's values, which lie in 0..1: the lower median; 0 for a tag without any."""
    sizes = np.bincount(pairs.indices, minlength=pairs.shape[1])
    ordered = np.r_[np.sort(2.0 * pairs.indices + pairs.data), 0]
    return (ordered[np.where(sizes > 0, np.cumsum(sizes) - 1 - sizes // 2, -1)] % 2).astype(np.float32)


def _proposed(problem: Problem, judged: Bools, guess: Guess, spread: Spread) -> Sparse:
    """photos × tags: for each photo, the few judged tags that it lacks and its nearest photos have most, scored."""
    tags = problem.collection.tags
    offered = kept(with_data(tags, problem.collection.rarity()[tags.indices]), judged[tags.indices])

    def propose(photos: Ints) -> Sparse:
        near = problem.neighbours.photos[photos, :VOTERS]
        found = near >= 0
        ballots = np.ones(found.sum(), np.float32), near[found], np.r_[0, found.sum(axis=1).cumsum()].astype(np.int32)
        votes = product(csr_array(ballots, (len(photos), tags.shape[0])), offered)
        votes = strongest(kept(votes, lookup(tags[photos], rows_of(votes), votes.indices) == 0), PROPOSED)
        return with_data(votes, guess(photos[rows_of(votes)], votes.indices).astype(np.float32))

    return vstack(list(spread(propose, blocks(problem.index.tour, PHOTOS_AT_ONCE))), "csr")[problem.index.turns]


def _variants(problem: Problem, judged: Bools, usual: Floats, by_looks: Guess) -> Ints:
    """Near spellings count if the rarer's photos look like the commoner's, or, where looks cannot tell, if long."""
    keys, carriers = problem.collection.vocabulary.keys, problem.collection.tags.T.tocsr()
    uses, pairs = np.diff(carriers.indptr), np.array(list(variants(keys.to_pylist())), np.int32).reshape(-1, 3)
    swap = uses[pairs[:, 0]] > uses[pairs[:, 1]]
    pairs[swap] = pairs[swap][:, [1, 0, 2]]
    pairs = pairs[uses[pairs[:, 0]] > 0]
    rare, common, apart = pairs.T

    asked = np.where(judged[common], np.minimum(uses[rare], WITNESSES), 0)
    pair = np.repeat(np.arange(len(pairs)), asked)
    nth = np.arange(len(pair)) - np.repeat(np.cumsum(asked) - asked, asked)
    photos = carriers.indices[carriers.indptr[rare[pair]] + nth * uses[rare[pair]] // asked[pair]]
    looks = np.bincount(pair, by_looks(photos, common[pair]), len(pairs)) / np.maximum(asked, 1)
    alike = _odds(looks) >= WRONG**2 * _odds(usual[common])
    return pairs[(apart == Apart.ACCENTS) | np.where(judged[common], alike, apart == Apart.SLIP)]
