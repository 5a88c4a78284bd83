"""Which photo of a new reading is the one that somebody once judged."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

Earlier: TypeAlias = Collection[tuple[str, str]]  # the id and pixels of photos that the last run had


class Known(NamedTuple):
    """A photo's lasting key, and how it was last seen."""

    key: str
    id: str
    pixels: str | None
    present: bool


def follow(known: Sequence[Known], photos: pa.Table, same_source: bool = True, earlier: Earlier = ()) -> list[Known]:
    """Each known photo as it stands among `photos`: unchanged, else moved, else edited, else gone.

    New pixels under an old id are an edit only if the photo was there all along. After it was gone, or in
    another source, they are another photo that happens to have its name. A copy that was there `earlier` is no
    sign of a move: it stands in only for a photo that is gone, never for one that was edited.
    """
    ids = pa.array([photo.id for photo in known], pa.string())
    hashes = pa.array([photo.pixels for photo in known if photo.pixels], pa.string())
    near = photos.select(["id", "pixels"]).filter(pc.field("id").isin(ids) | pc.field("pixels").isin(hashes))
    free: dict[str, str | None] = dict(zip(near["id"].to_pylist(), near["pixels"].to_pylist(), strict=True))
    showing: defaultdict[str | None, list[str]] = defaultdict(list)
    for shown, pixels in free.items():
        showing[pixels].append(shown)

    def unchanged(photo: Known) -> list[str]:
        return [photo.id] if free.get(photo.id) == photo.pixels else []

    def copied(photo: Known) -> list[str]:
        return showing[photo.pixels] if photo.pixels else []

    def moved(photo: Known) -> list[str]:
        return [name for name in copied(photo) if (name, photo.pixels) not in earlier]

    def edited(photo: Known) -> list[str]:
        return [photo.id] if (photo.present and same_source) or not (photo.pixels and free.get(photo.id)) else []

    found: dict[str, Known] = {}
    for rule in (unchanged, moved, edited, copied):
        for photo in sorted(known, key=lambda photo: not photo.present):
            if photo.key not in found and (name := next((n for n in rule(photo) if n in free), None)) is not None:
                found[photo.key] = Known(photo.key, name, free.pop(name) or photo.pixels, True)
    return [found.get(photo.key, photo._replace(present=False)) for photo in known]
