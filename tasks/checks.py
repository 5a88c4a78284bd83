"""What the pipeline demands of a plugin's output, so that a fault is named where it arises and is never cached.

Extractors and a hunt's plugins work piece by piece, and are checked where each piece comes back.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import issparse

from tagscout.conf.plugin import Plugin
from tagscout.core.errors import UserError

SLACK = 1e-4  # for rounding
Inputs = Callable[[str], Any]  # loads the output of an earlier stage


def _numbers(values: Any, shape: tuple[int, ...], most: float = 1 + SLACK) -> str | None:
    if not (issparse(values) or isinstance(values, np.ndarray)) or issparse(values) != (len(shape) == 2):
        return f"a {type(values).__name__}, not a {'SciPy sparse matrix' if len(shape) == 2 else 'NumPy array'}"
    if values.shape != shape:
        return f"the shape {values.shape}, not {shape}"
    data = values.tocsr().data if issparse(values) else values
    if data.dtype.kind not in "biuf" or not np.isfinite(data).all():
        return "NaN or another value that is no finite number"
    if data.size and not 0 <= data.min() <= data.max() <= most:
        return f"values from {data.min():.3g} to {data.max():.3g}, outside 0..{most:.0f}"
    return None


def _graph(graph: Any, size: int) -> str | None:
    if fault := _numbers(graph, (size, size)):
        return fault
    return "a matrix that is not symmetric" if (abs(graph - graph.T).tocsr().data > SLACK).any() else None


def _groups(groups: Any, count: int) -> str | None:
    return _numbers(groups, (count,), count) or (None if groups.dtype.kind in "iu" else "numbers that are not whole")


def _photos(inputs: Inputs) -> int:
    return len(inputs("features")["present"])


def _pairs(inputs: Inputs) -> tuple[int]:
    return (inputs("collection")["tags"].nnz,)


# For each stage: the kind of plugin that answers for its output, and what is wrong with that output, if anything.
FAULTS: dict[str, tuple[str, Callable[[Any, Inputs], str | None]]] = {
    "photo_graph": ("kernel", lambda graph, inputs: _graph(graph, _photos(inputs))),
    "tag_graph": ("tag_kernel", lambda graph, inputs: _graph(graph, inputs("collection")["tags"].shape[1])),
    "clusters": ("clusterer", lambda groups, inputs: _groups(groups, _photos(inputs))),
    "prior": ("prior", lambda learned, inputs: _numbers(learned.get("typed"), _pairs(inputs))),
    "ranking": ("ranker", lambda ranking, inputs: _numbers(getattr(ranking, "scores", None), _pairs(inputs))),
}


def check(stage: str, output: Any, plugins: list[Plugin], inputs: Inputs) -> None:
    """Refuse a stage's output by the name of the plugin that made it."""
    if stage in FAULTS:
        kind, fault_of = FAULTS[stage]
        if fault := fault_of(output, inputs):
            plugin = next(plugin for plugin in plugins if plugin.kind == kind)
            raise UserError(
                f"{plugin} ({plugin.spec['_target_']}) returned {fault}. Mend it, or choose another {kind}."
            )
