"""One hunt, played through by a simulated crowd."""

import time
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from tagscout.core.answers import Said
from tagscout.core.errors import UserError
from tagscout.core.protocols.crowds import Crowd
from tagscout.core.protocols.hunts import Example
from tagscout.library.hunts.state import Moment, Search


@dataclass(frozen=True)
class Plan:
    example: int
    truth: frozenset[int]  # the matches; only the crowd sees them
    budget: int
    results: int
    seed: tuple[int, ...]


@dataclass(frozen=True)
class Outcome:
    matches: dict[int, float]  # among the results, by the number of answers so far
    expected: float = 0  # the matches that the hunt itself expects at its end
    seconds: float = 0  # of CPU, for the questions and the last results


def simulate(search: Search, crowd: Crowd, repeats: int | None, marks: Collection[int], plan: Plan) -> Outcome:
    """Play a hunt as `Hunt` would, counting the matches at its start, at its end and after `marks` answers.

    With `repeats`, each photo goes to that many workers. Without, the selector decides what to ask again.
    """
    panel = crowd.gather(plan.truth, np.random.default_rng(plan.seed))
    if (repeats or 1) > panel.workers:
        raise UserError(f"hunts.repeats={repeats} needs that many workers. Use crowd=noisy crowd.workers={repeats}")
    known = panel.known(search.quest.probability)
    quest = replace(search.quest, probability=known, examples=[Example(plan.example)], wanted=plan.results)
    answers: dict[tuple[int, str], Said] = {}
    search = replace(search, quest=quest)
    moment = Moment(search, {})
    start, matches = time.thread_time(), {}
    try:
        matches[0] = panel.matches(moment.standing.results())
    except UserError:  # there is nothing to go on
        return Outcome({0: 0})
    queue, passes = deque(range(panel.workers)), 0
    while (left := plan.budget - len(answers)) and passes < panel.workers:
        barred = moment.opinion.tallies if repeats else ()
        asked = moment.questions(str(queue[0]), -(-left // (repeats or 1)), barred)
        passes = 0 if asked else passes + 1
        before = len(answers)
        for photo in np.repeat(asked, repeats or 1)[:left].tolist():
            worker = next(worker for worker in queue if (photo, str(worker)) not in answers)
            answers[photo, str(worker)] = "yes" if panel.answer(photo, worker) else "no"
            queue.remove(worker)
            queue.append(worker)
        if not asked:
            queue.rotate(-1)
        paused = time.thread_time()  # looking in on a round is no part of its cost
        for count in (count for count in marks if before < count < len(answers)):
            matches[count] = panel.matches(Moment(search, dict(list(answers.items())[:count])).standing.results())
        start += time.thread_time() - paused
        moment = Moment(search, dict(answers))
        matches[len(answers)] = panel.matches(moment.standing.results())
    return Outcome(matches, sum(found.probability for found in moment.standing.results()), time.thread_time() - start)
