"""One search for one thing, as people take part in it."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tagscout.conf.outside import pinned
from tagscout.core.answers import LONE_WORKER, Answer, Opinion, Record, Said, Shown, Terms, check_name
from tagscout.core.errors import UserError
from tagscout.core.leases import Lease, Request, deal, released
from tagscout.core.verdicts import Verdict
from tagscout.library.hunts import examples as hunt_examples
from tagscout.library.hunts.examples import Boxes, Examples
from tagscout.library.hunts.ledger import MemoryLedger
from tagscout.library.hunts.state import HUNT_GROUPS
from tagscout.library.hunts.tracker import Tracker
from tagscout.library.snapshot import Snapshot
from tagscout.store.hunts import StoredLedger

if TYPE_CHECKING:
    from tagscout.library.library import Library

HOLD = 600.0  # seconds for which a question stays with the worker who got it
SAID: dict[bool | None, Said] = {True: "yes", False: "no", None: "unsure"}


@dataclass(frozen=True)
class Result:
    photo: str
    probability: float
    confirmed: bool
    reason: str


class Hunt:
    """Get one from `Library.find` or `Library.hunt`. It follows new runs, and threads and processes may share it."""

    def __init__(self, library: "Library", name: str | None) -> None:
        self.name, self._library = name, library
        self._ledger = MemoryLedger() if name is None else StoredLedger(library.store, name)
        self._tracker = Tracker()

    def __repr__(self) -> str:
        return f"<Hunt {self.name!r}: {self.spent} of {self.budget} answers>"

    def begin(self, examples: Examples, box: Boxes, terms: Terms) -> "Hunt":
        """Check the terms and the examples, and only then keep them."""
        snapshot = self._library.snapshot
        record = Record(terms, hunt_examples.resolve(snapshot, examples, box))
        self._tracker.check(snapshot, record)
        self._ledger.create(replace(record, examples=self._kept(record.examples)), _pixels(snapshot, record.examples))
        return self

    @property
    def record(self) -> Record:
        """Its terms, examples and standing answers."""
        return self._ledger.read()

    @property
    def budget(self) -> int:
        return self.record.terms.budget

    @property
    def spent(self) -> int:
        return self.record.spent

    @property
    def note(self) -> str | None:
        return self.record.terms.note

    @property
    def examples(self) -> list[Shown]:
        return self.record.examples

    def has(self, examples: Examples, box: Boxes = None) -> bool:
        """Whether these are among its examples already."""
        snapshot = self._library.snapshot
        given = hunt_examples.resolve(snapshot, examples, box)
        return hunt_examples.identities(snapshot, given) <= hunt_examples.identities(snapshot, self.examples)

    def questions(
        self, worker: str | None = None, count: int | None = None, hold: float = HOLD, anew: bool = False
    ) -> list[str]:
        """The ids to ask this worker about now: a round of them, or `count`. Empty when nothing is left for them.

        Nobody else gets them for `hold` seconds, and until they are answered the worker gets the same ones again.
        With `anew`, or without a worker, anyone may end up answering: so no photo is asked about a second time.
        """
        if count is not None and count < 1:
            raise UserError(f"The count is {count}. Ask for 1 question or more.")
        name = _worker(worker)
        with self._ledger.leases() as leases:
            (snapshot, record), now = self._latest(), time.time()

            def choose(budget: int, chosen: list[str], least: int) -> list[str]:
                with self._tracker.at(snapshot, record) as moment:
                    barred = [*map(snapshot.row, chosen), *(moment.opinion.tallies if anew or worker is None else ())]
                    return snapshot.ids(moment.questions(name, budget, barred, least))

            leases[:] = [
                lease
                for lease in leases
                if snapshot.find(lease.photo) is not None and lease.photo not in record.example_ids
            ]
            request = Request(name, count, {photo for photo, who in record.answers if who == name}, now, now + hold)
            return deal(leases, request, Counter(photo for photo, _ in record.answers), record.left, choose)

    def held(self, worker: str | None = None) -> list[str]:
        """The photos that this worker was given, and that have not gone to another since."""
        name = _worker(worker)
        return [lease.photo for lease in self._ledger.standing_leases() if lease.worker == name]

    def answer(self, photo: str, answer: bool | None, worker: str | None = None) -> None:
        """Say whether a photo shows the thing; None is "can't tell". It replaces this worker's earlier answer."""
        if answer not in (True, False, None):
            raise UserError(f'{answer!r} is not an answer. Give True, False, or None for "can\'t tell".')
        self.take([Answer(photo, _worker(worker), SAID[answer])])

    def take(self, answers: Iterable[Answer]) -> int:
        """Take many answers, all or none. Returns how many changed something."""
        snapshot = self._library.snapshot
        answers = [Answer(str(photo), _worker(worker), said) for photo, worker, said in answers]
        pixels = snapshot.pixels_of({answer.photo for answer in answers})
        before, after = self._ledger.amend(lambda record: record.after(answers), pixels)
        return len({pair for pair, _ in before.answers.items() ^ after.answers.items()})

    def undo(self, photo: str | None = None, worker: str | None = None) -> str:
        """Withdraw a worker's answer on a photo, or their last one. Returns the photo, which is their next question."""
        name = _worker(worker)
        with self._ledger.leases() as leases:
            theirs = [answered for answered, who in self.record.answers if who == name and photo in (None, answered)]
            if not theirs:
                where = f" on {photo!r}" if photo else ""
                raise UserError(f"There is nothing to undo: {name!r} has no answer{where}.")
            self.take([Answer(last := theirs[-1], name, "withdrawn")])
            seen = sum(answered == last for answered, _ in self.record.answers)
            # Their other questions lapse, since the answer that led to them is gone.
            others = [lease for lease in leases if lease.worker != name and lease.photo != last]
            leases[:] = [Lease(last, seen, name, time.time() + HOLD), *others]
        return last

    def release(self, worker: str | None = None) -> None:
        """Return a worker's open questions to the pool."""
        name = _worker(worker)
        with self._ledger.leases() as leases:
            leases[:] = released(leases, name)

    def add_budget(self, more: int) -> None:
        """Allow `more` further answers."""
        self.change(more_budget=more)

    def change(
        self, examples: Examples = (), box: Boxes = None, more_budget: int = 0, remove: Examples = (), **terms: Any
    ) -> None:
        """Add or `remove` examples, add budget, or set `budget`, `results`, `note` or `overrides`: all or nothing."""
        snapshot, gone = self._library.snapshot, hunt_examples.listed(remove)
        added = hunt_examples.resolve(snapshot, examples, box)
        if terms.get("overrides"):
            terms["overrides"] = pinned(terms["overrides"])
        self._tracker.check(snapshot, self.record.changed(added, gone, more_budget, terms))
        added = self._kept(added)
        self._ledger.amend(lambda record: record.changed(added, gone, more_budget, terms), _pixels(snapshot, added))
        if added or gone or "overrides" in terms:  # the questions in the pool were chosen on other grounds
            with self._ledger.leases() as leases:
                leases[:] = [lease for lease in leases if lease.until > time.time()]

    def results(self) -> list[Result]:
        """The likeliest photos, confirmed ones first, without the examples or any "no"."""
        snapshot, record = self._latest()
        with self._tracker.at(snapshot, record) as moment:
            found = moment.standing.results()
            ids = snapshot.ids([one.photo for one in found])
            return [
                Result(photo, one.probability, one.confirmed, moment.standing.reason(one.photo))
                for photo, one in zip(ids, found, strict=True)
            ]

    def expected(self) -> float:
        """How many matches to expect among the results."""
        with self._tracker.at(*self._latest()) as moment:
            return sum(one.probability for one in moment.standing.results())

    def confirmed(self) -> list[str]:
        """Every photo that the answers confirm, even past the number of results."""
        return self._opinion().confirmed

    def matches(self) -> list[str]:
        """The photos of the collection that are known to show the thing: the examples and the confirmed."""
        return list(dict.fromkeys(self.record.example_ids + self.confirmed()))

    def workers(self) -> list[dict[str, Any]]:
        """Each worker's number of answers, and the estimated share that is right."""
        counts, reliabilities = Counter(who for _, who in self.record.answers), self._opinion().reliabilities
        return [{"worker": who, "answers": n, "reliability": reliabilities.get(who)} for who, n in counts.most_common()]

    def summary(self) -> dict[str, Any]:
        """Where it stands, without running f."""
        record = self.record
        return {
            "name": self.name,
            "status": "open" if record.left else "done",
            "budget": record.terms.budget,
            "answered": record.spent,
            "confirmed": len(self.confirmed()),
            "results": record.terms.results,
            "examples": [example.name for example in record.examples],
            "note": record.terms.note,
        }

    def tag(self, tag: str, photos: Sequence[str] | None = None) -> list[str]:
        """Accept `tag` on these photos, or on the examples and the confirmed ones. Returns the photos."""
        if not (photos := self.matches() if photos is None else list(dict.fromkeys(photos))):
            raise UserError("No photo is confirmed yet, so there is none to tag. Answer questions, or name the photos.")
        self._library.decide([Verdict("accept", tag, photo) for photo in photos])
        return photos

    def write_graphml(self, path: str | Path) -> None:
        """Save the examples, the answered photos and the results, linked by f."""
        from networkx import write_graphml

        from tagscout.library.hunts.graph import neighbourhood

        snapshot, record = self._latest()
        with self._tracker.at(snapshot, record) as moment:
            graph = neighbourhood(snapshot, record, moment)
        try:
            write_graphml(graph, path)
        except OSError as error:
            raise UserError(f"Cannot write {path}: {error.strerror}. Name another file.") from None

    def _opinion(self) -> Opinion[str]:
        record = self.record
        config = self._library.snapshot.config.changed(record.terms.overrides, HUNT_GROUPS)
        return Opinion.of(record.answers, config.plugin("aggregator").build())

    def _latest(self) -> tuple[Snapshot, Record]:
        """The run and the record, whose ids agree even if a run is published meanwhile."""
        snapshot, record = self._library.snapshot, self.record
        return (snapshot, record) if snapshot is self._library.snapshot else self._latest()

    def _kept(self, examples: list[Shown]) -> list[Shown]:
        return examples if self.name is None else hunt_examples.keep(self._library.store, examples)


def _pixels(snapshot: Snapshot, examples: list[Shown]) -> dict[str, str | None]:
    return snapshot.pixels_of(example.name for example in examples if not example.file)


def _worker(name: str | None) -> str:
    return LONE_WORKER if name is None else check_name("worker", name)
