"""The audit and the verdicts, arranged for a person who goes through them a tag at a time."""

from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from tagscout.core.arrays import Ints, best, ones
from tagscout.library.audit import doubts
from tagscout.library.tags import Tagging
from tagscout.store.verdicts import Entry


class Workload(NamedTuple):
    """How many of the audit's findings on a tag still lack a verdict."""

    tag: str
    wrong: int
    missing: int


def workloads(tagging: Tagging, top: int) -> list[Workload]:
    """The tags with the most open findings."""
    wrong, missing = _open_findings(tagging)
    tags = best(wrong + missing, min(top, int(np.count_nonzero(wrong + missing))))
    return list(map(Workload, tagging.names(tags), wrong[tags].tolist(), missing[tags].tolist()))


def workload(tagging: Tagging, tag: str) -> Workload:
    """Of the tag that stands for this one."""
    number = tagging.number(tag)
    return Workload(tagging.names([number])[0], *(int(counts[number]) for counts in _open_findings(tagging)))


def rejected(tagging: Tagging, photo: str) -> list[str]:
    verdicts = tagging.verdicts[[tagging.snapshot.row(photo)]]
    return tagging.names(verdicts.indices[verdicts.data < 0])


def batches(entries: list[Entry]) -> dict[int, list[Entry]]:
    """Verdicts that were given together, the latest first."""
    return {batch: list(together) for batch, together in groupby(reversed(entries), lambda entry: entry.batch)}


@lru_cache(maxsize=1)
def _open_findings(tagging: Tagging) -> tuple[Ints, Ints]:
    """For each tag, what `audit` would list, counted by sparse products."""
    own, shape = np.arange(tagging.known), (len(tagging.standing), tagging.known)
    into = tagging.standing[own]
    merge = csr_array((np.ones(len(own)), (into, own)), shape)
    # A merge gives a tag to photos that the run thought lacked it.
    grown = np.isin(into, into[into != own])
    gained = csr_array((np.ones(grown.sum()), (into[grown], own[grown])), shape) @ ones(tagging.findings.carriers)
    judged = abs(tagging.verdicts.T.tocsr())

    def count(kind: str, settled: csr_array) -> Ints:
        found = merge @ ones(doubts(tagging, kind, own))
        return (np.diff(found.indptr) - np.diff(found.multiply(settled).tocsr().indptr)) * (tagging.uses > 0)

    return count("wrong", judged), count("missing", judged + gained)
