"""Asks a hunt's questions in a terminal, one key for each answer."""

from typing import TYPE_CHECKING

import typer
from rich.color import Color
from rich.console import Console, Group
from rich.style import Style
from rich.table import Table
from rich.text import Text

from tagscout.cli.common import plain
from tagscout.core.answers import Shown
from tagscout.core.errors import UserError
from tagscout.library.hunts.cards import Card, card

if TYPE_CHECKING:
    from PIL.Image import Image

    from tagscout.library.hunts.hunt import Hunt
    from tagscout.library.library import Library

ANSWERS = {"y": True, "n": False, "c": None, "?": None}
KEYS = "y yes   n no   c can't tell   u undo   o open the photo   q stop"


def ask(library: "Library", hunt: "Hunt", worker: str | None) -> bool:
    """Go on until nothing is left to ask (True), or the person stops. Every answer is kept as it is given."""
    console, notice = Console(stderr=True), ""
    try:
        with console.screen() as screen:
            while questions := hunt.questions(worker, count=1):
                shown = [next(example for example in hunt.examples if example.present), Shown(questions[0])]
                cards = [card(library.snapshot, one, side=400) for one in shown]
                screen.update(_page(console, hunt, cards, notice))
                key, notice = typer.getchar().lower(), ""
                try:
                    if key in ANSWERS:
                        hunt.answer(questions[0], ANSWERS[key], worker)
                    elif key == "u":
                        hunt.undo(worker=worker)
                    elif key == "o" and cards[1].picture:
                        typer.launch(str(cards[1].path))
                    elif key in ("q", "\x1b", ""):
                        return False
                except UserError as error:
                    notice = str(error)
    except (KeyboardInterrupt, EOFError):
        return False
    finally:
        hunt.release(worker)
    return True


def _page(console: Console, hunt: "Hunt", cards: list[Card], notice: str) -> Group:
    width, height = (console.width - 3) // 2, max(4, console.height - 12)
    sides = Table.grid(padding=(0, 2))
    for _ in cards:
        sides.add_column(width=width, no_wrap=True, overflow="ellipsis")
    sides.add_row(*(Text(plain(title), "bold") for title in (f"Example: {cards[0].name}", cards[1].name)))
    drawn = console.color_system in ("truecolor", "256") and any(one.picture for one in cards)
    if drawn:
        sides.add_row(*(_blocks(one.picture, width, height) if one.picture else Text() for one in cards))
    facts = ([*one.facts, *([str(one.path)] if one.path else [])][: 5 if drawn else height + 5] for one in cards)
    sides.add_row(*(Text("\n".join(map(plain, lines)), "dim" if drawn else "") for lines in facts))
    progress = f"Question {hunt.spent + 1} of {hunt.budget}, {len(hunt.confirmed())} confirmed."
    return Group(
        Text(f"{progress} Does the photo on the right show the same thing?", "bold"),
        Text(plain(hunt.note or ""), "italic"),
        Text(KEYS, "cyan"),
        Text(plain(notice), "red"),
        sides,
    )


def _blocks(picture: "Image", columns: int, lines: int) -> Text:
    """A picture in half blocks, two pixels to a character."""
    scale = min(columns / picture.width, 2 * lines / picture.height)
    width, height = max(1, int(picture.width * scale)), max(1, int(picture.height * scale / 2))
    pixels, text = picture.resize((width, 2 * height)).tobytes(), Text()
    colours = [Color.from_rgb(*pixels[at : at + 3]) for at in range(0, len(pixels), 3)]
    for line in range(height):
        for at in range(2 * line * width, (2 * line + 1) * width):
            text.append("▀", Style(color=colours[at], bgcolor=colours[at + width]))
        text.append("\n" if line < height - 1 else "")
    return text
