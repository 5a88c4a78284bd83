"""What the views show, and the library code behind them."""

import os
from collections import Counter
from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageCms

from tagscout.core.verdicts import Verdict
from tagscout.library import thumbnails
from tagscout.library.overview import overview
from tagscout.library.review import workloads
from tagscout.store import keys
from tagscout.store.store import Store

HTML = {"Accept": "text/html"}


def test_an_empty_workspace_fills_without_a_restart_and_metadata_stands_in_for_pixels(serve, build, tmp_path):
    client = serve(tmp_path / "workspace")
    for path in ("/", "/search?q=dog", "/review", "/hunts"):
        assert f"--workspace {tmp_path / 'workspace'}" in client.get(path, headers=HTML).text
    assert client.get("/run").json() == 0

    rows = [{"id": f"p{n}", "title": f"Bridge {n}", "owner": "archive", "taken_at": "2001-02-03"} for n in range(6)]
    library = build(tmp_path, rows[:4])
    library.find(["p0"], name="bridge")
    assert "another" in client.post("/hunt/invite?name=bridge", json={"worker": "me"}).text  # the owner's own name
    keys.invite(library.store, "bridge", "helper")
    worker = f"/work/{keys.invitations(library.store)[0].key}"
    for path in ("/", "/group?number=1", "/search", "/photo?id=p0", "/hunts/new?photo=p0", "/hunt?name=bridge", worker):
        html = client.get(path).raise_for_status().text
        assert "Bridge 0" in html and "03 Feb 2001" in html and "/picture" not in html, path
    assert "no tags yet" in client.get("/review").text

    build(tmp_path, rows)
    assert client.get("/run").json() == 2 and "Bridge 5" in client.get("/search").text


@pytest.mark.parametrize(
    "path, cause",
    [
        ("/photo?id=nothing", "Unknown photo"),
        ("/group?number=0", "There is no group 0"),
        ("/review?tag=nothing", "No photo has the tag"),
        ("/hunt?name=nothing", "Unknown hunt"),
        ("/search?start=-1", "start:"),
    ],
)
def test_a_wrong_address_names_its_cause(built, serve, path, cause):
    response = serve(built.store.root).get(path, headers=HTML)
    assert response.status_code == 400 and cause in response.text


def test_completion_and_near_spellings(client):
    offers = client.get("/complete", params={"text": "red gr", "phrase": True}).json()
    assert offers == [{"text": "red green", "photos": 24}]
    assert 'href="/search?q=green"' in client.get("/search?q=grean").text


def test_every_download_holds_the_results(client, library):
    best = library.find(["red10"], results=3, name="a/b").results()[0].photo
    for form in ("csv", "jsonl", "parquet", "graphml"):
        response = client.get("/hunt/download", params={"name": "a/b", "format": form})
        assert best.encode() in response.content and response.headers["Content-Disposition"].endswith(f"a%2Fb.{form}")


def test_undoing_an_old_batch_leaves_a_later_twin(client, library):
    for action in ("accept", "reject", "accept"):
        library.decide([Verdict(action, "red", "red00")])
    client.post("/verdicts/undo", json={"batch": 1}).raise_for_status()
    assert [entry.batch for entry in library.verdicts()] == [2, 3]


def test_groups_share_out_the_photos_and_lead_with_their_tag(built):
    whole = overview(built.snapshot)
    groups = [whole.group(number + 1) for number in range(len(whole))]
    assert sorted(np.concatenate([group.photos for group in groups])) == list(range(72))
    assert [len(group.photos) for group in groups] == sorted((len(group.photos) for group in groups), reverse=True)
    assert groups[0].covers[0].startswith(groups[0].tags[0])


def test_workloads_count_what_the_audit_lists(library):
    changes = [
        Verdict("accept", "red", "red00"),
        Verdict("reject", "red", "blue00"),
        Verdict("merge", "blue", into="red"),
    ]
    assert workloads(library.tagging, 100)
    for verdict in changes:
        library.decide([verdict])
        counts = Counter()
        for load in workloads(library.tagging, 100):
            counts.update({(load.tag, "wrong"): load.wrong, (load.tag, "missing"): load.missing})
        assert +counts == Counter((one.tag, one.kind) for one in library.audit(None) if one.photo)


def test_a_thumbnail_is_upright_bare_and_made_once(tmp_path, monkeypatch):
    store, path, exif = Store(tmp_path / "workspace"), tmp_path / "turned.jpg", Image.Exif()
    exif[0x0112] = 6
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.new("RGB", (1600, 1000), "red").save(path, exif=exif, icc_profile=profile, comment="secret")
    made = thumbnails.thumbnail(store, path, "small")
    small = Image.open(BytesIO(made))
    assert small.size == (400, 640) and thumbnails.full_size(path) == (1000, 1600)
    assert all(name.startswith("jfif") for name in small.info)

    with monkeypatch.context() as patch:
        patch.delattr(thumbnails, "open_picture")
        assert thumbnails.thumbnail(store, path, "small") == made
    Image.new("RGB", (30, 20), "blue").save(path)
    os.utime(path, (1, 1))
    assert Image.open(BytesIO(thumbnails.thumbnail(store, path, "small"))).size == (30, 20)
