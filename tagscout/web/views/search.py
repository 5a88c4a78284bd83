"""Search, and the completion of tags."""

from typing import Any

from fastapi import APIRouter, Response

from tagscout.library.overview import cards
from tagscout.web.site import PAGE, Here, Start

routes = APIRouter()
DEEPEST = 6000  # results that scrolling reaches
OFFERS = 8


@routes.get("/search")
def search(site: Here, q: str = "", typed: bool = False, pick: bool = False, start: Start = 0) -> Response:
    """Without words, every photo. With `pick`, a photo leads to a new hunt."""
    library, snapshot, end = site.library, site.library.snapshot, start + PAGE
    if q := q.strip():
        hits = library.search(q, min(end + 1, DEEPEST), typed)
        photos, found, total = [hit.photo for hit in hits[start:end]], {h.photo for h in hits if not h.typed}, len(hits)
    else:
        total = len(snapshot.collection)
        photos, found = snapshot.ids(list(range(total)[start:end])), set()
    return site.page(
        "search",
        q=q,
        typed=typed or None,
        pick=pick or None,
        cards=cards(snapshot, photos),
        found=found,
        misses=library.misses(q) if q and not start else {},
        common=[] if q or start else library.complete("", 2 * OFFERS),
        end=end,
        total=total,
    )


@routes.get("/complete")
def complete(site: Here, text: str, phrase: bool = False) -> list[dict[str, Any]]:
    """Tags that begin with the text. In a `phrase`, also those that begin with its last word."""
    offers = site.library.complete(text, OFFERS)
    before, _, word = text.lstrip().rpartition(" ")
    if phrase and before and word:
        offers += [(f"{before} {tag}", photos) for tag, photos in site.library.complete(word, OFFERS - len(offers))]
    return [{"text": offer, "photos": photos} for offer, photos in offers]
