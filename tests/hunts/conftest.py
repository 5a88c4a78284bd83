"""A small drawn collection: discs of three colours, each colour mostly by one owner on one day."""

import shutil

import numpy as np
import pytest
from PIL import Image, ImageDraw

import tagscout

COLOURS = ("red", "green", "blue")
ODD_IDS = ("=1+1", "12", "13", "1990.10", "007", "a b/Köln.jpg")  # those of the Label Studio samples
OVERRIDES = ["features=classic"]


def draw(path, colour, seed):
    rng = np.random.default_rng(seed)
    picture = Image.fromarray(rng.integers(200, 256, (48, 64, 3), np.uint8))
    x, y = rng.integers(4, 14, 2)
    ImageDraw.Draw(picture).ellipse((x, y, x + 30, y + 30), colour)
    picture.save(path)
    return path


@pytest.fixture(scope="session")
def drawer():
    return draw


@pytest.fixture(scope="session")
def discs(build, tmp_path_factory):
    """The folder of the collection, with its built workspace. `red0-copy` is the same picture as `red0`."""
    folder = tmp_path_factory.mktemp("discs")
    rows = [
        {
            "id": f"{colour}{number}",
            "file": draw(folder / f"{colour}{number}.png", colour, [day, number]).name,
            "owner": colour if number < 9 else "anyone",
            "taken_at": f"2020-05-0{day + 1}T10:{number:02}:00",
            "tags": f"disc;{colour}" if number % 2 else "disc",
        }
        for day, colour in enumerate(COLOURS)
        for number in range(12)
    ]
    truth = "".join(f"{row['id']},{row['id'].rstrip('0123456789')}\n" for row in rows)
    (folder / "truth.csv").write_text(f"id,entity\nred0-copy,red\n{truth}")
    rows += [rows[0] | {"id": "red0-copy"}, {"id": "blank"}, *({"id": odd, "owner": "anyone"} for odd in ODD_IDS)]
    build(folder, rows, overrides=OVERRIDES)
    return folder


@pytest.fixture
def library(discs, tmp_path, monkeypatch):
    """A copy of the workspace, which commands use too."""
    shutil.copytree(discs / "workspace", tmp_path / "workspace")
    monkeypatch.setenv("TAGSCOUT_WORKSPACE", str(tmp_path / "workspace"))
    return tagscout.Library(tmp_path / "workspace")
