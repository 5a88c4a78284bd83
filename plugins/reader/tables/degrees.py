"""A column of latitudes or longitudes."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tagscout.core.arrays import Floats
from tagscout.plugins.reader.metadata.values import angle

_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


def parse_degrees(texts: pa.Array) -> Floats:
    """Decimal degrees, with a point or a comma, or degrees, minutes and seconds. NaN for anything else."""
    with suppress(pa.ArrowInvalid):
        return texts.cast(pa.float64()).to_numpy(zero_copy_only=False)
    # A comma is the decimal mark, except in XMP's degrees and minutes: 50,56.4N.
    texts = pc.if_else(pc.match_substring(texts, "."), texts, pc.replace_substring(texts, ",", "."))
    plain = pc.match_substring_regex(texts, _NUMBER)
    degrees = pc.if_else(plain, texts, None).cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True)
    others = pc.indices_nonzero(pc.invert(plain))
    spelled = texts.take(others).dictionary_encode()
    degrees[others] = np.array([angle(text) for text in spelled.dictionary.to_pylist()], float)[spelled.indices]
    return degrees
