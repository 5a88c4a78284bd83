"""find, hunts, questions and answer. The files in label_studio/ were exported by Label Studio 1.23.2."""

import csv
import json
from base64 import b64decode
from io import BytesIO, StringIO
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image

SAMPLES = Path(__file__).parent / "label_studio"


@pytest.fixture
def hunt(library):
    return library.find("red1", budget=6, results=8, name="disc", box=(4, 4, 40, 40), note="=the <b>red</b> one")


def rows(cli, *arguments):
    code, out, error = cli(*arguments, "--format", "json")
    assert code == 0, error
    return json.loads(out)


def test_find_starts_resumes_and_extends_a_hunt(cli, library):
    start = ("find", "disc", "--example", "red1", "--box", "4,4,40,40", "--budget", 4, "--results", 7)
    first = rows(cli, *start, "selector=tophits")
    assert [row["rank"] for row in first] == list(range(1, 8))
    assert rows(cli, *start) == rows(cli, "find", "disc") == rows(cli, "hunts", "disc", "--show", "results") == first
    assert cli("answer", "disc", "--yes", "blue0", "--no", first[0]["id"])[0] == 0
    later = rows(cli, "find", "disc", "--add-budget", 3, "--add-example", "red5")
    assert (later[0]["id"], later[0]["confirmed"]) == ("blue0", True)
    [status] = rows(cli, "hunts")
    assert (status["budget"], status["answered"], status["examples"]) == (7, 2, ["red1", "red5"])
    rows(cli, "find", "disc", "--remove-example", "red1")
    assert rows(cli, "hunts")[0]["examples"] == ["red5"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["find", "other"], "Unknown hunt"),
        (["find", "disc", "--example", "blue1"], "--add-example"),
        (["find", "new", "--example", "red1", "--box", "a,b"], "not a box"),
        (["find", "new", "--example", "red1", "--budget", "-2"], "budget is -2"),
        (["questions", "disc", "--count", "0"], "count"),
        (["answer", "disc"], "no answers"),
        (["answer", "disc", "missing.json"], "Cannot read"),
        (["hunts", "--tag", "Rex"], "Name it"),
    ],
)
def test_a_mistake_exits_2(cli, hunt, arguments, message):
    code, out, error = cli(*arguments)
    assert (code, out) == (2, "")
    assert message in error


def test_the_terminal_asks_one_key_at_a_time(cli, hunt, monkeypatch):
    keys = iter("yxnucq")
    monkeypatch.setattr("typer.getchar", lambda: next(keys))
    monkeypatch.setattr("tagscout.cli.hunts._on_terminal", lambda: True)
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm-256color")
    monkeypatch.delenv("NO_COLOR", raising=False)
    code, _, screen = cli("find", "disc")
    assert (code, list(hunt.record.answers.values())) == (0, ["yes", "unsure"])
    assert all(part in screen for part in ("=the <b>red</b> one", "Question 3 of 6", "▀"))


def test_questions_go_out_as_a_table_and_come_back(cli, hunt, tmp_path):
    questions = list(csv.DictReader(StringIO(cli("questions", "disc", "--count", 4, "--format", "csv")[1])))
    with (filled := tmp_path / "filled.csv").open("w", newline="", encoding="utf-16") as file:
        writer = csv.DictWriter(file, questions[0], delimiter=";")
        writer.writeheader()
        writer.writerows(row | {"answer": a} for row, a in zip(questions, ["Yes", "FALSE", "?", ""], strict=True))
    assert "new or changed: 3" in cli("answer", "disc", filled, "--worker", "ann")[2]
    assert "new or changed: 0" in cli("answer", "disc", filled, "--worker", "ann")[2]
    answers = [(row["id"], row["worker"], row["answer"]) for row in rows(cli, "hunts", "disc", "--show", "answers")]
    assert answers == [(row["id"], "ann", said) for row, said in zip(questions, ["yes", "no", "unsure"], strict=False)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,answer\nred2,yes\nnobody,no\n", "row 3: Unknown photo"),
        ("id,answer\nred2,yes\n\nred3,perhaps\n", "row 4: Cannot read the answer"),
        ("id,answer,hunt\nred2,yes,cat\n", "row 2: This answer is for the hunt 'cat'"),
        ("id,answer\n" + "".join(f"blue{number},no\n" for number in range(7)), "--add-budget 1"),
        ("id,colour\nred2,red\n", "answer"),
    ],
)
def test_a_bad_file_is_refused_whole(cli, hunt, tmp_path, text, message):
    (tmp_path / "answers.csv").write_text(text)
    code, _, error = cli("answer", "disc", tmp_path / "answers.csv")
    assert (code, hunt.spent) == (2, 0)
    assert message in error


def test_label_studio_tasks_hold_all_that_the_config_shows(cli, hunt, tmp_path):
    asked = rows(cli, "questions", "disc", "--count", 3, "--label-studio", tmp_path / "project")
    tasks = [task["data"] for task in json.loads((tmp_path / "project/tasks.json").read_text())]
    assert [task["photo"] for task in tasks] == [row["id"] for row in asked]
    values = [element.get("value", "") for element in ElementTree.parse(tmp_path / "project/config.xml").iter()]
    assert {value[1:] for value in values if value.startswith("$")} <= set(tasks[0])
    example = Image.open(BytesIO(b64decode(tasks[0]["example_picture"].partition(",")[2])))
    red, green, blue = example.getpixel((42, 42))
    assert min(red, blue) > green + 100  # the box
    assert (tasks[0]["note"], tasks[0]["question_facts"], dict(example.getexif())) == (hunt.note, "", {})


@pytest.mark.parametrize("order", [("json", "csv"), ("csv", "json")])
def test_label_studios_exports_say_the_same(cli, hunt, order):
    for suffix, changed in zip(order, (4, 0), strict=True):
        assert f"new or changed: {changed}" in cli("answer", "disc", SAMPLES / f"export.{suffix}")[2]
    said = {"=1+1": "yes", "12": "no", "1990.10": "unsure", "007": "yes"}  # one task was skipped, one left open
    assert hunt.record.answers == {(photo, "1"): answer for photo, answer in said.items()}


def test_a_task_from_elsewhere_is_named(cli, hunt, tmp_path):
    tasks = json.loads((SAMPLES / "export.json").read_text())
    del tasks[1]["data"]["photo"]
    (tmp_path / "export.json").write_text(json.dumps(tasks))
    code, _, error = cli("answer", "disc", tmp_path / "export.json")
    assert (code, hunt.spent) == (2, 0)
    assert "row 2" in error


def test_chosen_results_become_a_tag(cli, library, hunt):
    top = [result.photo for result in hunt.results()[:3]]
    assert cli("hunts", "disc", "--tag", "Rex", "--top", 3)[0] == 0
    assert {match.photo for match in library.search("Rex", tagged_only=True)} == {"red1", *top}
