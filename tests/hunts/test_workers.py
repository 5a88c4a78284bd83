"""Several people at once."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import tagscout
from tagscout import UserError


def test_a_question_stays_with_its_worker_until_it_is_abandoned(library):
    hunt = library.find("red1", budget=2, name="disc")
    elsewhere = tagscout.Library(library.store.root).hunt("disc")
    anns, bos = hunt.questions("ann", count=1), hunt.questions("bo", count=1, hold=0)
    assert elsewhere.questions("ann", count=1) == anns != bos
    assert elsewhere.questions("cy") == bos
    assert hunt.questions("bo") == []  # the whole budget is promised
    hunt.release("ann")
    assert hunt.questions("bo") == anns


def test_workers_share_a_round_that_was_chosen_whole(library):
    overrides = ["selector=tophits"]
    whole = library.find("red1", budget=4, overrides=overrides).questions()
    hunt = library.find("red1", budget=4, overrides=overrides)
    assert [hunt.questions(worker, count=1)[0] for worker in "abcd"] == whole


def test_threads_spend_the_budget_exactly_and_lose_no_answer(library):
    library.find("red1", budget=24, name="disc")
    hunts = {worker: tagscout.Library(library.store.root).hunt("disc") for worker in "ab"}

    def work(worker):
        hunt, given = hunts.get(worker) or library.hunt("disc"), []  # some share an object, some only the store
        while questions := hunt.questions(worker, count=1):
            hunt.answer(questions[0], questions[0].startswith("red"), worker)
            given.append((questions[0], worker))
        return given

    with ThreadPoolExecutor(8) as pool:
        given = [pair for pairs in pool.map(work, "abcdefgh") for pair in pairs]
    assert len(given) == 24
    assert set(given) == set(library.hunt("disc").record.answers)


def test_the_last_of_the_budget_goes_to_one_answer_only(library):
    library.find("red1", budget=1, name="disc")
    hunts = [tagscout.Library(library.store.root).hunt("disc") for _ in range(2)] * 3
    assert all(hunt.spent == 0 for hunt in hunts)

    def taken(number):
        try:
            hunts[number].answer("red2", True, f"worker {number}")
        except UserError:
            return False
        return True

    with ThreadPoolExecutor(6) as pool:
        assert sum(pool.map(taken, range(6))) == 1


def test_an_answer_outlives_a_process_that_dies_at_once(library):
    hunt = library.find("red1", name="disc")
    code = "import os, tagscout; tagscout.Library().hunt('disc').answer('red2', True); os._exit(0)"
    subprocess.run([sys.executable, "-c", code], check=True)
    assert hunt.confirmed() == ["red2"]


def test_a_careless_worker_is_outvoted_and_shown(library):
    hunt = library.find("red1", budget=99)
    for photo in ("red2", "red3", "red4", "blue2", "blue3", "blue4"):
        for worker in ("ann", "bo", "careless"):
            hunt.answer(photo, photo.startswith("red") != (worker == "careless"), worker)
    assert hunt.confirmed() == ["red2", "red3", "red4"]
    reliability = {row["worker"]: row["reliability"] for row in hunt.workers()}
    assert reliability["careless"] < 0.6 < 0.85 < reliability["ann"]


def test_questions_for_anyone_are_never_asked_a_second_time(library):
    hunt, asked = library.find("red1", budget=30, results=12), []
    while questions := hunt.questions():
        asked += questions
        for photo in questions:
            hunt.answer(photo, len(asked) % 2 == 0, worker=f"worker {len(asked) % 3}")
    assert len(set(asked)) == len(asked) == 30
