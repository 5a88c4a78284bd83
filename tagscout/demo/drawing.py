"""Flat pictures of five kinds of scenery, some with a balloon."""

from random import Random

import numpy as np
from PIL import Image, ImageDraw

WIDTH, HEIGHT = 960, 720  # twice the saved size, for smooth edges

# The sky at its top and at the horizon, and the land from far to near.
PALETTES = {
    "sea": ("#4a9fe0", "#d9f1f7", ["#3d9bc4", "#2585b5", "#176fa1"]),
    "forest": ("#a9d6c2", "#f1f5d8", ["#7fb685", "#4f9363", "#2c6e49"]),
    "desert": ("#f08a5d", "#ffe3a3", ["#eeb061", "#dc8f45", "#bf6b35"]),
    "mountains": ("#7f9fd1", "#f6e3ea", ["#a7b3d6", "#7885b3", "#4c5888"]),
    "city": ("#141a3c", "#7a4a86", ["#43366b", "#2b2752", "#161630"]),
}


def draw(scenery: str, balloon: tuple[str, str] | None, rng: Random) -> Image.Image:
    """A picture of `scenery`, with a balloon striped in two colours if one is given."""
    top, horizon, lands = PALETTES[scenery]
    fade = Image.linear_gradient("L").resize((WIDTH, HEIGHT)).point(lambda level: min(255, level * 1.6))
    picture = Image.composite(Image.new("RGB", fade.size, horizon), Image.new("RGB", fade.size, top), fade)
    pen = ImageDraw.Draw(picture)
    pen.circle((rng.uniform(100, 860), rng.uniform(90, 280)), rng.uniform(35, 65), "#fff6dc")
    level = rng.uniform(370, 450)
    for depth, colour in enumerate(lands):
        _LAND[scenery](pen, level + 95 * depth, colour, rng)
    if balloon:
        _balloon(pen, rng.uniform(360, 600), rng.uniform(220, 280), rng.uniform(130, 170), balloon)
    return picture.reduce(2)


def _hills(
    pen: ImageDraw.ImageDraw, level: float, colour: str, rng: Random, rise: float = 35, wave: float = 150
) -> None:
    x = np.arange(0, WIDTH + 8, 8)
    y = level + rise * np.sin(x / (wave * rng.uniform(0.8, 1.3)) + rng.uniform(0, 7))
    pen.polygon([(0, HEIGHT), *zip(x.tolist(), y.tolist(), strict=True), (WIDTH, HEIGHT)], colour)


def _waves(pen: ImageDraw.ImageDraw, level: float, colour: str, rng: Random) -> None:
    _hills(pen, level, colour, rng, rise=7, wave=20)
    if rng.random() < 0.5:
        x, size = rng.uniform(80, 880), level / 9
        pen.polygon(
            [(x - size, level), (x + size, level), (x + size * 0.6, level + 24), (x - size * 0.6, level + 24)],
            "#8c3b2e",
        )
        pen.polygon(
            [(x - size * 0.7, level - 8), (x + size * 0.6, level - 8), (x + size * 0.1, level - 2.2 * size)], "white"
        )


def _trees(pen: ImageDraw.ImageDraw, level: float, colour: str, rng: Random) -> None:
    _hills(pen, level + 20, colour, rng, rise=18)
    for _ in range(14):
        x, size = rng.uniform(0, WIDTH), rng.uniform(28, 50)
        for tier in range(3):
            base, half = level + 45 - tier * size, size * (1 - 0.22 * tier)
            pen.polygon([(x - half, base), (x + half, base), (x, base - 1.8 * size)], colour)


def _peaks(pen: ImageDraw.ImageDraw, level: float, colour: str, rng: Random) -> None:
    for _ in range(4):
        x, size = rng.uniform(0, WIDTH), rng.uniform(130, 250)
        peak, cap = level + 60 - size, size / 4
        pen.polygon([(x - 1.2 * (HEIGHT - peak), HEIGHT), (x + 1.2 * (HEIGHT - peak), HEIGHT), (x, peak)], colour)
        pen.polygon(
            [(x - 1.2 * cap, peak + cap), (x, peak + cap * 0.7), (x + 1.2 * cap, peak + cap), (x, peak)], "white"
        )


def _towers(pen: ImageDraw.ImageDraw, level: float, colour: str, rng: Random) -> None:
    left = -20
    while left < WIDTH:
        width, roof = 24 * rng.randint(3, 5), int(level + rng.uniform(-130, 60))
        pen.rectangle((left, roof, left + width + 10, HEIGHT), colour)
        for x in range(left + 12, left + width, 24):
            for y in range(roof + 16, HEIGHT, 32):
                if rng.random() < 0.3:
                    pen.rectangle((x, y, x + 9, y + 13), "#ffd479")
        left += width + 16


def _balloon(pen: ImageDraw.ImageDraw, x: float, y: float, size: float, colours: tuple[str, str]) -> None:
    neck = y + 1.3 * size
    pen.polygon(
        [(x - 0.8 * size, y + 0.6 * size), (x + 0.8 * size, y + 0.6 * size), (x + 22, neck), (x - 22, neck)], colours[0]
    )
    for stripe, half in enumerate((size, 0.72 * size, 0.42 * size, 0.14 * size)):
        pen.ellipse((x - half, y - size, x + half, y + size), colours[stripe % 2])
    for side in (-18, 18):
        pen.line((x + side, neck, x + side, neck + 26), "#4a3426", 3)
    pen.rounded_rectangle((x - 24, neck + 24, x + 24, neck + 58), 6, "#7a5235")


_LAND = {"sea": _waves, "forest": _trees, "desert": _hills, "mountains": _peaks, "city": _towers}
