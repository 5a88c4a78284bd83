"""The collection at a glance, and one group of it."""

from fastapi import APIRouter, Response

from tagscout.library.overview import cards, overview
from tagscout.library.summary import summary
from tagscout.web.site import PAGE, Here, Start

routes = APIRouter()
GROUPS = 24  # at a time


@routes.get("/")
def home(site: Here, start: Start = 0) -> Response:
    snapshot, run = site.library.snapshot, site.library.last_run
    whole = overview(snapshot)
    groups = [whole.group(number + 1) for number in range(len(whole))[start : start + GROUPS]]
    return site.page(
        "overview",
        run=run,
        summary=summary(run.report),
        groups=[(group, cards(snapshot, group.covers)) for group in groups],
        total=len(whole),
        end=start + GROUPS,
    )


@routes.get("/group")
def group(site: Here, number: int, start: Start = 0) -> Response:
    snapshot = site.library.snapshot
    group = overview(snapshot).group(number)
    shown = cards(snapshot, snapshot.ids(group.photos[start : start + PAGE]))
    return site.page("group", group=group, cards=shown, end=start + PAGE)


@routes.get("/run")
def run_number(site: Here) -> int:
    """Open pages ask for this now and then, to notice a new run."""
    return site.run_number
