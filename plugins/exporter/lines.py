"""An Arrow table as lines of CSV or JSON, for exports and for the command line. Python sees only the odd cells."""

import json
from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tagscout.core.lists import join_lists
from tagscout.core.text import FORMULA

BATCH = 50_000  # rows


def csv_lines(table: pa.Table) -> Iterator[str]:
    """The header, then many lines at a time. Text stays text in a spreadsheet, and `read_table` gives it back."""
    yield ",".join(_csv(pa.array(table.column_names, pa.string())).to_pylist()) + "\n"
    for batch in _batches(table):
        yield joined(pc.binary_join_element_wise(*map(_csv, batch.columns), ","), "\n") + "\n"


def json_objects(table: pa.Table, between: str) -> Iterator[str]:
    """An object for each row, many at a time."""
    for number, batch in enumerate(_batches(table)):
        fields = [_enclose(f"{json.dumps(name)}: ", _json(batch[name]), "") for name in table.column_names]
        objects = _enclose("{", pc.binary_join_element_wise(*fields, ", "), "}")
        yield between * (number > 0) + joined(objects, between)


def as_texts(column: pa.Array) -> pa.Array:
    """Single values as text, a time as in ISO 8601. What is no finite number is null."""
    if pa.types.is_timestamp(column.type):
        return pc.replace_substring(column.cast(pa.string()), " ", "T")
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_finite(column), column.cast(pa.float64()), None)
    return column.cast(pa.string())


def mended(values: pa.Array, texts: pa.Array, odd: str, mend: Callable[[str], object]) -> pa.Array:
    """`values`, but for the `texts` that match the pattern `odd`: there, what `mend` makes of the text."""
    found = pc.match_substring_regex(texts, odd).fill_null(False)
    distinct = texts.filter(found).dictionary_encode()
    others = pa.array(map(mend, distinct.dictionary.to_pylist()), values.type).take(distinct.indices)
    return pc.replace_with_mask(values, found, others) if len(others) else values


def joined(texts: pa.Array, between: str) -> str:
    return pc.binary_join(pa.ListArray.from_arrays([0, len(texts)], texts), between)[0].as_py()


def _batches(table: pa.Table) -> Iterator[pa.RecordBatch]:
    return filter(len, table.to_batches(BATCH))


def _enclose(before: str, texts: pa.Array, after: str) -> pa.Array:
    return pc.binary_join_element_wise(before, texts, after, "")


def _csv(column: pa.Array) -> pa.Array:
    if pa.types.is_list(column.type):
        column = join_lists(column.cast(pa.list_(pa.string())))
    if column.type != pa.string():
        return as_texts(column).fill_null("")
    odd = pc.match_substring_regex(column, f'^{FORMULA}|[",;\t\r\n]').fill_null(False)  # a spreadsheet may part at any
    protected = pc.replace_substring_regex(column.filter(odd), f"^({FORMULA})", r"'\1")
    return pc.replace_with_mask(column, odd, _enclose('"', pc.replace_substring(protected, '"', '""'), '"')).fill_null(
        ""
    )


def _json(column: pa.Array) -> pa.Array:
    if pa.types.is_list(column.type):
        offsets = np.r_[0, pc.list_value_length(column).fill_null(0).to_numpy().cumsum()]
        return _enclose("[", pc.binary_join(pa.ListArray.from_arrays(offsets, _json(column.flatten())), ", "), "]")
    texts = as_texts(column)
    if column.type == pa.string() or pa.types.is_timestamp(column.type):
        escaped = json.JSONEncoder(ensure_ascii=False).encode
        texts = mended(_enclose('"', texts, '"'), texts, r'["\\\x00-\x1f]', escaped)
    return texts.fill_null("null")
