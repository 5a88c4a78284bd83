"""Text that stays text in a spreadsheet, and that `read_table` gives back unchanged."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from tagscout.plugins.reader.tables.grid import FORMULA

_FORMULA = re.compile(FORMULA)


def protect(text: str) -> str:
    """`text`, behind an apostrophe if a spreadsheet would take it for a formula. Not for numbers."""
    return f"'{text}" if _FORMULA.match(text) else text


def protect_column(texts: pa.Array) -> pa.Array:
    """`protect` for a whole column."""
    return pc.replace_substring_regex(texts, f"^({FORMULA})", r"'\1")
