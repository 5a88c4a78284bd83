"""What a flow leaves in the Prefect UI."""

import re
from base64 import b64encode
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from prefect.artifacts import create_markdown_artifact
from prefect.runtime import flow_run

MOST_ROWS = 500


def run_name() -> str:
    """Such as `run Pictures ranker=typed`."""
    given = flow_run.parameters
    overrides = [override for override in given.get("overrides") or [] if not override.startswith("hydra.")]
    return " ".join([str(flow_run.flow_name), Path(given["source"]).name, *overrides])[:120]


def text(value: Any) -> str:
    """A value as Markdown that shows it literally: tags and file names are users' text."""
    shown = f"{value:.3f}" if isinstance(value, float) else "" if value is None else " ".join(str(value).split())
    return re.sub(r"[^\w ,.=%-]|_", lambda match: f"&#{ord(match[0])};", shown)


def table(rows: Sequence[Mapping[str, Any]]) -> str:
    if not rows:
        return "None."
    lines = [map(text, rows[0]), ["---"] * len(rows[0]), *(map(text, row.values()) for row in rows[:MOST_ROWS])]
    more = f"\n\nAnd {len(rows) - MOST_ROWS:,} more." if len(rows) > MOST_ROWS else ""
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines) + more


def picture(name: str, png: bytes) -> str:
    return f"![{text(name)}](data:image/png;base64,{b64encode(png).decode()})"


def leave(key: str, title: str, *paragraphs: str) -> None:
    create_markdown_artifact("\n\n".join(paragraphs), key=key, description=title)
