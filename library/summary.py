"""A run's report in words, for the terminal, the page and the Prefect UI."""

from collections import Counter
from typing import Any

from tagscout.core.text import counted

MOST_LISTED = 10


def summary(report: dict[str, Any]) -> list[str]:
    """What a run read, skipped, chose and computed, a line each."""
    if not report["photos"]:
        return ["No photo is left. Verdicts, answers and hunts wait for their return."]
    device = f" (embedded on {report['device']})" if report["device"] else ""
    lines = [
        f"Read {counted(report['photos'], 'photo')}: {report['with_features']:,} with features{device}, "
        f"{report['tagged']:,} tagged {counted(report['pairs'], 'time')} with {counted(report['tags'], 'tag')}."
    ]
    changes = [f"{count:,} {change}" for change, count in report.get("changes", {}).items() if count]
    if changes and report["changes"]["added"] < report["photos"]:
        lines.append(f"Since the last run: {', '.join(changes)}.")
    for source, count in report.get("left", {}).items():
        lines.append(f"Verdicts and answers on {counted(count, 'photo')} wait for another collection: {source}")
    if skipped := report["skipped"]:
        lines.append(f"Skipped {counted(len(skipped), 'item')}:")
        lines += _grouped(skipped) if len(skipped) > MOST_LISTED else [f"  {s['item']}: {s['reason']}" for s in skipped]
    if report["ranker"]:
        chosen = (
            f"{name} = {value:.3g}" if isinstance(value, float) else f"{name} = {value}"
            for name, value in report["ranker"].items()
        )
        lines.append(f"Ranked with {', '.join(chosen)}.")
    computed = ", ".join(f"{stage} {seconds:.1f} s" for stage, seconds in report["computed"].items())
    lines.append(f"Computed: {computed or 'nothing'}. Cached: {counted(len(report['cached']), 'stage')}.")
    return lines


def _grouped(skipped: list[dict[str, str]]) -> list[str]:
    example = {entry["reason"]: entry["item"] for entry in reversed(skipped)}
    reasons = Counter(entry["reason"] for entry in skipped).most_common(MOST_LISTED)
    lines = [
        f"  {example[reason]}{f' and {count - 1:,} more' if count > 1 else ''}: {reason}" for reason, count in reasons
    ]
    return [*lines, "  To list them all: tagscout photos --skipped"]
