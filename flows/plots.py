"""An evaluation's plots. The overrides that were swept decide their shape."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tagscout.core.metrics import mean_and_error
from tagscout.flows.comparison import Variant

MOST_CURVES = 10  # as many as there are colours

Row = dict[str, Any]


def plots(variants: Sequence[Variant], rows: Sequence[Row]) -> dict[str, bytes]:
    """PNG files by name: one for each figure of a comparison, and matches against budget."""
    swept, drawn = list(variants[0].settings), {}
    for (name,), same in _grouped(rows, ["figure"]).items() if swept else ():
        along = [key for key in swept if all(_is_number(row[key]) for row in same)]
        drawn[name] = _lines(name, same, along[-1], swept) if along else _dots(name, same, swept)
    if len(variants) <= MOST_CURVES and any(variant.scores["hunts"].curve is not None for variant in variants):
        drawn["matches_by_budget"] = _curves(variants)
    return {name: _png(figure) for name, figure in drawn.items()}


def _dots(name: str, rows: list[Row], swept: list[str]) -> Figure:
    figure, [axes] = _canvas(1, height=1.2 + 0.35 * len(rows))
    labels = [" ".join(row[key] for key in swept) for row in rows]
    axes.errorbar(_column(rows, "mean"), labels, xerr=_column(rows, "se"), fmt="o", capsize=3)
    axes.set(xlabel=_label(name, rows), ylabel=", ".join(swept), ylim=(len(rows) - 0.5, -0.5))
    return figure


def _lines(name: str, rows: list[Row], along: str, swept: list[str]) -> Figure:
    """The last numeric override runs along x, the first other one picks the line, and any more pick the panel."""
    others = [key for key in swept if key != along]
    panels = _grouped(rows, others[1:])
    figure, grid = _canvas(len(panels))
    for axes, (title, panel) in zip(grid, panels.items(), strict=True):
        for label, line in _grouped(panel, others[:1]).items():
            line.sort(key=lambda row: float(row[along]))
            x = _column(line, along)
            axes.errorbar(x, _column(line, "mean"), _column(line, "se"), marker="o", capsize=3, label="".join(label))
            if x[0] > 0 and x[-1] > 50 * x[0]:
                axes.set_xscale("log")
        axes.set(xlabel=along, ylabel=_label(name, rows), title=_named(zip(others[1:], title, strict=True)))
    if others:
        grid[0].legend(title=others[0])
    return figure


def _curves(variants: Sequence[Variant]) -> Figure:
    figure, [axes] = _canvas(1)
    for variant in variants:
        if (curve := variant.scores["hunts"].curve) is not None:
            measured = np.flatnonzero(~np.isnan(curve[0]))
            means, errors = np.array([mean_and_error(column) for column in curve.T[measured]], float).T
            label = _named(variant.settings.items()) or "this config"
            axes.errorbar(measured, means, errors, marker="o", capsize=3, label=label)
    axes.set(xlabel="questions answered", ylabel="matches among the results ± standard error")
    axes.legend()
    return figure


def _canvas(panels: int, height: float = 4) -> tuple[Figure, list[Axes]]:
    columns, lines = min(panels, 2), (panels + 1) // 2
    figure = Figure(figsize=(6 * columns, height * lines), layout="constrained")
    grid = [figure.add_subplot(lines, columns, number + 1) for number in range(panels)]
    for axes in grid:
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    return figure, grid


def _grouped(rows: Iterable[Row], keys: Sequence[str]) -> dict[tuple[str, ...], list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row[key] for key in keys)].append(row)
    return groups


def _column(rows: list[Row], key: str) -> np.ndarray:
    return np.array([row[key] for row in rows], float)


def _label(name: str, rows: list[Row]) -> str:
    return name if all(row["se"] is None for row in rows) else f"{name} ± standard error"


def _named(settings: Iterable[tuple[str, str]]) -> str:
    return " ".join(f"{key}={value}" for key, value in settings)


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


def _png(figure: Figure) -> bytes:
    figure.savefig(buffer := BytesIO(), format="png", dpi=100)
    return buffer.getvalue()
