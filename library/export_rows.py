"""What an export holds: photos with their tags in ranked order, after verdicts and cut-offs."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from tagscout.core.arrays import Floats, Ints, Sparse, lookup, rows_of
from tagscout.core.errors import UserError
from tagscout.core.findings import PREDICTABLE
from tagscout.core.lists import regroup
from tagscout.core.photos import EXPORT_SCHEMA
from tagscout.core.text import fold
from tagscout.library.snapshot import folder_of
from tagscout.library.tags import Tagging, check_top


@dataclass(frozen=True)
class Cut:
    """The only ways, beside verdicts, that an export loses a typed tag or gains a suggested one."""

    top: int | None = None  # tags a photo
    drop_below: float | None = None  # spares accepted tags, and those that pictures cannot judge
    add_above: float | None = None  # from the audit's candidates for missing tags

    def __post_init__(self) -> None:
        check_top(self.top)
        for score in (self.drop_below, self.add_above):
            if score is not None and not 0 <= score <= 1:
                raise UserError(f"The cut-off {score} is no score. Give a number from 0 to 1.")


def export_rows(tagging: Tagging, photos: Ints, matches: list[float] | None, cut: Cut) -> pa.Table:
    """A table of `EXPORT_SCHEMA` for these distinct photos. Below, a row is a place in `photos`."""
    run, count = tagging.snapshot, len(photos)
    table = run.photos if np.array_equal(photos, np.arange(len(run.photos))) else run.photos.take(photos)
    rows, tags, scores = _kept(tagging, photos, cut)
    dropped = _dropped(tagging, photos, _matrix(tagging, rows, tags, count))

    folder, others = folder_of(run.source).absolute(), table["other_files"].combine_chunks()
    columns = {name: table[name] for name in table.column_names} | {
        "name": pc.coalesce(table["file"], table["id"]),
        "file": _absolute(table["file"], folder),
        "other_files": regroup(_absolute(others.flatten(), folder), pc.list_parent_indices(others).to_numpy(), count),
        "tags": regroup(tagging.spellings.take(tags), rows, count),
        "scores": regroup(pa.array(scores.astype(np.float64).round(4)), rows, count),
        "dropped": regroup(tagging.spellings.take(dropped.indices), rows_of(dropped), count),
        "hierarchies": _hierarchies(tagging, table["hierarchies"].combine_chunks(), dropped),
        "match": pa.nulls(count, pa.float64()) if matches is None else np.round(matches, 4),
    }
    return pa.table({name: columns[name] for name in EXPORT_SCHEMA.names}, EXPORT_SCHEMA)


def _kept(tagging: Tagging, photos: Ints, cut: Cut) -> tuple[Ints, Ints, Floats]:
    """Rows, tags and scores, row by row, best first."""
    pairs, place = tagging.pairs(photos), np.zeros(len(tagging.snapshot.photos), np.int64)
    place[photos] = np.arange(len(photos))
    rows, tags, scores = place[pairs.photos], pairs.tags, pairs.scores
    if cut.drop_below is not None:
        judged = np.isin(tags, np.flatnonzero(tagging.findings.predictable >= PREDICTABLE))
        keep = (scores >= cut.drop_below) | ~(judged & tagging.snapshot.index.present[pairs.photos])
        rows, tags, scores = rows[keep], tags[keep], scores[keep]
    if cut.add_above is not None:
        missing, width = tagging.findings.missing.T.tocsr()[photos], np.int64(len(tagging.standing))
        at, new = rows_of(missing), tagging.standing[missing.indices]
        add = (missing.data >= cut.add_above) & (lookup(tagging.verdicts, photos[at], new) == 0)
        add &= lookup(_matrix(tagging, place[pairs.photos], pairs.tags, len(photos)), at, new) == 0
        rows, tags, scores = np.r_[rows, at[add]], np.r_[tags, new[add]], np.r_[scores, missing.data[add]]
        order = np.lexsort((-scores, rows))
        order = order[np.sort(np.unique((rows * width + tags)[order], return_index=True)[1])]  # merged ones, once
        rows, tags, scores = rows[order], tags[order], scores[order]
    if cut.top is not None:
        keep = np.arange(len(rows)) - np.searchsorted(rows, rows) < cut.top
        rows, tags, scores = rows[keep], tags[keep], scores[keep]
    return rows, tags, scores


def _matrix(tagging: Tagging, rows: Ints, tags: Ints, count: int) -> Sparse:
    return csr_array((np.ones(len(rows), bool), (rows, tags)), shape=(count, len(tagging.standing)))


def _dropped(tagging: Tagging, photos: Ints, kept: Sparse) -> Sparse:
    """The tags that each photo had or was denied and does not keep; a merged one under both names."""
    typed, said = tagging.snapshot.collection.typed[photos], tagging.verdicts[photos]
    rows = np.r_[rows_of(typed), rows_of(typed), rows_of(said)]
    tags = np.r_[typed.indices, tagging.standing[typed.indices], said.indices]
    return _matrix(tagging, rows, tags, len(photos)) > kept


def _hierarchies(tagging: Tagging, lists: pa.ListArray, dropped: Sparse) -> pa.ListArray:
    """Each path follows the tag that it ends in: renamed with a merged one, and gone with a dropped one."""
    if not dropped.nnz:
        return lists
    paths, rows = lists.flatten().dictionary_encode(), pc.list_parent_indices(lists).to_numpy()
    renamed, ends = [], []
    for path in paths.dictionary.to_pylist():
        parents, bar, leaf = path.rpartition("|")
        tag = tagging.find(leaf)
        merged = tag is not None and fold(leaf) in tagging.decisions.merged
        renamed.append(parents + bar + tagging.spellings[tag].as_py() if merged else path)
        ends.append(-1 if tag is None else tag)
    tags = np.array(ends, np.int64)[paths.indices.to_numpy()]
    keep = (tags < 0) | (lookup(dropped, rows, tags.clip(0)) == 0)
    return regroup(pa.array(renamed, pa.string()).take(paths.indices.filter(keep)), rows[keep], len(lists))


def _absolute(files: pa.Array, folder: Path) -> pa.Array:
    rooted = pc.match_substring_regex(files, "^([A-Za-z]:)?/")
    return pc.if_else(rooted, files, pc.binary_join_element_wise(folder.as_posix(), files, "/"))
