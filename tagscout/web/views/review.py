"""The audit, a tag at a time, and the verdicts that settle it."""

from collections.abc import Sequence
from typing import Any, Literal

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel

from tagscout.core.verdicts import Verdict
from tagscout.library.overview import cards
from tagscout.library.review import batches, workload, workloads
from tagscout.web.addresses import address
from tagscout.web.site import PAGE, Here, Site, Start
from tagscout.web.wording import told

routes = APIRouter()
LISTED = 150  # tags in the index


class Judgement(BaseModel):
    action: Literal["accept", "reject"]
    tag: str
    photos: list[str]


class Merge(BaseModel):
    tag: str
    into: str
    action: Literal["merge", "reject"] = "merge"


class Undoing(BaseModel):
    batch: int | None = None  # else the last


@routes.get("/review")
def review(site: Here, tag: str = "", kind: Literal["wrong", "missing"] | None = None) -> Response:
    library = site.library
    index = workloads(library.tagging, LISTED)
    if not tag and not index:
        return _page(site, "review_done")
    load = workload(library.tagging, tag) if tag else index[0]
    if not tag or not kind:  # the address names both, so that a verdict does not move the page on
        return RedirectResponse(address("/review", tag=load.tag, kind="wrong" if load.wrong else "missing"), 303)
    findings = library.audit(PAGE, load.tag, kind)
    tags = [one.tag for one in index]
    return _page(
        site,
        "review_tag",
        load=load,
        kind=kind,
        findings=list(zip(findings, cards(library.snapshot, [str(one.photo) for one in findings]), strict=True)),
        unjudged=library.audit(1, load.tag, "unjudged"),
        following=next(iter(tags[tags.index(load.tag) + 1 :] if load.tag in tags else tags), None),
    )


@routes.get("/review/spellings")
def spellings(site: Here, start: Start = 0) -> Response:
    return _list(site, "spellings", site.library.audit(start + PAGE + 1, kind="variant"), start)


@routes.get("/review/unjudged")
def unjudged(site: Here, start: Start = 0) -> Response:
    return _list(site, "unjudged", site.library.audit(start + PAGE + 1, kind="unjudged"), start)


@routes.get("/review/history")
def history(site: Here, start: Start = 0) -> Response:
    return _list(site, "history", list(batches(site.library.verdicts()).values()), start)


@routes.post("/verdicts")
def judge(site: Here, judgement: Judgement) -> dict[str, str]:
    verdicts = [Verdict(judgement.action, judgement.tag, photo) for photo in judgement.photos]
    return {"say": told(site.library.decide(verdicts))}


@routes.post("/verdicts/merge")
def merge(site: Here, merge: Merge) -> dict[str, str]:
    return {"say": told(site.library.decide([Verdict(merge.action, merge.tag, into=merge.into)]))}


@routes.post("/verdicts/undo")
def undo(site: Here, undoing: Undoing) -> dict[str, str]:
    undone = site.library.undo() if undoing.batch is None else site.library.undo_batch(undoing.batch)
    return {"say": f"Undone: {told(undone)}"}


def _list(site: Site, name: str, rows: Sequence[Any], start: int) -> Response:
    return _page(site, "review_list", name=name, rows=rows[start : start + PAGE], end=start + PAGE, total=len(rows))


def _page(site: Site, template: str, **values: Any) -> Response:
    return site.page(template, index=workloads(site.library.tagging, LISTED), **values)
