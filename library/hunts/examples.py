"""A hunt's examples: from what the user names to what f takes."""

import os
from collections.abc import Sequence
from datetime import UTC
from itertools import zip_longest
from numbers import Real
from pathlib import Path
from typing import Any, TypeAlias

import pyarrow.compute as pc

from tagscout.core.answers import Shown
from tagscout.core.errors import UserError
from tagscout.core.photos import photo_table
from tagscout.core.protocols.hunts import Example
from tagscout.library.snapshot import Snapshot
from tagscout.store.hunts import example_name, keep_example
from tagscout.store.store import Store

Given: TypeAlias = str | os.PathLike[str]  # a photo's id, or any picture file
Examples: TypeAlias = Given | Sequence[Given]
Box: TypeAlias = Sequence[float | str]  # X, Y, W, H
Boxes: TypeAlias = Box | Sequence[Box | None] | None  # the first example's, or each one's

FACTS = ("tags", "people", "albums", "groups", "owner", "lat", "lon", "place", "title")


def listed(examples: Examples) -> list[str]:
    return [str(one) for one in ([examples] if isinstance(examples, str | os.PathLike) else examples)]


def resolve(snapshot: Snapshot, examples: Examples, box: Boxes) -> list[Shown]:
    """What each example is. An id comes before a file of that name, and a copy of a photo is that photo."""
    given = listed(examples)
    boxes: list[Any] = [] if box is None else list(box)
    if boxes and isinstance(boxes[0], Real | str):
        boxes = [box]
    if len(boxes) > len(given):
        raise UserError(f"There are {len(boxes)} boxes for {len(given)} examples. Give at most one for each.")
    shown = [_shown(snapshot, example, _box(box)) for example, box in zip_longest(given, boxes)]
    return [example for at, example in enumerate(shown) if example not in shown[:at]]


def keep(store: Store, examples: list[Shown]) -> list[Shown]:
    """The examples with their outside files copied into the workspace."""
    return [e._replace(file=keep_example(store, Path(e.file))) if e.file else e for e in examples]


def identities(snapshot: Snapshot, examples: list[Shown]) -> set[tuple[str, Any]]:
    """What tells examples apart, whatever an outside file is called."""
    return {(example_name(snapshot.store.root / e.file) if e.file else e.name, e.box) for e in examples}


def path_of(snapshot: Snapshot, example: Shown) -> Path | None:
    if example.file:
        return snapshot.store.root / example.file
    return snapshot.path(snapshot.row(example.name)) if example.present else None


def load(snapshot: Snapshot, examples: list[Shown]) -> list[Example]:
    """The examples that are still there, with the features of crops and outside files."""
    if not examples:
        raise UserError("A hunt needs an example: give --example a photo's id or a picture file.")
    if not (present := [example for example in examples if example.present]):
        raise UserError(
            f"The example {examples[0].name!r} has left the collection. Bring it back and run again, or go on from "
            "another: tagscout find NAME --add-example PHOTO_OR_FILE"
        )
    return [_example(snapshot, example) for example in present]


def _box(box: Any) -> tuple[int, int, int, int] | None:
    try:
        x, y, width, height = (round(float(n)) for n in box)
    except (TypeError, ValueError, OverflowError):
        if box is None:
            return None
        raise UserError("That is not a box. Give four numbers of pixels, X,Y,W,H, from the top left.") from None
    return x, y, width, height


def _shown(snapshot: Snapshot, given: str, box: tuple[int, int, int, int] | None) -> Shown:
    if snapshot.find(given) is not None:
        return Shown(given, box)
    if not os.path.isfile(given):  # noqa: PTH113 (pathlib raises on a very long name)
        some = ", ".join(snapshot.photos["id"][:3].to_pylist())
        raise UserError(f"Unknown photo {given!r}, and no such file. Ids look like {some}; see: tagscout photos")
    from tagscout.plugins.reader.folder import read_photo

    row = read_photo(given)
    if row["pixels"] and (copy := pc.index(snapshot.photos["pixels"], row["pixels"]).as_py()) >= 0:
        return Shown(snapshot.ids([copy])[0], box)
    facts = {name: row[name] for name in FACTS if row[name] not in (None, [])}
    if row["taken_at"]:
        facts["taken_at"] = int(row["taken_at"].replace(tzinfo=UTC).timestamp())
    return Shown(Path(given).name, box, row["file"], facts)


def _example(snapshot: Snapshot, example: Shown) -> Example:
    vector = None
    if example.box or (example.file and snapshot.embeds):
        if (path := path_of(snapshot, example)) is None:
            raise UserError(f"The photo {example.name!r} has no picture to draw a box on. Leave the box out.")
        vector = snapshot.embed(path, example.box)
    if example.file:
        return Example(None, vector, photo_table([{"id": example.name, **(example.facts or {})}]), bool(example.box))
    return Example(snapshot.row(example.name), vector, boxed=bool(example.box))
