"""A collection as methods see it: photos and names are numbers, and metadata is sparse matrices."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from tagscout.core.arrays import Floats, Ints, Sparse, ones, rows_of, with_data
from tagscout.core.text import Vocabulary, fold
from tagscout.core.verdicts import Decisions

FACETS = ("people", "albums", "groups", "owner", "place", "words")
_NOT_A_WORD = r"[^\pL\pM\pN]+"


@dataclass(frozen=True)
class Facet:
    """One kind of name that photos can share."""

    names: Vocabulary
    members: Sparse  # photos × names, 1 where the photo has the name


@dataclass(frozen=True)
class Collection:
    """n photos, numbered in the order of their ids, and m tags."""

    vocabulary: Vocabulary
    typed: Sparse  # n × m: each tag's typed position, from 1, as the source has it
    tags: Sparse  # the same after verdicts: merged, rejected pairs gone, accepted ones placed last
    verdicts: Sparse  # n × m: 1 accepted, -1 rejected
    facets: dict[str, Facet]  # every one of FACETS; "words" are those of titles
    taken_at: Floats  # seconds since 1970; NaN where unknown, as in lat and lon
    lat: Floats
    lon: Floats
    picture: Ints  # equal for copies of one picture

    def __len__(self) -> int:
        return len(self.taken_at)

    def uses(self) -> Ints:
        """How many photos have each tag."""
        return np.bincount(self.tags.indices, minlength=len(self.vocabulary))

    def rarity(self) -> Floats:
        """Each tag's inverse document frequency."""
        return np.log1p(len(self) / self.uses().clip(1)).astype(np.float32)

    @classmethod
    def of(cls, photos: pa.Table, decisions: Decisions | None = None) -> Self:
        """Number the names in a table of `PHOTO_SCHEMA`. Photo i is the table's row i."""
        decisions = decisions or Decisions()
        vocabulary, typed = _number(photos["tags"], also=list(decisions.spellings.values()))
        verdicts = decisions.matrix(photos["id"], len(vocabulary), cache(vocabulary.find))
        words = pc.split_pattern_regex(photos["title"], _NOT_A_WORD)
        facets = {name: _number(words if name == "words" else photos[name]) for name in FACETS}
        picture = pc.coalesce(photos["pixels"], photos["id"]).combine_chunks().dictionary_encode().indices
        return cls(
            vocabulary=vocabulary,
            typed=typed,
            tags=_decided(typed, verdicts, vocabulary, decisions),
            verdicts=verdicts,
            facets={name: Facet(names, ones(members)) for name, (names, members) in facets.items()},
            taken_at=_floats(photos["taken_at"].cast(pa.int64())),
            lat=_floats(photos["lat"]),
            lon=_floats(photos["lon"]),
            picture=picture.to_numpy(),
        )


def _floats(column: pa.ChunkedArray) -> Floats:
    return np.asarray(column.to_numpy(), np.float64)


def _number(column: pa.ChunkedArray, also: list[str] | None = None) -> tuple[Vocabulary, Sparse]:
    """The names in a column of texts or of lists, and each name's position in each photo."""
    cells = column.combine_chunks()
    if pa.types.is_list(cells.type):
        rows, texts = pc.list_parent_indices(cells).to_numpy(), pc.list_flatten(cells)
    else:
        rows, texts = pc.indices_nonzero(cells.is_valid()).to_numpy(), cells.drop_null()
    encoded = texts.dictionary_encode()
    codes, spellings = encoded.indices.to_numpy(), encoded.dictionary.to_pylist() + (also or [])
    keys, uses = [fold(spelling) for spelling in spellings], np.bincount(codes, minlength=len(spellings)).tolist()

    shown: dict[str, str] = {}
    for key, _, spelling in sorted(zip(keys, (-count for count in uses), spellings, strict=True)):
        if key:
            shown.setdefault(key, spelling.strip())
    numbers = {key: number for number, key in enumerate(shown)}
    columns = np.array([numbers.get(key, -1) for key in keys], np.int32)[codes]
    vocabulary = Vocabulary(pa.array(list(shown), pa.string()), pa.array(list(shown.values()), pa.string()))
    return vocabulary, _positions(rows[columns >= 0], columns[columns >= 0], (len(cells), len(shown)))


def _positions(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Sparse:
    """Each pair's place within its row, from 1. `rows` ascend; a repeated pair keeps its first place."""
    rows = rows.astype(np.int64)
    _, first = np.unique(rows * shape[1] + columns, return_index=True)
    kept = np.zeros(len(rows), np.int32)
    kept[first] = 1
    starts = np.r_[0, np.cumsum(np.bincount(rows[first], minlength=shape[0]))].astype(np.int32)
    places = np.cumsum(kept)[first] - starts[rows[first]]
    return csr_array((places.astype(np.float32), columns[first].astype(np.int32), starts), shape=shape)


def _decided(typed: Sparse, verdicts: Sparse, vocabulary: Vocabulary, decisions: Decisions) -> Sparse:
    if not verdicts.nnz and not decisions.merged:
        return typed
    standing = decisions.standing(len(vocabulary), vocabulary.find)
    accepted = with_data(verdicts, np.full(verdicts.nnz, np.inf))  # rejected ones too, until they are dropped below
    rows = np.r_[rows_of(typed), rows_of(accepted)]
    columns = np.r_[standing[typed.indices], accepted.indices]
    order = np.lexsort((np.r_[typed.data, accepted.data], rows))
    if verdicts.nnz:
        order = order[verdicts[rows[order], columns[order]] >= 0]
    return _positions(rows[order], columns[order], typed.shape)
