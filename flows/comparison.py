"""The figures of several configs, side by side."""

from dataclasses import dataclass
from typing import Any

from tagscout.core.metrics import Scores, mean_and_error

COLUMNS = ("figure", "mean", "se", "diff", "diff_se", "cases")


@dataclass(frozen=True)
class Variant:
    """One config's outcome."""

    settings: dict[str, str]  # the overrides in which the configs differ
    scores: dict[str, Scores]  # for "tags", where there are any, and for "hunts"


def compare(variants: list[Variant]) -> list[dict[str, Any]]:
    """A row for each figure of each variant. `diff` is from the first variant, case by case."""
    rows = []
    for variant in variants:
        for job, scores in variant.scores.items():
            first = variants[0].scores.get(job)
            paired = first.figures if first and first.cases == scores.cases and variant is not variants[0] else {}
            for figure, values in scores.figures.items():
                difference = mean_and_error(values - paired[figure]) if figure in paired else (None, None)
                rows.append(_row(variant, figure, *mean_and_error(values), *difference, len(values)))
            rows += [_row(variant, figure, value, None, None, None, None) for figure, value in scores.overall.items()]
    order = list(dict.fromkeys(row["figure"] for row in rows))
    return sorted(rows, key=lambda row: order.index(row["figure"]))


def _row(variant: Variant, *cells: Any) -> dict[str, Any]:
    return variant.settings | dict(zip(COLUMNS, cells, strict=True))
