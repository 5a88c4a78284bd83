"""Which photo of a new reading is the one that somebody once judged."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tagscout.core.text import fold

SAMPLED = 64  # photos that a collection is recognised by
TELLING = ("tags", "people", "albums", "owner", "taken_at", "lat", "place", "title")
Sample: TypeAlias = dict[str, list[str]]  # facts about some photos, by id
Earlier: TypeAlias = Collection[tuple[str, str]]  # the id and pixels of photos that the last run had


class Known(NamedTuple):
    """A photo's lasting key, and how it was last seen."""

    key: str
    id: str
    pixels: str | None
    present: bool


def follow(known: Sequence[Known], photos: pa.Table, strangers: Collection[str], earlier: Earlier) -> list[Known]:
    """Each known photo as it stands among `photos`: unchanged, else moved, else edited, else gone.

    The keys in `strangers` come from another collection, so their ids mean nothing here and only their pixels count.
    New pixels under an old id are an edit only if the photo was there all along. A copy that was there `earlier` is
    no sign of a move: it stands in only for a photo that is gone, never for one that was edited.
    """
    ids = pa.array([photo.id for photo in known], pa.string())
    hashes = pa.array([photo.pixels for photo in known if photo.pixels], pa.string())
    near = photos.select(["id", "pixels"]).filter(pc.field("id").isin(ids) | pc.field("pixels").isin(hashes))
    free: dict[str, str | None] = dict(zip(near["id"].to_pylist(), near["pixels"].to_pylist(), strict=True))
    showing: defaultdict[str | None, list[str]] = defaultdict(list)
    for shown, pixels in free.items():
        showing[pixels].append(shown)

    def unchanged(photo: Known) -> list[str]:
        return [photo.id] if photo.pixels and free.get(photo.id) == photo.pixels else []

    def copied(photo: Known) -> list[str]:
        return showing[photo.pixels] if photo.pixels else []

    def moved(photo: Known) -> list[str]:
        return [name for name in copied(photo) if (name, photo.pixels) not in earlier]

    def edited(photo: Known) -> list[str]:
        replaced = not photo.present and photo.pixels and free.get(photo.id)
        return [] if replaced or photo.key in strangers else [photo.id]

    found: dict[str, Known] = {}
    for rule in (unchanged, moved, edited, copied):
        for photo in sorted(known, key=lambda photo: not photo.present):
            if photo.key not in found and (name := next((n for n in rule(photo) if n in free), None)) is not None:
                found[photo.key] = Known(photo.key, name, free.pop(name) or photo.pixels, True)
    return [found.get(photo.key, photo._replace(present=False)) for photo in known]


def sample_of(photos: pa.Table) -> Sample:
    """What to recognise a collection by, once it has another name: pixels, else metadata, else only its size."""
    rows = photos.take(np.unique(np.linspace(0, len(photos), min(SAMPLED, len(photos)), endpoint=False, dtype=int)))
    return {
        row["id"]: [row["pixels"]] if row["pixels"] else sorted(_facts(row)) or [f"among {len(photos)}"]
        for row in rows.to_pylist()
    }


def resembles(sample: Sample, photos: pa.Table) -> bool:
    """Whether most of the sample's facts hold for the photos of the same ids.

    A fact counts once however many photos share it, since two collections may well have one owner, or two classes.
    """
    held: defaultdict[str, list[bool]] = defaultdict(list)
    for row in photos.filter(pc.field("id").isin(pa.array(sample, pa.string()))).to_pylist():
        now = {row["pixels"], *_facts(row), f"among {len(photos)}"}
        for fact in sample[row["id"]]:
            held[fact].append(fact in now)
    return 2 * sum(sum(cases) > 0.75 * len(cases) for cases in held.values()) > len(held)


def _facts(row: dict[str, Any]) -> set[str]:
    cells = {name: row[name] if isinstance(row[name], list) else [row[name]] for name in TELLING if row.get(name)}
    return {f"{name} {fold(str(value))}" for name, values in cells.items() for value in values}
