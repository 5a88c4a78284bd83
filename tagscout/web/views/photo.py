"""One photo, and its picture."""

from fastapi import APIRouter, Response

from tagscout.library.overview import cards, similar
from tagscout.library.review import rejected
from tagscout.library.thumbnails import Size
from tagscout.web.pictures import jpeg, photo_path
from tagscout.web.site import Here

routes = APIRouter()
SUGGESTIONS, SIMILAR = 6, 24
YEAR = 365 * 86400


@routes.get("/photo")
def photo(site: Here, id: str) -> Response:
    library, snapshot = site.library, site.library.snapshot
    return site.page(
        "photo",
        card=cards(snapshot, [id])[0],  # first, since `suggest` would take an unknown id for a path
        ranked=library.tags(id),
        rejected=rejected(library.tagging, id),
        suggestions=library.suggest(id, SUGGESTIONS),
        similar=cards(snapshot, similar(snapshot, id, SIMILAR)),
    )


@routes.get("/picture")
def picture(site: Here, id: str, size: Size = "small") -> Response:
    return jpeg(site, photo_path(site, id), size, keep=YEAR)
