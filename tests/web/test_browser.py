"""The page in Chromium, as a person uses it."""

import csv
import re

from PIL import Image
from playwright.sync_api import expect

from tagscout.store import keys, runs
from tagscout.web.addresses import address


def press(page, key):
    """Keys are ignored while a change is on its way, so wait as a person would."""
    page.wait_for_load_state()
    expect(page.locator("body[aria-busy]")).to_have_count(0)
    page.keyboard.press(key)


def tags(library, photo):
    return {one.tag for one in library.tags(photo)}


def test_search_and_judge_a_photo(page, library):
    page.goto("/")
    expect(page.locator(".group").first).to_be_visible()
    press(page, "/")
    page.keyboard.insert_text("RE")  # at once, so that no later reply replaces the list under the arrow key
    expect(page.get_by_role("option")).to_have_text([re.compile("^red")])
    press(page, "ArrowDown")
    press(page, "Enter")
    expect(page).to_have_url("/search?q=red")
    expect(page.locator("[data-photo=red00] .found")).to_be_visible()
    expect(page.locator("[data-photo=red10]:not(:has(.found))")).to_be_visible()

    page.get_by_text("Typed only").click()
    expect(page.locator(".found")).to_have_count(0)
    page.click("[data-photo=blue01]")
    expect(page.locator("#typed li")).to_have_text(["2019", "red"])
    expect(page.locator("#suggested a").first).to_have_text("blue")
    for _ in range([one.tag for one in library.tags("blue01")].index("red")):
        press(page, "ArrowDown")
    press(page, "r")
    expect(page.get_by_label("Reject red")).to_have_attribute("aria-pressed", "true")
    page.get_by_label("Accept blue").focus()
    press(page, "a")
    expect(page.locator("#ranked #tag-blue")).to_be_visible()
    assert tags(library, "blue01") == {"2019", "blue"}
    press(page, "u")
    expect(page.locator("#suggested #tag-blue")).to_be_visible()
    press(page, "ArrowLeft")
    expect(page).not_to_have_url(re.compile("blue01"))
    page.go_back()
    expect(page).to_have_url("/search?q=red&typed=True")


def test_a_grid_loads_lazily_and_grows(page):
    page.set_viewport_size({"width": 600, "height": 400})
    page.goto("/search")
    expect(page.locator(".tile img[loading=lazy]")).to_have_count(60)
    page.locator(".tile").last.scroll_into_view_if_needed()
    expect(page.locator(".tile")).to_have_count(72)
    expect(page.locator(".more")).to_have_count(0)


def test_review_in_bulk_merge_and_undo(page, library):
    page.goto("/review")
    page.locator(".index a").filter(has_text=re.compile(r"^\s*red")).click()
    expect(page.locator("h1")).to_have_text("red")
    for key in ("ArrowRight", "Space") * 2:  # the two surest
        press(page, key)
    page.get_by_role("button", name="Reject 2").click()
    expect(page.locator("#choice-blue00")).to_have_count(0)
    assert "red" not in tags(library, "blue00") | tags(library, "blue01")

    press(page, "m")
    expect(page.locator("#choice-red00")).to_be_visible()
    press(page, "e")
    press(page, "a")
    expect(page.get_by_text("Nothing more looks missing")).to_be_visible()
    assert "red" in tags(library, "red00")
    press(page, "u")
    expect(page.locator("#choice-red00")).to_be_visible()
    assert "red" not in tags(library, "red00")

    page.get_by_text("Spellings").click()
    page.wait_for_url("**/spellings")
    page.get_by_role("button", name="Keep apart").click()
    expect(page.get_by_text("No two tags are spelled suspiciously alike.")).to_be_visible()
    page.get_by_role("button", name="Undo").click()
    page.get_by_role("button", name="Merge").click()
    expect(page.locator("#toast")).to_have_text("Merged “café” into “cafe”.")
    assert "cafe" in tags(library, "green03")
    page.get_by_text("History").click()
    page.wait_for_url("**/history")
    page.locator("#batch-1 button").click()
    expect(page.locator(".list form")).to_have_count(1)
    assert "red" in tags(library, "blue00") and "cafe" in tags(library, "green03")


def test_a_whole_hunt(page, library):
    page.goto("/hunts")
    press(page, "p")
    page.click("[data-photo=blue05]")
    page.wait_for_load_state()
    frame = page.locator(".boxed image").bounding_box()
    page.mouse.move(frame["x"] + frame["width"] / 4, frame["y"] + frame["height"] / 3)
    page.mouse.down()
    page.mouse.move(frame["x"] + frame["width"] + 10, frame["y"] + frame["height"] * 2 / 3)
    page.mouse.up()
    for name, value in {"name": "that blue", "note": "Only this blue", "budget": "3", "results": "8"}.items():
        page.fill(f"[name={name}]", value)
    page.get_by_text("Start the hunt").click()
    expect(page.locator(".note")).to_have_text("Only this blue")
    expect(page.locator(".boxed .edge")).to_have_attribute("width", "90")
    hunt = library.hunt("that blue")
    assert hunt.examples[0].box == (30, 30, 90, 30)

    def answer(key, spent):
        photo = page.input_value("#reply [name=photo]")
        press(page, key)
        expect(page.locator("#spent")).to_have_text(f"{spent} of 3 answers")
        return photo

    said = {answer("y", 1): "yes"}
    mistaken = answer("y", 2)
    answer("u", 1)
    assert answer("n", 2) == mistaken
    said |= {mistaken: "no", answer("c", 3): "unsure"}
    assert {photo: answer for (photo, _), answer in hunt.record.answers.items()} == said
    expect(page.get_by_text("The budget is spent")).to_be_visible()
    expect(page.locator("#confirmed .tile")).to_have_count(1)
    expect(page.locator("#results figcaption")).to_have_text([result.reason for result in hunt.results()[1:]])

    page.locator("#results input").first.check()
    page.get_by_text("Tag the confirmed and 1 more").click()
    expect(page.locator("#toast")).to_have_text("Tagged 3 photos with “that blue”.")
    tagged = {hit.photo for hit in library.search("that blue", tagged_only=True)}
    assert tagged == {"blue05", *(result.photo for result in hunt.results()[:2])}
    page.click("#download summary")
    with page.expect_download() as download:
        page.get_by_text("CSV").click()
    assert download.value.suggested_filename == "that blue.csv"
    rows = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert [row["id"] for row in rows] == [result.photo for result in hunt.results()]
    press(page, "m")
    expect(page.locator("#spent")).to_have_text("3 of 13 answers")


def test_a_dropped_example_and_a_worker(page, library):
    Image.new("RGB", (80, 60), (200, 40, 40)).save(outside := library.store.root.parent / "outside.png")
    page.goto("/hunts")
    page.set_input_files("[type=file]", outside)
    page.fill("[name=name]", "outside")
    page.get_by_text("Start the hunt").click()
    page.get_by_text("Workers and budget").click()
    page.get_by_label("A worker’s name").fill("helper")
    press(page, "Enter")
    page.goto(page.get_by_label("The link of helper").input_value())
    expect(page.locator("nav")).to_have_count(0)
    press(page, "y")
    expect(page.locator("#spent")).to_have_text("1 answer")
    page.goto("/hunt/workers?name=outside")
    expect(page.get_by_role("row", name="helper")).to_contain_text(re.compile(r"1\s+\d+%"))
    assert library.hunt("outside").examples[0].name == "outside.png"
    library.hunt("outside").change("blue05")
    page.reload()
    page.get_by_role("row", name="outside.png").get_by_text("Remove").click()
    expect(page.locator("#remove")).to_have_count(0)
    assert [example.name for example in library.hunt("outside").examples] == ["blue05"]


def test_an_open_page_notices_a_new_run(page, library):
    page.clock.install()
    page.goto("/")
    run, snapshot = library.last_run, library.snapshot
    scores = snapshot.output("ranking")["scores"]
    runs.publish(library.store, run, snapshot.photos, (snapshot.collection, scores))
    page.clock.run_for(5000)
    expect(page.locator("#run b")).to_have_text(f"Run {run.number + 1}")


def test_every_view_fits_and_keeps_text_as_text(page, library, texts):
    markup, photo = texts
    library.find([photo], name=markup, note=markup)
    keys.invite(library.store, markup, markup)
    for path in [
        address("/search", q=markup),
        address("/photo", id=photo),
        address("/review", tag=markup),
        "/review/unjudged",
        "/hunts",
        address("/hunt", name=markup),
        address("/hunt/workers", name=markup),
        f"/work/{keys.invitations(library.store)[0].key}",
    ]:
        page.goto(path)
        expect(page.locator("main")).to_contain_text(markup)
        assert page.locator("[onerror]").count() == 0
        for width in (1280, 390):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width, path
