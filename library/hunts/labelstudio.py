"""Questions as Label Studio tasks, and answers from its JSON export. Its CSV export is an ordinary table."""

import json
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import Any

from PIL import Image

from tagscout.core.answers import Shown
from tagscout.core.errors import UserError
from tagscout.library.hunts.cards import Card, card
from tagscout.library.hunts.hunt import Hunt
from tagscout.library.snapshot import Snapshot
from tagscout.plugins.reader.tables.json_rows import json_rows

SIDE = 640
MOST_EXAMPLES = 4  # shown with each question
MOST_ANSWERS = 1_000_000

CONFIG = """\
<View>
  <Header value="Does the photo on the right show the same thing as the example?"/>
  <Text name="what_counts" value="$note"/>
  <View style="display: grid; grid-template-columns: 1fr 1fr; gap: 1em">
    <Image name="example_picture" value="$example_picture" zoom="true"/>
    <Image name="question_picture" value="$question_picture" zoom="true"/>
    <Text name="example_facts" value="$example_facts"/>
    <Text name="question_facts" value="$question_facts"/>
  </View>
  <Choices name="answer" toName="question_picture" choice="single-radio" required="true" showInline="true">
    <Choice value="yes" hotkey="y"/>
    <Choice value="no" hotkey="n"/>
    <Choice value="can't tell" hotkey="c"/>
  </Choices>
</View>
"""


def write_project(folder: Path, snapshot: Snapshot, hunt: Hunt, photos: Sequence[str]) -> None:
    """Write config.xml and tasks.json. The pictures are inside the tasks, so Label Studio needs no storage set up."""
    examples = [card(snapshot, example, SIDE) for example in hunt.examples if example.present][:MOST_EXAMPLES]
    shared = {"hunt": hunt.name, "note": hunt.note or "", **_side("example", examples)}
    questions = ({"photo": photo, **_side("question", [card(snapshot, Shown(photo), SIDE)])} for photo in photos)
    tasks = json.dumps([{"data": shared | question} for question in questions], indent=1)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "config.xml").write_text(CONFIG, encoding="utf-8")
        (folder / "tasks.json").write_text(tasks, encoding="utf-8")
    except OSError as error:
        raise UserError(f"Cannot write to {folder}: {error.strerror}. Name another folder.") from None


def _side(role: str, cards: Sequence[Card]) -> dict[str, str]:
    """The pictures in a row. Metadata leaves the workspace only for a photo that has no picture."""
    pictures = [one.picture for one in cards if one.picture] or [Image.new("RGB", (SIDE, 1), "white")]
    row = Image.new("RGB", (sum(p.width for p in pictures), max(p.height for p in pictures)), "white")
    for number, picture in enumerate(pictures):
        row.paste(picture, (sum(p.width for p in pictures[:number]), 0))
    row.thumbnail((SIDE * 3 // 2, SIDE))
    row.save(jpeg := BytesIO(), "JPEG")
    return {
        f"{role}_picture": f"data:image/jpeg;base64,{b64encode(jpeg.getvalue()).decode()}",
        f"{role}_facts": "\n".join(fact for one in cards if not one.picture for fact in one.facts),
    }


def read_export(path: Path) -> list[dict[str, Any]] | None:
    """A row for each annotation, as in the CSV export; None if the file is not a full JSON export."""
    with suppress(OSError), path.open("rb") as file:  # else the table reader says what is wrong
        stretches, first = json_rows(path, file), []
        with suppress(UserError):
            first = next(stretches, [])
        if first and "annotations" in first[0][1]:
            return _rows(path, chain(first, chain.from_iterable(stretches)))
    return None


def _rows(path: Path, tasks: Iterable[tuple[int, dict[str, Any]]]) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = []
    for number, task in tasks:
        if len(rows) > MOST_ANSWERS:
            raise UserError(f"{path} has over {MOST_ANSWERS:,} answers. Export the project in parts.")
        try:
            rows += [row | {"row": number} for row in _annotations(task)]
        except (KeyError, TypeError, AttributeError):
            raise UserError(
                f"{path}, row {number}: this task did not come from tagscout. Export the project that was made with: "
                "tagscout questions NAME --label-studio DIR"
            ) from None
    return rows


def _annotations(task: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for annotation in task["annotations"]:
        if not annotation.get("was_cancelled"):
            who = annotation.get("completed_by")
            choices = [
                c for part in annotation["result"] if part["from_name"] == "answer" for c in part["value"]["choices"]
            ]
            yield {
                "hunt": task["data"].get("hunt"),
                "photo": str(task["data"]["photo"]),
                "worker": who and str(who["email"] if isinstance(who, dict) else who),
                "answer": ", ".join(choices),
            }
