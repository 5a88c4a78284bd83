"""Who gets what, over real HTTP."""

import re
import socket
from concurrent.futures import ThreadPoolExecutor
from html import unescape
from io import BytesIO

import pytest
from PIL import Image

import tagscout
from tagscout.store import keys
from tagscout.web.app import MOST_FORM_BYTES
from tagscout.web.uploads import MOST_UPLOAD_BYTES

VERDICT = {"action": "reject", "tag": "red", "photos": ["red10"]}


def link(library, worker, hunt="one"):
    keys.invite(library.store, hunt, worker)
    return next(f"/work/{one.key}" for one in keys.invitations(library.store) if one[1:] == (hunt, worker))


def question(client, link):
    response = client.get(link).raise_for_status()
    return next(iter(re.findall(r'name="photo" value="(\w+)"', response.text)), None)


def test_only_loopback_names_are_served(client):
    assert "token" not in client.printed
    for host in ("localhost", "localhost:9", "127.0.0.1:9", "[::1]:9"):
        assert client.get("/run", headers={"Host": host}).status_code == 200
    for host in ("photos.example", "localhost.example:80", "127.0.0.1.example", "localhost@photos.example", ""):
        assert client.get("/run", headers={"Host": host}).status_code == 403
    assert "default-src 'none'" in client.get("/").headers["Content-Security-Policy"]


def test_changes_come_only_from_the_page(client, library):
    foreign = [{"Origin": origin} for origin in ("http://photos.example", "null", "http://127.0.0.1:1")]
    for headers in [*foreign, {"Sec-Fetch-Site": "cross-site"}, {"Sec-Fetch-Site": "same-site"}]:
        assert client.post("/verdicts", json=VERDICT, headers=headers).status_code == 403
    assert library.verdicts() == []
    client.post("/verdicts", json=VERDICT, headers={"Origin": str(client.base_url)}).raise_for_status()
    assert len(library.verdicts()) == 1


def test_another_address_needs_the_token(serve, library):
    client = serve(library.store.root, "0.0.0.0")
    token = client.printed.partition("?token=")[2]
    assert len(token) >= 32 and (library.store.root / keys.FILE).stat().st_mode & 0o077 == 0
    for path in ("/", "/run", "/picture?id=red10", "/?token=", "/?token=%C3%A9", f"/?token={token[:-1]}"):
        assert client.get(path).status_code == 401
    assert client.post(f"/verdicts?token={token}", json=VERDICT).status_code == 401
    entered = client.get(f"/search?q=red&token={token}")
    assert entered.headers["Location"] == "/search?q=red" and "HttpOnly" in entered.headers["Set-Cookie"]
    assert client.get("/picture?id=red10").status_code == 200
    assert serve(library.store.root, "0.0.0.0").printed.endswith(token)


def test_a_workers_link_opens_only_their_questions(serve, library):
    client, hunt = serve(library.store.root, "0.0.0.0"), library.find(["red10"], name="one")
    first, second = link(library, "first"), link(library, "second")
    html = client.get(first).text
    assert not re.search(r"(red|green|blue)\d\d|\.jpg", html)
    pictures = [unescape(path) for path in re.findall(r'(?:src|href)="(/work/[^"]+)"', html)]
    assert len(pictures) == 2
    for picture in pictures:
        assert b"secret" not in client.get(picture).raise_for_status().content

    mine, theirs = question(client, first), question(client, second)
    assert hunt.held("first") != hunt.held("second")
    for photo in (theirs, "red11", *hunt.held("first")):
        assert client.get(f"{first}/picture", params={"photo": photo}).status_code == 410
        assert client.post(f"{first}/answer", json={"photo": photo, "said": "yes"}).status_code == 410
    assert client.get("/hunt?name=one").status_code == 401
    assert client.get("/work/%2e%2e/picture?id=red10&photo=red10").status_code == 404
    assert client.get("/static/%2e%2e/guard.py").status_code == 404
    assert str(library.store.root) not in client.post(f"{first}/undo").text and hunt.spent == 0

    client.post(f"{first}/answer", json={"photo": mine, "said": "yes"}).raise_for_status()
    keys.revoke(library.store, "one", "first")
    assert client.get(first).status_code == 404 and hunt.spent == 1


def test_pictures_go_by_id_and_never_by_path(client, library, texts):
    path = str(library.snapshot.path(library.snapshot.row("red10")))
    assert Image.open(BytesIO(client.get("/picture", params={"id": texts[1]}).content)).size == (120, 90)
    for name in (path, "red10.jpg", "../photos.csv"):
        assert client.get("/picture", params={"id": name}).status_code == 404
        assert client.get("/photo", params={"id": name}).status_code == 400
        assert client.get("/uploads", params={"key": name}).status_code == 400
        for field in ("photo", "upload"):
            assert client.post("/hunts", json={"name": "by path", field: name}).status_code == 400
    assert library.hunts() == []


@pytest.mark.parametrize("path, limit", [("/uploads", MOST_UPLOAD_BYTES), ("/verdicts", MOST_FORM_BYTES)])
def test_a_large_body_is_refused_unread(client, path, limit):
    with socket.create_connection(("127.0.0.1", client.base_url.port)) as connection:
        connection.sendall(f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {limit + 1}\r\n\r\n".encode())
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_an_upload_must_be_a_picture(client):
    refused = client.post(
        "/uploads", params={"name": "../notes.jpg"}, content=b"more text than a form may hold" * 40_000
    )
    assert refused.status_code == 400 and "Cannot read the picture ../notes.jpg" in refused.text


def test_workers_at_once_lose_no_answer(client, library):
    library.find(["red10"], budget=16, name="one")

    def work(link):
        confirmed = 0
        while photo := question(client, link):
            client.post(f"{link}/answer", json={"photo": photo, "said": "no"}).raise_for_status()
            confirmed += 1
        return confirmed

    with ThreadPoolExecutor(6) as pool:
        confirmed = sum(pool.map(work, [link(library, f"worker {number}") for number in range(6)]))
    assert confirmed == tagscout.Library(library.store.root).hunt("one").spent == 16
