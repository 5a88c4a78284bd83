"""One hunt, for its owner: its question and results, its answers, and its workers."""

import socket
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import APIRouter, Body, Request, Response
from pydantic import BaseModel, Field

from tagscout.core.answers import LONE_WORKER, LONGEST_NOTE, Answer, check_name
from tagscout.core.errors import UserError, unknown
from tagscout.core.text import counted
from tagscout.library.overview import cards
from tagscout.store import keys
from tagscout.web.guard import WORK, is_loopback
from tagscout.web.pictures import example_picture, exhibits
from tagscout.web.site import PAGE, Here, Start

routes = APIRouter(prefix="/hunt")
DOWNLOADS = {"csv": "CSV", "jsonl": "JSON Lines", "parquet": "Parquet", "graphml": "GraphML"}
Note = Annotated[str, Field(max_length=LONGEST_NOTE)]
Text = Annotated[str, Body(embed=True)]  # the only field of a form


class Reply(BaseModel):
    photo: str
    said: Literal["yes", "no", "unsure"]


class Terms(BaseModel):
    budget: int
    results: int
    note: Note


class Tagging(BaseModel):
    tag: str
    photos: list[str] = []


@routes.get("")
def question(site: Here, name: str, start: Start = 0) -> Response:
    hunt, snapshot = site.library.hunt(name), site.library.snapshot
    asked, results = hunt.questions(count=1), hunt.results()
    unconfirmed = [result for result in results if not result.confirmed]
    shown = unconfirmed[start : start + PAGE]
    return site.page(
        "hunt",
        hunt=hunt.summary(),
        exhibits=exhibits(site, hunt),
        question=next(iter(cards(snapshot, asked)), None),
        can_undo=any(worker == LONE_WORKER for _, worker in hunt.record.answers),
        results=list(zip(shown, cards(snapshot, [result.photo for result in shown]), strict=True)),
        confirmed=cards(snapshot, hunt.confirmed()[-PAGE:]),
        unconfirmed=len(unconfirmed),
        total=len(results),
        end=start + PAGE,
        expected=hunt.expected(),
        downloads=DOWNLOADS,
    )


@routes.get("/example")
def example(site: Here, name: str, number: int) -> Response:
    return example_picture(site, site.library.hunt(name), number)


@routes.post("/answer")
def answer(site: Here, name: str, reply: Reply) -> dict[str, str]:
    site.library.hunt(name).take([Answer(reply.photo, LONE_WORKER, reply.said)])
    return {}


@routes.post("/undo")
def undo(site: Here, name: str) -> dict[str, str]:
    site.library.hunt(name).undo()
    return {"say": "Took back your last answer."}


@routes.post("/budget")
def add_budget(site: Here, name: str, more: Annotated[int, Body(embed=True)]) -> dict[str, str]:
    site.library.hunt(name).add_budget(more)
    return {}


@routes.post("/terms")
def change(site: Here, name: str, terms: Terms) -> dict[str, str]:
    site.library.hunt(name).change(budget=terms.budget, results=terms.results, note=terms.note.strip() or None)
    return {"say": "Saved."}


@routes.post("/remove")
def remove_example(site: Here, name: str, example: Text) -> dict[str, str]:
    site.library.hunt(name).change(remove=example)
    return {"say": "That photo is no longer an example."}


@routes.post("/tag")
def tag(site: Here, name: str, tagging: Tagging) -> dict[str, str]:
    hunt = site.library.hunt(name)
    tagged = hunt.tag(tagging.tag, hunt.matches() + tagging.photos)
    return {"say": f"Tagged {counted(len(tagged), 'photo')} with “{tagging.tag}”."}


@routes.get("/download")
def download(site: Here, name: str, format: str) -> Response:
    if format not in DOWNLOADS:
        raise unknown("format", format, DOWNLOADS)
    with TemporaryDirectory() as folder:
        file = Path(folder, f"results.{format}")
        if format == "graphml":
            site.library.hunt(name).write_graphml(file)
        else:
            site.library.export(hunt=name).write(format, file)
        headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}.{format}"}
        return Response(file.read_bytes(), headers=headers, media_type="application/octet-stream")


@routes.get("/workers")
def workers(site: Here, request: Request, name: str) -> Response:
    hunt, here = site.library.hunt(name), request.base_url
    if site.shared and is_loopback(str(here.hostname)):
        here = here.replace(hostname=socket.gethostname())  # the links are for other machines
    links = {
        link.worker: str(here.replace(path=WORK + link.key))
        for link in keys.invitations(site.store)
        if link.hunt == hunt.name
    }
    rows = {row["worker"]: row for row in hunt.workers()}
    rows |= {worker: {"worker": worker, "answers": 0, "reliability": None} for worker in links if worker not in rows}
    return site.page("workers", hunt=hunt.summary(), workers=list(rows.values()), links=links)


@routes.post("/invite")
def invite(site: Here, name: str, worker: Text) -> dict[str, str]:
    if (worker := check_name("worker", worker)) == LONE_WORKER:
        raise UserError(f"Your own answers go by the name {LONE_WORKER!r}. Give this worker another.")
    keys.invite(site.store, str(site.library.hunt(name).name), worker)
    return {}


@routes.post("/revoke")
def revoke(site: Here, name: str, worker: Text) -> dict[str, str]:
    keys.revoke(site.store, name, worker)
    return {"say": "That link no longer opens anything. Its answers stay."}
