"""A worker's page. Its key opens one hunt's example and that worker's own questions, and no id or file name."""

from dataclasses import dataclass
from hashlib import sha256
from secrets import compare_digest
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Response

from tagscout.core.answers import Answer
from tagscout.library.hunts.hunt import Hunt
from tagscout.library.overview import cards
from tagscout.store import keys
from tagscout.web.guard import WORK
from tagscout.web.pictures import example_picture, exhibits, jpeg, photo_path
from tagscout.web.site import Here
from tagscout.web.views.hunt import Reply

routes = APIRouter(prefix=WORK + "{key}")


@dataclass(frozen=True)
class Seat:
    """One worker at one hunt."""

    key: str
    hunt: Hunt
    worker: str

    @property
    def answered(self) -> list[str]:
        return [photo for photo, worker in self.hunt.record.answers if worker == self.worker]

    def alias(self, photo: str) -> str:
        """What stands for an id, which is often a path."""
        return sha256(f"{self.key}{photo}".encode()).hexdigest()[:20]

    def photo(self, alias: str) -> str:
        """The id behind an alias, if this worker is being asked about it or just was."""
        for photo in self.hunt.held(self.worker) + self.answered[-1:]:
            if self.alias(photo) == alias:
                return photo
        raise HTTPException(410, "That question is no longer yours: it waited too long and went to someone else.")


def _seat(site: Here, key: str) -> Seat:
    for link in keys.invitations(site.store):
        if compare_digest(link.key.encode(), key.encode()):
            return Seat(key, site.library.hunt(link.hunt), link.worker)
    raise HTTPException(404, "This link opens nothing. Ask whoever sent it for a new one.")


Seated = Annotated[Seat, Depends(_seat)]


@routes.get("")
def question(site: Here, seat: Seated) -> Response:
    asked = seat.hunt.questions(seat.worker, count=1)
    return site.page(
        "work",
        seat=seat,
        record=seat.hunt.record,
        exhibits=exhibits(site, seat.hunt),
        question=next(iter(cards(site.library.snapshot, asked)), None),
    )


@routes.get("/example")
def example(site: Here, seat: Seated, number: int) -> Response:
    return example_picture(site, seat.hunt, number)


@routes.get("/picture")
def picture(site: Here, seat: Seated, photo: str) -> Response:
    return jpeg(site, photo_path(site, seat.photo(photo)), "large")


@routes.post("/answer")
def answer(seat: Seated, reply: Reply) -> dict[str, str]:
    seat.hunt.take([Answer(seat.photo(reply.photo), seat.worker, reply.said)])
    return {}


@routes.post("/undo")
def undo(seat: Seated) -> dict[str, str]:
    seat.hunt.undo(worker=seat.worker)
    return {"say": "Took back your last answer."}
