"""The demo's photos: outings by a few cameras, tagged as carelessly as people tag."""

import csv
from datetime import datetime, timedelta
from pathlib import Path
from random import Random

from tagscout.demo.drawing import PALETTES, draw

BALLOONS = {
    "red balloon": ("#e63946", "#fff4e6"),
    "yellow balloon": ("#ffc233", "#3a3a4a"),
    "teal balloon": ("#12a594", "#f7e8ff"),
}
ALSO = {"sea": "sailing", "forest": "trees", "desert": "dunes", "mountains": "snow", "city": "night"}
OUTINGS, FLIGHTS, SHOTS = 30, 12, 8  # on a flight, one balloon is in most shots


def write_collection(folder: Path) -> dict[str, set[str]]:
    """Draw the pictures, write photos.csv and truth.csv, and return the photos that truly show each thing."""
    (folder / "pictures").mkdir(parents=True, exist_ok=True)
    rng, rows, truth = Random(7), [], dict[str, set[str]]()
    names = iter(rng.sample(range(1, OUTINGS * SHOTS + 1), OUTINGS * SHOTS))
    for outing in range(OUTINGS):
        scenery = list(PALETTES)[outing % 5]
        flying = list(BALLOONS)[outing % 3] if outing < FLIGHTS else None
        time = datetime(2021, 3, 1, 9) + timedelta(days=rng.randrange(900))
        for _ in range(SHOTS):
            name, balloon = f"img{next(names):03}", flying if rng.random() < 0.8 else None
            time += timedelta(minutes=rng.randrange(2, 30))
            draw(scenery, BALLOONS.get(balloon or ""), rng).save(folder / "pictures" / f"{name}.jpg", quality=90)
            shown = [scenery, ALSO[scenery], *(["balloon"] if balloon else [])]
            for thing in [*shown, *([balloon] if balloon else [])]:
                truth.setdefault(thing, set()).add(name)
            tags = ";".join(_typed(shown, time.year, rng))
            rows.append([name, f"pictures/{name}.jpg", tags, f"camera {outing % 4 + 1}", time.isoformat()])
    _write(folder / "photos.csv", [["id", "file", "tags", "owner", "taken_at"], *sorted(rows)])
    _write(folder / "truth.csv", [["id", "entity"], *sorted([name, thing] for thing in truth for name in truth[thing])])
    return truth


def _typed(shown: list[str], year: int, rng: Random) -> list[str]:
    """Some right tags are forgotten or misspelt, some wrong ones slip in, and the order means nothing."""
    tags = [tag.replace("ll", "l") if rng.random() < 0.08 else tag for tag in shown if rng.random() < 0.8]
    tags += [tag for tag in (*PALETTES, "balloon") if tag not in shown and rng.random() < 0.06]
    tags += [tag for tag in (str(year), "holiday") if rng.random() < 0.4]
    rng.shuffle(tags)
    return tags


def _write(path: Path, rows: list[list[str]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
