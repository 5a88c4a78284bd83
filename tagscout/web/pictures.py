"""Pictures at full size: what the photo view, a hunt and its workers share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fastapi import HTTPException, Response

from tagscout.core.answers import Shown
from tagscout.library.hunts.examples import path_of
from tagscout.library.hunts.hunt import Hunt
from tagscout.library.overview import cards
from tagscout.library.thumbnails import Size, full_size, thumbnail
from tagscout.plugins.pictures import UnreadablePicture
from tagscout.web.site import Site


@dataclass(frozen=True)
class Exhibit:
    """An example as the page shows it: a picture of this size with its box, or else its metadata."""

    number: int
    example: Shown
    size: tuple[int, int] | None
    card: dict[str, Any] | None


def exhibits(site: Site, hunt: Hunt) -> list[Exhibit]:
    return [
        Exhibit(
            number,
            example,
            size_of(path_of(site.library.snapshot, example)),
            None if example.file else cards(site.library.snapshot, [example.name])[0],
        )
        for number, example in enumerate(hunt.examples)
        if example.present
    ]


def size_of(picture: Path | None) -> tuple[int, int] | None:
    try:
        return None if picture is None else full_size(picture)
    except UnreadablePicture:
        return None


def example_picture(site: Site, hunt: Hunt, number: int) -> Response:
    snapshot, examples = site.library.snapshot, hunt.examples
    return jpeg(site, path_of(snapshot, examples[number]) if 0 <= number < len(examples) else None, "large")


def photo_path(site: Site, photo: str) -> Path | None:
    snapshot = site.library.snapshot
    return None if (row := snapshot.find(photo)) is None else snapshot.path(row)


def jpeg(site: Site, picture: Path | None, size: Size, keep: int = 0) -> Response:
    """The only way that pixels leave: as a fresh JPEG, which the browser may keep for so many seconds."""
    if picture is None:
        raise HTTPException(404, "There is no such picture.")
    headers = {"Cache-Control": f"private, max-age={keep}"}
    return Response(thumbnail(site.store, picture, size), headers=headers, media_type="image/jpeg")
