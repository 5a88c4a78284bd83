"""The stored hunts, and the start of a new one."""

from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel

from tagscout.core.answers import LONGEST_NAME, LONGEST_NOTE
from tagscout.library.hunts.hunt import Hunt
from tagscout.library.overview import cards
from tagscout.library.thumbnails import full_size
from tagscout.plugins.pictures import UnreadablePicture
from tagscout.web.addresses import address, picture_address
from tagscout.web.pictures import jpeg, photo_path, size_of
from tagscout.web.site import Here
from tagscout.web.uploads import MOST_UPLOAD_BYTES
from tagscout.web.views.hunt import Note

routes = APIRouter()


class NewHunt(BaseModel):
    name: str
    photo: str = ""  # an id, unless the example is an upload
    upload: str = ""
    box: str = ""
    note: Note = ""
    budget: int = 10
    results: int = 50


@routes.get("/hunts")
def hunts(site: Here) -> Response:
    def cover(hunt: Hunt) -> dict[str, Any] | None:
        first = hunt.examples[0]
        return cards(library.snapshot, [first.name])[0] if first.present and not first.file else None

    library = site.library
    listed = [(hunt.summary(), hunt.examples[0], cover(hunt)) for hunt in library.hunts()]
    return site.page("hunts", hunts=listed, limit=MOST_UPLOAD_BYTES)


@routes.get("/hunts/new")
def new(site: Here, photo: str = "", upload: str = "") -> Response:
    card = None if upload else cards(site.library.snapshot, [photo])[0]
    picture = photo_path(site, photo) if card else site.uploads.path(upload)
    source = picture_address(card, "large") if card else address("/uploads", key=upload)
    longest = {"name": LONGEST_NAME, "note": LONGEST_NOTE}
    return site.page("new_hunt", card=card, upload=upload, source=source, size=size_of(picture), longest=longest)


@routes.post("/hunts")
def start(site: Here, new: NewHunt) -> dict[str, str]:
    if not new.upload:
        site.library.snapshot.row(new.photo)  # `find` would take anything else for a path
    example = site.uploads.path(new.upload) if new.upload else new.photo
    box = new.box.split(",") if new.box.strip() else None
    hunt = site.library.find([example], new.budget, new.results, new.name, box, new.note.strip() or None)
    return {"go": address("/hunt", name=hunt.name)}


@routes.post("/uploads", max_body_size=MOST_UPLOAD_BYTES)
async def upload(site: Here, request: Request, name: str = "") -> dict[str, str]:
    key = await site.uploads.add(name, request.stream())
    try:
        await run_in_threadpool(full_size, site.uploads.path(key))
    except UnreadablePicture as error:
        site.uploads.drop(key)
        raise UnreadablePicture(name, error.reason) from None
    return {"go": address("/hunts/new", upload=key)}


@routes.get("/uploads")
def uploaded(site: Here, key: str) -> Response:
    return jpeg(site, site.uploads.path(key), "large")
