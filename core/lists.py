"""Lists in one cell: `Köln;Dom`. An item that holds a `;` stands in quotes, as in CSV."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_ITEM = r'\s*"((?:[^"]|"")*)"\s*(?:{0}|$)|([^{0}]+)'
_PRINTED = r"""^\[\s*(?:["'].*["'])?\s*\]$"""  # ['a', 'b'], as pandas writes a list
_PRINTED_ITEM = re.compile(r"""'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)\"""")


def join_lists(lists: pa.ListArray) -> pa.Array:
    """Each list as one text that `split_lists` takes apart again, whatever the other cells hold."""
    items = lists.flatten().fill_null("")
    awkward = pc.match_substring_regex(items, r';|^["\[]')
    if pc.any(awkward).as_py():
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(items, '"', '""'), '"', "")
        items = pc.if_else(awkward, quoted, items)
    cells = pc.binary_join(regroup(items, pc.list_parent_indices(lists).to_numpy(), len(lists)), ";")
    lone_comma = pc.and_not(pc.match_substring(cells, ","), pc.match_substring(cells, ";"))
    return pc.if_else(lone_comma, pc.binary_join_element_wise(cells, ";", ""), cells)


def split_lists(cells: pa.Array, separator: str = ";") -> pa.ListArray:
    """Each cell's items."""
    if cells.null_count == len(cells):
        return regroup(pa.array([], pa.string()), np.empty(0, np.intp), len(cells))
    lists = pc.split_pattern(cells, separator)
    quoted = pc.match_substring_regex(cells, r'"|^\[').fill_null(False)
    if pc.any(quoted).as_py():
        item = re.compile(_ITEM.format(re.escape(separator)))
        parsed = pa.array([_quoted_items(cell, item) for cell in cells.filter(quoted).to_pylist()], lists.type)
        places = np.arange(len(cells))
        places[quoted.to_numpy(zero_copy_only=False)] = len(cells) + np.arange(len(parsed))
        lists = pa.concat_arrays([lists, parsed]).take(places)
    return tidy(lists)


def tidy(lists: pa.ListArray) -> pa.ListArray:
    """With items trimmed, and without empty ones."""
    items, rows = pc.utf8_trim_whitespace(lists.flatten()), pc.list_parent_indices(lists)
    filled = pc.not_equal(items, "").fill_null(False)
    if not pc.all(filled).as_py():
        items, rows = items.filter(filled), rows.filter(filled)
    return regroup(items, rows.to_numpy(), len(lists))


def regroup(items: pa.Array, rows: np.ndarray, count: int) -> pa.ListArray:
    """`count` lists, from items and the ascending row of each."""
    return pa.ListArray.from_arrays(np.r_[0, np.bincount(rows, minlength=count).cumsum()].astype(np.int32), items)


def _quoted_items(cell: str, item: re.Pattern[str]) -> list[str]:
    if re.match(_PRINTED, cell):
        return [re.sub(r"""\\(['"\\])""", r"\1", single or double) for single, double in _PRINTED_ITEM.findall(cell)]
    return [plain or quoted.replace('""', '"') for quoted, plain in item.findall(cell)]
