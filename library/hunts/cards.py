"""What a person is shown of an example or a question."""

from collections.abc import Mapping
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image, ImageDraw

from tagscout.core.answers import Shown
from tagscout.library.hunts.examples import path_of
from tagscout.library.overview import cards
from tagscout.library.snapshot import Snapshot
from tagscout.library.thumbnails import SIDES, full_size, thumbnail
from tagscout.plugins.pictures import Box, UnreadablePicture
from tagscout.store.store import Store

FACTS = ("title", "tags", "people", "albums", "owner", "taken_at", "place", "lat", "lon")


class Card(NamedTuple):
    name: str
    path: Path | None
    picture: Image.Image | None  # small, with its box drawn, and without metadata
    facts: list[str]


def card(snapshot: Snapshot, shown: Shown, side: int) -> Card:
    """The card of an example, or of `Shown(id)` for any photo. Its picture is at most `side` pixels each way."""
    row = (shown.facts or {}) if shown.file else cards(snapshot, [shown.name])[0]
    path = path_of(snapshot, shown)
    return Card(shown.name, path, _picture(snapshot.store, path, shown.box, side) if path else None, _facts(row))


def _picture(store: Store, path: Path, box: Box | None, side: int) -> Image.Image | None:
    try:
        picture = Image.open(BytesIO(thumbnail(store, path, "small" if side <= SIDES["small"] else "large")))
    except UnreadablePicture:  # its facts can still be shown
        return None
    picture.thumbnail((side, side))
    if box:
        x, y, width, height = (number * picture.width / full_size(path)[0] for number in box)
        ImageDraw.Draw(picture).rectangle((x, y, x + width, y + height), outline="magenta", width=4)
    return picture


def _facts(row: Mapping[str, Any]) -> list[str]:
    def text(value: Any) -> str:
        if isinstance(value, int):  # an outside file's time
            value = datetime.fromtimestamp(value, UTC).replace(tzinfo=None)
        return ", ".join(value) if isinstance(value, list) else str(value)

    return [f"{name.replace('_', ' ')}: {text(row[name])}" for name in FACTS if row.get(name) not in (None, [])]
