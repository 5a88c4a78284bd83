"""Verdicts in a line of text."""

from collections.abc import Sequence

from tagscout.core.text import counted
from tagscout.core.verdicts import Verdict


def told(verdicts: Sequence[Verdict]) -> str:
    if not verdicts:
        return "That was so already."
    first = verdicts[0]
    if len({(verdict.action, verdict.tag, verdict.into) for verdict in verdicts}) > 1:
        return f"{counted(len(verdicts), 'verdict')}, on “{first.tag}” among others."
    if first.keeps_apart:
        return f"Kept “{first.tag}” apart from “{first.into}”."
    if first.into:
        return f"Merged “{first.tag}” into “{first.into}”."
    return f"{first.action.capitalize()}ed “{first.tag}” on {counted(len(verdicts), 'photo')}."
