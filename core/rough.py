"""Matrix products in whole bytes: several times faster than float32, and good to a few thousandths for unit rows."""

from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Self

import numpy as np

from tagscout.core.arrays import Floats, Ints, sample
from tagscout.core.protocols.running import Spread, serial

TOP = 63  # the largest code: x86 without VNNI sums two products in 16 bits, and more would saturate
JOB = 512

_PRODUCT = """
<ir_version: 9, opset_import: ["": 17, "com.microsoft": 1]>
product (float[m, d] queries, int8[n, d] codes, float[n] steps, float[n] leanings) => (float[m, n] products) {
    columns = Transpose(codes)
    products = com.microsoft.DynamicQuantizeMatMul(queries, columns, steps, "", leanings)
}
"""


@dataclass(frozen=True)
class Rough:
    """Each row is about mean + step · codes, along `axes` if there are any.

    Without the mean, rows that are all alike would round to the same codes.
    """

    mean: Floats
    axes: Floats | None
    codes: Ints
    steps: Floats
    leanings: Floats  # each row's product with the mean

    @classmethod
    def of(cls, rows: Floats, axes: Floats | None = None, spread: Spread = serial) -> Self:
        mean = rows[sample(np.arange(len(rows)), 1024)].mean(axis=0)
        parts = spread(partial(_rounded, rows, mean, axes), range(0, len(rows), JOB))
        return cls(mean, axes, *map(np.concatenate, zip(*parts, strict=True)))

    def products(self, queries: Floats, rows: Ints | None = None) -> Floats:
        """About queries · rowsᵀ, for these rows or all."""
        centred = queries - self.mean
        given = {"codes": self.codes, "steps": self.steps, "leanings": self.leanings}
        if rows is not None:
            given = {name: array.take(rows, axis=0) for name, array in given.items()}
        [products] = _session().run(None, given | {"queries": _along(self.axes, centred)})
        products += (centred @ self.mean)[:, None]
        return products


def _along(axes: Floats | None, rows: Floats) -> Floats:
    return rows if axes is None else rows @ axes


def _rounded(rows: Floats, mean: Floats, axes: Floats | None, start: int) -> tuple[Ints, Floats, Floats]:
    rows = rows[start : start + JOB]
    centred = _along(axes, rows - mean)
    steps = np.abs(centred).max(axis=1, initial=1e-12) / TOP
    return np.rint(centred / steps[:, None]).astype(np.int8), steps, rows @ mean


@cache
def _session() -> Any:
    """NumPy has no fast product of bytes, and ONNX Runtime has."""
    import onnxruntime
    from onnx.parser import parse_model

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # the workers already fill the cores
    return onnxruntime.InferenceSession(parse_model(_PRODUCT).SerializeToString(), options, ["CPUExecutionProvider"])
