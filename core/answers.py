"""What people told a hunt, and what it adds up to."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral
from statistics import fmean
from typing import Any, Generic, Literal, NamedTuple, Self, TypeVar
from unicodedata import category

import numpy as np

from tagscout.core.errors import UserError, unknown
from tagscout.core.hunt import Tally
from tagscout.core.protocols.crowds import Aggregator, Votes

Said = Literal["yes", "no", "unsure", "withdrawn"]
Photo = TypeVar("Photo", int, str)  # a number or an id
LONE_WORKER = "me"  # whoever answers without giving a name
MOST = 10**15
LONGEST_NOTE = 2_000
LONGEST_NAME = 200


def check_name(what: str, name: str) -> str:
    """A hunt's or a worker's name without the space around it. Any short line of text will do."""
    name = str(name).strip()
    if not 0 < len(name) <= LONGEST_NAME or any(category(letter) in ("Cc", "Cs") for letter in name):
        raise UserError(f"{name[:40]!r} cannot name a {what}. Give one line of 1 to {LONGEST_NAME} characters.")
    return name


class Answer(NamedTuple):
    photo: str
    worker: str
    said: Said


class Shown(NamedTuple):
    """An example as it was given: a photo of the collection, or an outside file."""

    name: str  # the photo's id, or the file's own name
    box: tuple[int, int, int, int] | None = None
    file: str | None = None  # where an outside file is: its copy in the workspace, if the hunt is stored
    facts: dict[str, Any] | None = None  # an outside file's metadata
    present: bool = True  # false once the photo has left the collection


@dataclass(frozen=True)
class Terms:
    """What a hunt may spend, and what it is to deliver."""

    budget: int
    results: int
    note: str | None
    overrides: list[str]

    def __post_init__(self) -> None:
        for name, what, least in (("budget", "budget", 0), ("results", "number of results", 1)):
            if not isinstance(number := getattr(self, name), Integral) or not least <= int(number) <= MOST:
                raise UserError(f"The {what} is {number!r}. Give a whole number from {least} to {MOST:.0e}.")
            object.__setattr__(self, name, int(number))  # the store takes no NumPy integers
        if len(self.note or "") > LONGEST_NOTE:
            raise UserError(f"The note is longer than the limit of {LONGEST_NOTE:,} characters. Shorten it.")


@dataclass(frozen=True)
class Record:
    """All that people put into one hunt, as it now stands."""

    terms: Terms
    examples: list[Shown]
    answers: dict[tuple[str, str], Said] = field(default_factory=dict)  # by (photo, worker), oldest first
    lost: int = 0  # answers on photos that have left the collection: paid for all the same

    @property
    def spent(self) -> int:
        return len(self.answers) + self.lost

    @property
    def left(self) -> int:
        return max(0, self.terms.budget - self.spent)

    @property
    def example_ids(self) -> list[str]:
        """The examples that are photos of the collection. One that has left may have lost its id to another photo."""
        return [example.name for example in self.examples if example.present and not example.file]

    def after(self, answers: Iterable[Answer]) -> Self:
        """The record with further answers, which must fit the budget. Replacing or withdrawing one is free."""
        standing, examples = dict(self.answers), self.example_ids
        for pair, said in {(photo, worker): said for photo, worker, said in answers}.items():
            if standing.get(pair, "withdrawn") != said:
                if pair[0] in examples and said != "withdrawn":
                    raise UserError(f"{pair[0]!r} is an example of this hunt, so it takes no answer. Leave it out.")
                standing.pop(pair, None)
                if said != "withdrawn":
                    standing[pair] = said
        if (cost := len(standing) - len(self.answers)) > self.left:
            raise UserError(
                f"The budget of {self.terms.budget} has room for {self.left} more answers, not {cost}; none was taken. "
                f"Raise it first: tagscout find NAME --add-budget {cost - self.left}"
            )
        return replace(self, answers=standing)

    def changed(self, added: list[Shown], removed: list[str], more_budget: int, terms: Mapping[str, Any]) -> Self:
        """The record with examples added and others removed by name, further budget, and other terms."""
        if more_budget < 0:
            raise UserError(f"Cannot add a budget of {more_budget}. Give a whole number from 0.")
        new = replace(self.terms, **terms)
        new = replace(new, budget=new.budget + more_budget)
        if new.budget < self.spent:
            raise UserError(f"The budget cannot be {new.budget}: {self.spent} answers are in. Give that many or more.")
        if strangers := set(removed) - (names := {example.name for example in self.examples}):
            raise unknown("example", min(strangers), names)
        kept = [example for example in self.examples if example.name not in removed or example in added]
        if not kept + added:
            raise UserError("A hunt needs an example. Add another before you remove its last.")
        return replace(self, terms=new, examples=kept + [example for example in added if example not in kept])


@dataclass(frozen=True)
class Opinion(Generic[Photo]):
    """What all the answers of a hunt come to."""

    tallies: dict[Photo, Tally]
    reliabilities: dict[str, float]  # of each worker who has said yes or no

    @classmethod
    def of(cls, answers: Mapping[tuple[Photo, str], Said], aggregator: Aggregator) -> Self:
        counts = Counter(photo for photo, _ in answers)
        votes = {pair: said == "yes" for pair, said in answers.items() if said != "unsure"}
        if not votes:
            return cls({photo: Tally(None, count) for photo, count in counts.items()}, {})
        (photos, item), (workers, worker) = (np.unique(side, return_inverse=True) for side in zip(*votes, strict=True))
        agreed = aggregator.aggregate(Votes(item, worker, np.fromiter(votes.values(), bool)))
        shares = np.r_[np.ravel(agreed.belief), np.ravel(agreed.reliability)]
        shapes = np.shape(agreed.belief), np.shape(agreed.reliability)
        if shapes != (photos.shape, workers.shape) or not (np.abs(shares - 0.5) <= 0.5 + 1e-6).all():
            raise UserError(
                f"The aggregator {type(aggregator).__name__} returned NaN or the wrong shape. It must return a belief "
                "for each item and a reliability for each worker, in 0..1."
            )
        beliefs = dict(zip(photos.tolist(), agreed.belief.round(9).tolist(), strict=True))  # a tie is exactly 0.5
        tallies = {photo: Tally(beliefs.get(photo), count) for photo, count in counts.items()}
        return cls(tallies, dict(zip(workers.tolist(), agreed.reliability.tolist(), strict=True)))

    @property
    def confirmed(self) -> list[Photo]:
        return [photo for photo, tally in self.tallies.items() if (tally.belief or 0) > 0.5]

    def reliability(self, worker: str) -> float:
        """The chance that a worker's next answer is right. A newcomer is taken to be like the others."""
        return self.reliabilities.get(worker, fmean(self.reliabilities.values() or [1.0]))
