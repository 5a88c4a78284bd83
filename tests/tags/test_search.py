"""Tags, search, suggestions and the audit, through the library and the commands."""

import json

import numpy as np
import pytest
from PIL import Image

import tagscout
from tagscout.core.arrays import unit
from tagscout.core.errors import UserError
from tagscout.core.spelling import Apart, variants
from tagscout.library import search
from tagscout.plugins.features.siglip import Siglip

COLOURS = {"red": (220, 30, 30), "green": (30, 220, 30), "blue": (30, 30, 220)}


def test_tags_come_best_first_alone_and_in_bulk(library):
    assert [(entry.tag[:3], entry.position) for entry in library.tags("p001")] == [("cat", 3), ("200", 1), ("flo", 2)]
    bulk = [(row["tag"], row["score"]) for row in library.tag_table().to_pylist() if row["id"] == "p001"]
    assert bulk == [entry[:2] for entry in library.tags("p001")]


def test_search_puts_untyped_matches_above_wrong_tags(shared, library):
    album, hits = shared[0], library.search("  DOG ", None)
    assert {hit.photo for hit in hits[:50]} == {photo for photo, thing in album.shows.items() if thing == "dog"}
    assert all(hit.typed == ("dog" in album.tags[hit.photo]) for hit in hits)
    assert library.search("dog", 7) == hits[:7]
    assert library.search("dog", None, tagged_only=True) == [hit for hit in hits if hit.typed]


def test_tags_that_pictures_cannot_tell_put_their_carriers_first(shared, library):
    assert library.search("mizzi")[0].photo == "p013"
    carriers = sum("2008" in tags for tags in shared[0].tags.values())
    assert all(hit.typed for hit in library.search("2008", carriers))


def test_several_tags(shared, library):
    both = {photo for photo, tags in shared[0].tags.items() if {"red car", "2008"} <= set(tags)}
    assert {hit.photo for hit in library.search("2008 Red Car", None, tagged_only=True)} == both
    assert {hit.photo for hit in library.search("red car, 2008", 10)} <= both


def test_a_shortlist_finds_what_a_scan_does(library, monkeypatch):
    scanned = [library.search(text, 1) for text in ("dog", "mizzi", "cat 2009")]
    monkeypatch.setattr(search, "SCANNED", 100)
    for text, [expected] in zip(("dog", "mizzi", "cat 2009"), scanned, strict=True):
        assert library.search(text, 1) == [expected._replace(score=pytest.approx(expected.score))]


def test_a_shortlist_finds_photos_by_their_company(build, tmp_path, monkeypatch):
    rows = [{"id": f"p{i:03}", "tags": f"city{i % 8};sight{i % 8}"} for i in range(2500)]
    rows[3]["tags"] += ";rare"
    library = build(tmp_path, rows, overrides=["ranker.lambda_t=1"])
    scanned = library.search("rare", 20)
    monkeypatch.setattr(search, "SCANNED", 100)
    assert library.search("rare", 20) == scanned and len(scanned) == 20


def test_a_miss_names_near_spellings(library, cli):
    code, out, err = cli("search", "flwoer", "--format", "json", "--workspace", library.store.root)
    assert (code, json.loads(out)) == (0, []) and "Did you mean: flower" in err
    assert library.complete("FLO") == [("flower", 43), ("flowers", 1)]


@pytest.mark.parametrize("arguments", [("",), ("x" * 1001,), ("dog", -1)])
def test_a_senseless_search_is_refused(library, arguments):
    with pytest.raises(UserError):
        library.search(*arguments)


def test_suggestions_are_tags_that_the_photo_lacks(shared, library):
    for photo in sorted(shared[0].untyped):
        suggested = [suggestion.tag for suggestion in library.suggest(photo)]
        assert suggested[0] == shared[0].shows[photo] and not set(suggested) & set(shared[0].tags[photo])


def test_the_audit(shared, library):
    album, found = shared[0], {kind: library.audit(kind=kind) for kind in ("wrong", "missing", "variant", "unjudged")}
    assert library.audit() == [finding for part in found.values() for finding in part]
    assert {(f.photo, f.tag) for f in found["wrong"][: len(album.wrong)]} == set(album.wrong.items())
    assert len(found["missing"]) >= 20 and all(album.shows[f.photo] == f.tag for f in found["missing"])
    assert [(f.tag, f.into) for f in found["variant"]] == [("koln", "Köln"), ("flowers", "flower")]
    assert {f.tag for f in found["unjudged"][:2]} == {"2008", "2009"}
    assert not {f.tag for f in found["unjudged"]} & {f.tag for f in found["wrong"] + found["missing"]}
    assert library.audit(tag="DOG", kind="wrong") == [f for f in found["wrong"] if f.tag == "dog"]


def test_spelling_variants():
    keys = ["london", "lodnon", "new york", "newyork", "rain", "rail", "car", "cars", "2008", "2009", "1.10", "11.0"]
    assert {(keys[a], keys[b], apart) for a, b, apart in variants(keys)} == {
        ("london", "lodnon", Apart.SLIP),
        ("new york", "newyork", Apart.ACCENTS),
        ("car", "cars", Apart.MAYBE),
    }


def test_the_papers_retrieval_and_vote(build, tmp_path):
    rows = [
        {"id": photo, "tags": tags} for photo, tags in zip("abcde", ["x;dog", "dog;y;z", "dog;y", "q", ""], strict=True)
    ]
    vectors = np.array([[1, 0.3], [1, 0.2], [1, 0.1], [-1, 0], [1, 0]])
    settings = ["ranker=typed", "search.order=position", "suggest.method=vote", "suggest.k=3", "suggest.h=1"]
    library = build(tmp_path, rows, vectors, settings)
    expected = [("c", -1 + 1 / 2), ("b", -1 + 1 / 3), ("a", -2 + 1 / 2)]
    assert library.search("dog") == [(photo, pytest.approx(1 / (1 - r)), True) for photo, r in expected]
    assert library.suggest("e") == [("dog", pytest.approx(2 / 3)), ("x", pytest.approx(1 / 3))]


def test_without_pictures_tags_are_found_by_their_company(build, tmp_path):
    rows = [{"id": f"p{i:03}", "tags": f"city{i % 8};sight{i % 8};country{i % 8}"} for i in range(160)]
    library = build(tmp_path, [*rows, {"id": "new", "tags": "sight3;city3"}])
    assert [hit.photo for hit in library.search("country3", 100) if not hit.typed] == ["new"]
    assert [hit.score > 0 for hit in library.search("country3", None)] == [True] * 21 + [False] * 140
    assert [suggestion.tag for suggestion in library.suggest("new")] == ["country3"]
    assert {finding.kind for finding in library.audit()} == {"unjudged"}


def test_the_order_of_rows_does_not_matter(shared, build, tmp_path):
    (album, library), order = shared, np.random.default_rng(0).permutation(200)
    shuffled = build(tmp_path, [album.rows()[row] for row in order], album.vectors[order])
    assert shuffled.tag_table().equals(library.tag_table())
    assert shuffled.search("dog", None) == library.search("dog", None)


def test_any_words_and_any_picture(prefect_server, tmp_path, monkeypatch):
    """With a stand-in model, whose vector for a picture or a text is its colour."""

    def texts(_, prompts):
        return unit([COLOURS.get(prompt.split()[-1], (1, 1, 1)) for prompt in prompts])

    monkeypatch.setattr(Siglip, "prepare", lambda _: "CPU")
    monkeypatch.setattr(Siglip, "embed_many", lambda _, pictures: unit([p.getpixel((0, 0)) for p in pictures]))
    monkeypatch.setattr(Siglip, "embed_texts", texts)
    lines = ["file,tags"]
    for name, colour in COLOURS.items():
        for shade in range(6):
            Image.new("RGB", (8, 8), tuple(part + 5 * shade for part in colour)).save(tmp_path / f"{name}{shade}.png")
            lines.append(f"{name}{shade}.png,{ {'red': 'tomato', 'green': 'grass'}.get(name, '') }")
    (tmp_path / "photos.csv").write_text("\n".join(lines))
    library = tagscout.run(tmp_path / "photos.csv", tmp_path / "workspace")
    assert {(hit.photo[:4], hit.typed) for hit in library.search("something blue", 6)} == {("blue", False)}
    assert library.search("something blue", tagged_only=True) == []
    Image.new("RGB", (8, 8), (20, 200, 50)).save(tmp_path / "outside.png")
    assert library.suggest(tmp_path / "outside.png")[0].tag == "grass"


@pytest.mark.parametrize(
    ("command", "columns"),
    [
        (["tags", "p001"], ["id", "tag", "rank", "score"]),
        (["search", "red", "car", "--top", "3"], ["id", "score", "source"]),
        (["suggest", "p000", "p005"], ["id", "tag", "rank", "score"]),
        (["audit"], ["kind", "id", "tag", "into", "score", "reason"]),
    ],
)
def test_commands_print_rows(library, cli, command, columns):
    code, out, _ = cli(*command, "--format", "json", "--workspace", library.store.root)
    assert code == 0 and list(json.loads(out)[0]) == columns
    assert json.loads(out)[0]["id"] in cli(*command, "--workspace", library.store.root)[1]
