"""Who holds which question, so that two workers are not sent the same one by accident."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple


class Lease(NamedTuple):
    """A question that was chosen. Past `until` it is in the pool, for whoever asks next."""

    photo: str
    seen: int  # the photo's answers when it was chosen: one more settles the lease
    worker: str = ""
    until: float = 0.0  # seconds since 1970


@dataclass(frozen=True)
class Request:
    """A worker asks for `count` questions (None: a round of them), to hold from `now` to `until`."""

    worker: str
    count: int | None
    answered: Collection[str]
    now: float
    until: float


# Given the budget that is not promised, the photos already chosen, and how many are needed at least: further photos.
Choose = Callable[[int, list[str], int], list[str]]


def deal(leases: list[Lease], request: Request, counts: Mapping[str, int], left: int, choose: Choose) -> list[str]:
    """The worker's questions: those they hold, then those in the pool, then new ones. `leases` is updated.

    `counts` has each photo's number of answers. The leases never promise more than the `left` of the budget.
    """
    unsettled = [lease for lease in leases if counts.get(lease.photo, 0) <= lease.seen]
    others = [lease for lease in unsettled if lease.worker != request.worker and lease.until > request.now][:left]
    barred = {*request.answered, *(lease.photo for lease in others)}
    offer = [lease for lease in unsettled if lease.photo not in barred]
    offer = sorted(offer, key=lambda lease: lease.worker != request.worker)[: left - len(others)]
    if (lacking := (request.count or 1) - len(offer)) > 0:
        chosen = [lease.photo for lease in others + offer]
        offer += [Lease(photo, counts.get(photo, 0)) for photo in choose(left - len(chosen), chosen, lacking)]
    # A round that was handed out stays whole: the worker finishes it before taking from the pool.
    count = request.count or sum(lease.worker == request.worker for lease in offer) or len(offer)
    held = [lease._replace(worker=request.worker, until=max(request.until, lease.until)) for lease in offer[:count]]
    leases[:] = others + held + offer[count:]
    return [lease.photo for lease in held]


def released(leases: list[Lease], worker: str) -> list[Lease]:
    """The leases with this worker's back in the pool."""
    return [Lease(lease.photo, lease.seen) if lease.worker == worker else lease for lease in leases]
