"""A hunt through the Python API."""

import shutil
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from PIL import Image

import tagscout
from tagscout import UserError
from tagscout.conf.compose import registry


def play(hunt, colour="red"):
    asked = []
    while questions := hunt.questions():
        asked += questions
        for photo in questions:
            hunt.answer(photo, photo.startswith(colour))
    return asked


def files(library):
    return {path: path.read_bytes() for path in library.store.root.rglob("*") if path.is_file()}


def test_a_hunt_finds_the_thing_and_says_why(library):
    hunt = library.find(["red1"], budget=5, results=10)
    asked, results = play(hunt), hunt.results()
    assert len(set(asked)) == len(asked) == hunt.spent == 5
    assert sum(result.photo.startswith("red") for result in results) >= 9
    confirmed = [result.confirmed for result in results]
    assert confirmed == sorted(confirmed, reverse=True)
    assert all(0 <= result.probability <= 1 and result.reason for result in results)
    assert hunt.expected() == pytest.approx(sum(result.probability for result in results))


def test_a_hunt_without_a_name_leaves_no_trace(library, drawer, tmp_path):
    before = files(library)
    play(library.find([drawer(tmp_path / "outside.png", "red", 99), "red1"], budget=3))
    assert files(library) == before
    assert library.hunts() == []


@pytest.mark.parametrize("selector", sorted(set(registry()["selector"]) - {"exact"}))
@pytest.mark.parametrize("seed", range(3))
def test_the_promises_hold_whatever_people_do(library, selector, seed):
    rng = np.random.default_rng(seed)
    budget, wanted = int(rng.integers(1, 25)), int(rng.integers(1, 60))
    hunt = library.find("green3", budget, wanted, overrides=[f"selector={selector}"])
    held = {worker: [] for worker in "abc"}
    for worker in rng.choice(list(held), 60):
        if held[worker]:
            hunt.answer(held[worker].pop(), [True, False, None][rng.integers(3)], worker)
        else:
            held[worker] = hunt.questions(worker, count=[None, 1, 3][rng.integers(3)])
            assert not any((photo, worker) in hunt.record.answers for photo in held[worker])
        out = [photo for photos in held.values() for photo in photos]
        assert len(set(out)) == len(out) <= budget - hunt.spent
    said = Counter((photo, answer) for (photo, _), answer in hunt.record.answers.items())
    refused = {photo for photo, answer in said if answer == "no" and not said[photo, "yes"]}
    found = [result.photo for result in hunt.results()]
    assert len(set(found)) == len(found) <= wanted
    assert not {"green3", *refused} & set(found)


def test_a_budget_above_the_collections_size_asks_each_picture_once(library):
    hunt = library.find("red1", budget=10**9, results=10**9)
    asked = play(hunt)
    assert len(set(asked)) == len(asked) >= 35
    assert len({"red0", "red0-copy"} & set(asked)) == 1
    assert {result.photo for result in hunt.results()} >= {"red0", "red0-copy", "red11"}


def test_a_stored_hunt_resumes_and_its_budget_counts_pairs(library):
    hunt = library.find("red1", budget=np.int64(3), name="Rex's; DROP/../x", note="the disc")
    hunt.answer("red2", True)
    hunt.answer("red2", None, worker="bo")
    hunt.answer("red3", True)
    hunt.answer("red3", False)  # free, though the budget is spent
    with pytest.raises(UserError, match="budget"):
        hunt.answer("red4", True)
    again = tagscout.Library(library.store.root).hunt("Rex's; DROP/../x")
    assert (again.spent, again.note, again.questions(), again.confirmed()) == (3, "the disc", [], ["red2"])
    assert again.results() == hunt.results()
    again.add_budget(2)
    assert len(play(hunt)) == 2


def test_undo_refunds_the_answer_and_asks_again(library):
    hunt = library.find("red1", budget=3, name="disc")
    first = hunt.questions()[0]
    hunt.answer(first, False)
    hunt.questions()
    assert (hunt.undo(), hunt.spent, hunt.questions()[0]) == (first, 0, first)
    with pytest.raises(UserError, match="nothing to undo"):
        hunt.undo()
    with library.store.connect() as db:
        assert db.execute("SELECT said FROM answers ORDER BY number").fetchall() == [("no",), ("withdrawn",)]


def test_a_tie_is_neither_confirmed_nor_a_no(library):
    hunt = library.find("red1", overrides=["aggregator=majority"])
    hunt.answer("red2", True, "ann")
    hunt.answer("red2", False, "bo")
    [tied] = [result for result in hunt.results() if result.photo == "red2"]
    assert not tied.confirmed
    assert hunt.confirmed() == []


def test_an_outside_example_is_kept_with_its_metadata(library, drawer, tmp_path):
    exif = Image.Exif()
    exif[0x013B] = "blue"  # the artist
    Image.open(drawer(tmp_path / "x.png", "blue", 99)).save(outside := tmp_path / "outside.jpg", exif=exif)
    before = library.find(outside, name="disc", results=8).results()
    outside.unlink()
    hunt = tagscout.Library(library.store.root).hunt("disc")
    assert hunt.results() == before
    assert hunt.examples[0].facts == {"owner": "blue"}
    assert all(result.photo.startswith("blue") for result in before)


@pytest.mark.parametrize("name", [None, "disc"])
def test_a_removed_example_leaves_no_mark(library, drawer, tmp_path, name):
    hunt = library.find(["blue1", "red1", drawer(tmp_path / "outside.png", "green", 99)], name=name)
    hunt.change(remove="blue1")
    hunt.change("red1", box=(4, 4, 40, 40), remove=["outside.png", "red1"])
    hunt = tagscout.Library(library.store.root).hunt(name) if name else hunt
    fresh = library.find("red1", box=(4, 4, 40, 40))
    assert (hunt.examples, hunt.results()) == (fresh.examples, fresh.results())


def test_a_file_of_the_collection_is_that_photo(library, discs):
    assert library.find(discs / "blue4.png").examples[0].name == "blue4"


def test_the_box_drives_the_looks(library, drawer, tmp_path):
    both = Image.new("RGB", (128, 48))
    for x, colour in ((0, "green"), (64, "blue")):
        both.paste(Image.open(drawer(tmp_path / "half.png", colour, 99)), (x, 0))
    both.save(tmp_path / "both.png")
    for x, colour in ((0, "green"), (64, "blue")):
        results = library.find(tmp_path / "both.png", results=5, box=(x, 0, 64, 48)).results()
        assert sum(result.photo.startswith(colour) for result in results) >= 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"examples": "nobody"}, "Unknown photo"),
        ({"examples": []}, "needs an example"),
        ({"examples": "blank"}, "nothing to go on"),
        ({"examples": __file__}, "Cannot read the picture"),
        ({"box": (40, 0, 30, 30)}, "not inside the picture"),
        ({"box": (1, 2, 3)}, "not a box"),
        ({"examples": "007", "box": (0, 0, 5, 5)}, "no picture"),
        ({"budget": -1}, "budget is -1"),
        ({"results": 0}, "results is 0"),
        ({"name": " "}, "cannot name"),
        ({"note": "x" * 3000}, "limit"),
        ({"overrides": ["ranker=typed"]}, "cannot be changed"),
        ({"overrides": ["selector=best"]}, "low_hanging"),
    ],
)
def test_a_bad_start_changes_nothing(library, arguments, message):
    before = files(library)
    with pytest.raises(UserError, match=message):
        library.find(**{"examples": "red1", "name": "disc"} | arguments)
    assert files(library) == before


def test_bad_steps_change_nothing(library):
    hunt = library.find("red1", budget=2, name="disc")
    hunt.answer("red2", True)
    before = hunt.record
    for step, message in [
        (lambda: library.hunt("disk"), "Choose from: disc"),
        (lambda: library.find("red2", name="disc"), "already a hunt"),
        (lambda: hunt.answer("nobody", True), "Unknown photo"),
        (lambda: hunt.answer("red1", True), "is an example"),
        (lambda: hunt.answer("red3", "no"), "not an answer"),
        (lambda: hunt.add_budget(-1), "Cannot add"),
        (lambda: hunt.change(remove="red1"), "needs an example"),
        (lambda: hunt.change(remove="red2"), "Choose from: red1"),
        (lambda: hunt.change(budget=0), "cannot be 0"),
        (lambda: hunt.change("red3", box=(0, 0, 99, 99), note="new"), "not inside"),
    ]:
        with pytest.raises(UserError, match=message):
            step()
    assert tagscout.Library(library.store.root).hunt("disc").record == before


def test_only_an_f_that_needs_no_training_can_be_swapped_in(build, tmp_path):
    rows = [{"id": f"p{number}", "owner": number % 2} for number in range(6)]
    library = build(tmp_path, rows, overrides=["probability=paper"])
    assert library.find("p0", results=2, overrides=["probability.top=1"]).results()[0].photo in ("p2", "p4")
    with pytest.raises(UserError, match=r"tagscout run .*probability=learned"):
        library.find("p0", overrides=["probability=learned"])


def test_a_hunt_goes_on_as_photos_move_come_and_go(prefect_server, drawer, tmp_path):
    (photos := tmp_path / "photos").mkdir()
    for number in range(8):
        drawer(photos / f"{number}.png", "red", number)

    def run():
        return tagscout.run(photos, tmp_path / "workspace", overrides=["features=classic"])

    hunt = run().find("0.png", budget=5, name="disc")
    hunt.answer("1.png", True)
    hunt.answer("2.png", False)
    hunt.questions()
    for name in ("0.png", "1.png"):
        (photos / name).rename(photos / f"moved-{name}")
    shutil.move(photos / "2.png", tmp_path)
    drawer(photos / "new.png", "red", 99)
    run()
    assert (hunt.matches(), hunt.spent) == (["moved-0.png", "moved-1.png"], 2)
    assert "new.png" in [result.photo for result in hunt.results()]
    shutil.move(tmp_path / "2.png", photos)
    run()
    assert "2.png" not in [result.photo for result in hunt.results()] + play(hunt)
    assert hunt.spent == 5


def test_confirmed_photos_become_a_tag(library):
    hunt = library.find("red1", name="disc")
    hunt.answer("red2", True)
    hunt.answer("blue2", False)
    hunt.tag("Rex")
    assert {match.photo for match in library.search("rex", tagged_only=True)} == {"red1", "red2"}
    assert hunt.results()[0].photo == "red2"


def test_the_neighbourhood_is_graphml(library, tmp_path):
    hunt = library.find("red1", results=6)
    hunt.answer("red2", True)
    hunt.answer("blue2", False)
    hunt.write_graphml(tmp_path / "hunt.graphml")
    graph = nx.read_graphml(tmp_path / "hunt.graphml")
    assert set(graph) == {"red1", "blue2", *(result.photo for result in hunt.results())}
    assert [graph.nodes[photo]["role"] for photo in ("red1", "red2", "blue2")] == ["example", "confirmed", "rejected"]
    assert nx.is_connected(graph)
    assert all(0 < weight <= 1 for *_, weight in graph.edges.data("weight"))
