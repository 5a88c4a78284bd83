"""A small collection of coloured pictures, and the page served on it."""

import os
import shutil
import socket
import threading
from contextlib import ExitStack, contextmanager

import httpx
import numpy as np
import pytest
from PIL import Image, ImageDraw

import tagscout
from tagscout.web.server import page_server

COLOURS = {"red": (200, 40, 40), "green": (40, 160, 70), "blue": (50, 80, 210)}
EACH = 24
MARKUP = "<img src=x onerror=\"document.title='run'\">'{{7*7}}"
ODD_ID = f"../a&b=c#?/{MARKUP}"


def draw(path, colour, rng):
    noise = rng.normal(0, 6, (90, 120, 3))
    picture = Image.fromarray((noise + COLOURS[colour]).clip(0, 255).astype(np.uint8))
    x, y = rng.integers(10, 60, 2).tolist()
    ImageDraw.Draw(picture).ellipse((x, y, x + 20, y + 20), "white")
    exif = Image.Exif()
    exif[0x013B] = "secret artist"
    picture.save(path, exif=exif, comment="secret comment", xmp=b"<x>secret packet</x>")


@pytest.fixture(scope="session")
def built(build, tmp_path_factory):
    """Photos tagged with their colour, except that red00 to red02 lack it, and blue00 and blue01 are called red."""
    folder, rng, rows = tmp_path_factory.mktemp("web"), np.random.default_rng(0), []
    for colour in COLOURS:
        for number in range(EACH):
            name = f"{colour}{number:02}"
            draw(folder / f"{name}.jpg", colour, rng)
            tags = [] if name in ("red00", "red01", "red02") else ["red"] if name in ("blue00", "blue01") else [colour]
            tags += {"green03": ["café"], "green04": ["cafe"], "green05": ["cafe"]}.get(name, [])
            rows.append({"id": name, "file": f"{name}.jpg", "tags": ";".join(["2019"] * (number % 2) + tags)})
    rows[-1] |= {"id": ODD_ID, "title": MARKUP, "owner": MARKUP, "tags": f"blue;{MARKUP}"}
    return build(folder, rows, overrides=["features=classic"])


@pytest.fixture
def library(built, tmp_path):
    """A copy that one test may change."""
    return tagscout.Library(shutil.copytree(built.store.root, tmp_path / "workspace"))


@pytest.fixture
def texts():
    """Text that must stay text, and the id that holds it."""
    return MARKUP, ODD_ID


@contextmanager
def serving(workspace, host):
    """The socket is on loopback whatever `host` says, which only sets how the server behaves."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        server, address = page_server(workspace, host, port, "http://127.0.0.1:4200")
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            once = httpx.Limits(max_keepalive_connections=0)  # an idle connection may be closed just as it is reused
            with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60, limits=once) as client:
                client.printed = address
                yield client
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def serve():
    """`serve(workspace, host)` gives an HTTP client, with the address that the server `printed`."""
    with ExitStack() as stack:
        yield lambda workspace, host="127.0.0.1": stack.enter_context(serving(workspace, host))


@pytest.fixture
def client(serve, library):
    return serve(library.store.root)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("chromium is not installed")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, client):
    """A browser tab on the page. Any console error, or request to another host, fails the test."""
    troubles, origin = [], str(client.base_url)
    with browser.new_context(base_url=origin) as context:
        context.set_default_timeout(60_000)
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and troubles.append(message.text))
        page.on("pageerror", troubles.append)
        page.on("request", lambda request: request.url.startswith(origin) or troubles.append(request.url))
        yield page
        assert troubles == []
