"""A hunt's plugins at work on one run: what real and simulated hunts share."""

import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

from tagscout.conf.compose import Config
from tagscout.core.answers import Opinion, Said
from tagscout.core.arrays import State, with_data
from tagscout.core.errors import UserError
from tagscout.core.hunt import Quest, Standing
from tagscout.core.protocols.crowds import Aggregator
from tagscout.core.protocols.hunts import Clues, Example, Probability, Selector
from tagscout.library.snapshot import Snapshot

HUNT_GROUPS = ("selector", "probability", "aggregator")


@dataclass(frozen=True)
class Search:
    """What is sought, and the methods that look for it."""

    quest: Quest
    selector: Selector
    aggregator: Aggregator

    @classmethod
    def of(cls, snapshot: Snapshot, config: Config, examples: Sequence[Example], results: int) -> Self:
        selector, probability, aggregator = (config.plugin(kind).build() for kind in HUNT_GROUPS)
        if config["probability"] == snapshot.config["probability"]:
            state = snapshot.output("probability")
        elif getattr(probability, "trains_at_once", False):
            state = _trained(snapshot, probability)
        else:
            command = ["tagscout", "run", str(snapshot.source), "--workspace", str(snapshot.store.root)]
            raise UserError(
                f"This {config.plugin('probability')} needs training that the last run did not do. Run, with --vectors "
                f"if you gave them before: {shlex.join([*command, *config.overrides])}"
            )
        wanted = min(int(results), len(snapshot.collection))
        return cls(Quest(_clues(snapshot), probability, state, examples, wanted), selector, aggregator)


@dataclass(frozen=True)
class Moment:
    """A search after some answers, by (photo, worker)."""

    search: Search
    answers: Mapping[tuple[int, str], Said]

    @cached_property
    def opinion(self) -> Opinion[int]:
        return Opinion.of(self.answers, self.search.aggregator)

    @cached_property
    def standing(self) -> Standing:
        return self.search.quest.after(self.opinion.tallies)

    def questions(self, worker: str, budget: int, barred: Collection[int] = (), least: int = 1) -> list[int]:
        """The next round for a worker, who is never asked the same thing twice."""
        barred = {*barred, *(photo for photo, who in self.answers if who == worker)}
        budget = min(int(budget), len(self.search.quest.clues.collection))
        return self.standing.questions(self.search.selector, budget, barred, self.opinion.reliability(worker), least)


def _clues(snapshot: Snapshot) -> Clues:
    relevance = with_data(snapshot.collection.tags, snapshot.output("ranking")["scores"])
    return Clues(snapshot.collection, snapshot.index, snapshot.neighbours, relevance)


@lru_cache(maxsize=2)
def _trained(snapshot: Snapshot, probability: Probability) -> State:
    return probability.train(_clues(snapshot))
