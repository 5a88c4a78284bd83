"""A run's ranked tags, with people's verdicts laid over them."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tagscout.core.arrays import Floats, Ints, Sparse, best, lookup, rows_of
from tagscout.core.errors import UserError, check_whole
from tagscout.core.findings import Findings, Guess, guesser
from tagscout.core.protocols.tags import Problem, Ranking
from tagscout.core.spelling import nearest_spellings
from tagscout.core.text import fold
from tagscout.core.verdicts import Decisions
from tagscout.library.snapshot import Snapshot


class RankedTag(NamedTuple):
    tag: str
    score: float
    position: int | None  # where it was typed, from 1; None if only a verdict put it there
    accepted: bool


class Pairs(NamedTuple):
    """Photos' tags as columns, photo by photo, best first."""

    photos: Ints
    tags: Ints
    ranks: Ints  # from 1
    scores: Floats
    positions: Floats  # inf where the tag was not typed
    accepted: np.ndarray


class Tagging:
    """A snapshot as of some verdicts, which may be newer than it. Tags that only they know follow the run's own."""

    def __init__(self, snapshot: Snapshot, decisions: Decisions | None = None) -> None:
        self.snapshot, self.decisions = snapshot, decisions or Decisions()
        self.findings: Findings = snapshot.output("findings", Findings)
        self._vocabulary = snapshot.collection.vocabulary
        self.known = len(self._vocabulary)  # how many tags the run knew
        self._numbers = {key: self._vocabulary.find(key) for key in self.decisions.spellings}
        self._new = [key for key, number in self._numbers.items() if number is None]
        self._numbers |= {key: number for number, key in enumerate(self._new, self.known)}
        self.standing = self.decisions.standing(self.known + len(self._new), self._number)

    def _number(self, key: str) -> int | None:
        return self._numbers[key] if key in self._numbers else self._vocabulary.find(key)

    @cached_property
    def verdicts(self) -> Sparse:
        """photos × tags: 1 accepted, -1 rejected."""
        return self.decisions.matrix(self.snapshot.photos["id"], len(self.standing), self._number)

    @cached_property
    def uses(self) -> Ints:
        """How many photos have each tag; one that was typed in two merged spellings counts twice."""
        uses = np.bincount(self.standing[: self.known], np.diff(self.findings.carriers.indptr), len(self.standing))
        photos = np.unique(rows_of(self.verdicts))
        for tags, sign in (self.standing[self.findings.scores[photos].indices], -1), (self.pairs(photos).tags, 1):
            uses += sign * np.bincount(tags, minlength=len(uses))
        return uses.astype(np.int64)

    @cached_property
    def spellings(self) -> pa.Array:
        new = pa.array([self.decisions.spellings[key] for key in self._new], pa.string())
        return pa.concat_arrays([self._vocabulary.spellings, new]) if self._new else self._vocabulary.spellings

    def names(self, tags: Ints | Sequence[int]) -> list[str]:
        return self.spellings.take(pa.array(tags, pa.int64())).to_pylist()

    def find(self, text: str) -> int | None:
        """The number of the tag that stands for this one, in any spelling, if the source or a verdict has it."""
        key = self.decisions.key(text)
        number = self._number(key)
        if number is None or key in self._numbers:
            return number
        return number if np.ptp(self.findings.carriers.indptr[number : number + 2]) else None

    def members(self, tag: int) -> Ints:
        """The run's tags that this one stands for."""
        return np.flatnonzero(self.standing[: self.known] == tag)

    def pairs(self, photos: Ints) -> Pairs:
        """The tags of these photos: merged, without the rejected, and with the accepted at a score of 1."""
        typed, verdicts = self.findings.scores[photos], self.verdicts[photos]
        rows, tags = np.r_[rows_of(typed), rows_of(verdicts)], np.r_[self.standing[typed.indices], verdicts.indices]
        positions = np.r_[self.snapshot.collection.typed[photos].data, np.full(verdicts.nnz, np.inf, np.float32)]
        said = lookup(verdicts, rows, tags)
        scores = np.where(said > 0, np.float32(1), np.r_[typed.data, np.zeros(verdicts.nnz, np.float32)])
        order = np.lexsort((positions, -scores, rows))
        if self.decisions.pairs or self.decisions.merged:
            order = order[said[order] >= 0]
            pair = rows[order].astype(np.int64) * len(self.standing) + tags[order]
            order = order[np.sort(np.unique(pair, return_index=True)[1])]
        rows = rows[order]
        ranks = np.arange(1, len(rows) + 1) - np.searchsorted(rows, rows)
        return Pairs(photos[rows], tags[order], ranks, scores[order], positions[order], said[order] > 0)

    def carriers(self, tag: int) -> tuple[Ints, Floats]:
        """The photos that have a tag, ascending, and its score on each."""
        typed, (judged, signs) = self.findings.carriers[self.members(tag)], self.judged(tag)
        photos, scores = typed.indices, typed.data
        if typed.shape[0] > 1:  # merged spellings: each photo once, at its best
            order = np.argsort(photos, kind="stable")
            firsts = np.flatnonzero(np.diff(photos[order], prepend=-1))
            photos, scores = photos[order[firsts]], np.maximum.reduceat(scores[order], firsts)
        if not len(judged):
            return photos, scores
        left, accepted = ~np.isin(photos, judged), judged[signs > 0]
        places = np.searchsorted(photos[left], accepted)
        return np.insert(photos[left], places, accepted), np.insert(scores[left], places, 1)

    def judged(self, tag: int) -> tuple[Ints, Ints]:
        """The photos with a verdict on a tag, and its sign."""
        at = np.flatnonzero(self.verdicts.indices == tag)
        return np.searchsorted(self.verdicts.indptr, at, "right") - 1, self.verdicts.data[at]

    @cached_property
    def problem(self) -> Problem:
        return Problem.of(self.snapshot.output, self.snapshot.plugin("tag_kernel"), self.snapshot.plugin("prior"))

    @cached_property
    def guess(self) -> Guess:
        """Scores for pairs that nobody typed, of tags that the run knew."""
        return guesser(self.problem, self.snapshot.plugin("ranker"), self.snapshot.output("ranking", Ranking))

    def complete(self, text: str, top: int) -> list[tuple[str, int]]:
        """The commonest tags that begin with `text`, each with its number of photos."""
        span = self._vocabulary.starting_with(text)
        new = [self._numbers[key] for key in self._new if key.startswith(fold(text))]
        tags = np.unique(self.standing[np.r_[span.start : span.stop, np.array(new, int)]])
        tags = tags[self.uses[tags] > 0]
        tags = tags[best(self.uses[tags], top)]
        return list(zip(self.names(tags), self.uses[tags].tolist(), strict=True))

    def near_spellings(self, text: str, top: int = 3) -> list[str]:
        """The tags spelled most like `text`; of equals, the commonest."""
        uses = self.uses[self.standing[: self.known]]
        used = best(uses, int(np.count_nonzero(uses)))
        near = used[nearest_spellings(text, self._vocabulary.keys.take(used).to_pylist(), top)]
        return list(dict.fromkeys(self.names(self.standing[near])))

    def number(self, text: str) -> int:
        """`find`, for a tag that must exist."""
        if (number := self.find(text)) is None:
            near = ", ".join(self.near_spellings(text))
            raise UserError(
                f"No photo has the tag {text!r}. {f'Did you mean: {near}?' if near else 'Check its spelling.'}"
            )
        return number


def tags_of(tagging: Tagging, photo: str) -> list[RankedTag]:
    """One photo's tags, best first."""
    pairs = tagging.pairs(np.array([tagging.snapshot.row(photo)]))
    positions = [int(position) if position < np.inf else None for position in pairs.positions]
    return list(map(RankedTag, tagging.names(pairs.tags), pairs.scores.tolist(), positions, pairs.accepted.tolist()))


def tag_table(tagging: Tagging, photos: Sequence[str] = ()) -> pa.Table:
    """These photos' tags, or all photos', best first: id, tag, rank, score, position, accepted, the photo's row."""
    run = tagging.snapshot
    pairs = tagging.pairs(np.array([run.row(photo) for photo in photos]) if photos else np.arange(len(run.collection)))
    untyped = np.isinf(pairs.positions)
    return pa.table(
        {
            "id": run.photos["id"].take(pairs.photos),
            "tag": tagging.spellings.take(pairs.tags),
            "rank": pairs.ranks,
            "score": pairs.scores.astype(np.float64),
            "position": pa.array(np.where(untyped, 0, pairs.positions).astype(np.int32), mask=untyped),
            "accepted": pairs.accepted,
            "row": pairs.photos,
        }
    )


def check_top(top: int | None) -> None:
    if top is not None:
        check_whole("top", top, 0)
