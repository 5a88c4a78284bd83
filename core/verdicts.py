"""What people decided about tags."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from tagscout.core.arrays import Ints, Sparse
from tagscout.core.text import fold

Action = Literal["accept", "reject", "merge"]


@dataclass(frozen=True)
class Verdict:
    """Accept or reject `tag` on `photo` (an id); or merge `tag` into the tag `into`, or reject that merge."""

    action: Action
    tag: str
    photo: str | None = None
    into: str | None = None

    @property
    def keeps_apart(self) -> bool:
        return self.action == "reject" and self.into is not None


@dataclass(frozen=True)
class Decisions:
    """Where a series of verdicts ends up. Tags are folded keys, and merges are followed to their end."""

    pairs: dict[str, dict[str, bool]] = field(default_factory=dict)  # photo id -> tag -> accepted
    merged: dict[str, str] = field(default_factory=dict)  # tag -> the tag that stands for it
    spellings: dict[str, str] = field(default_factory=dict)  # tag -> as a verdict first spelled it
    apart: list[list[str]] = field(default_factory=list)  # two tags each, sorted, whose merge was rejected

    @classmethod
    def of(cls, verdicts: Iterable[Verdict]) -> Self:
        """Replay verdicts, oldest first: a later one on the same pair wins."""
        self, verdicts = cls(), list(verdicts)
        for verdict in verdicts:
            if not verdict.keeps_apart:
                self.spellings.setdefault(fold(verdict.into or verdict.tag), verdict.into or verdict.tag)
            if verdict.action == "merge":
                self.merge(fold(verdict.tag), fold(verdict.into or ""))
        for verdict in verdicts:
            if verdict.photo is not None:
                self.pairs.setdefault(verdict.photo, {})[self.key(verdict.tag)] = verdict.action == "accept"
            elif verdict.keeps_apart:
                self.apart.append(sorted(map(self.key, (verdict.tag, verdict.into or ""))))
        return self

    def standing(self, count: int, number: Callable[[str], int | None]) -> Ints:
        """For each of `count` tags, the one that stands for it. `number` gives a key's, if it has one."""
        standing = np.arange(count, dtype=np.int32)
        for tag, into in self.merged.items():
            if (old := number(tag)) is not None and (new := number(into)) is not None:
                standing[old] = new
        return standing

    def matrix(self, ids: pa.ChunkedArray, count: int, number: Callable[[str], int | None]) -> Sparse:
        """photos × `count` tags: 1 accepted, -1 rejected."""
        rows = pc.index_in(pa.array(list(self.pairs), pa.string()), ids).to_pylist() if self.pairs else []
        entries = [
            (row, number(tag), 1 if accepted else -1)
            for row, tags in zip(rows, self.pairs.values(), strict=True)
            if row is not None
            for tag, accepted in tags.items()
        ]
        photos, columns, signs = np.array(entries, np.int32).reshape(-1, 3).T
        return csr_array((signs.astype(np.float32), (photos, columns)), shape=(len(ids), count))

    def key(self, tag: str) -> str:
        """The folded key of the tag that stands for `tag`."""
        key = fold(tag)
        return self.merged.get(key, key)

    def merge(self, tag: str, into: str) -> None:
        """Let `into` stand for `tag`, both folded."""
        if self.merged.get(into) == tag:  # merging back the other way: the later direction wins
            del self.merged[into]
        into = self.merged.get(into, into)
        if tag != into:
            self.merged.update({old: into for old, end in self.merged.items() if end == tag} | {tag: into})
