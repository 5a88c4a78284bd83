"""One run's config and outputs, loaded when first needed."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa

from tagscout.conf.compose import Config
from tagscout.core.arrays import Floats, Ints
from tagscout.core.collection import Collection
from tagscout.core.errors import UserError
from tagscout.core.index import Index, Indexed, Neighbours
from tagscout.core.text import locate
from tagscout.store import outputs
from tagscout.store.arrays import Stored
from tagscout.store.store import Store


class Snapshot:
    """A run, published or not. It never changes; a photo's number is its row in `photos`."""

    def __init__(self, store: Store, source: Path, config: Config, keys: Mapping[str, str]) -> None:
        self.store, self.source, self.config, self.keys = store, source, config, Stored(keys)
        self._loaded: dict[tuple[str, Any], Any] = {}

    def output(self, stage: str, kind: Any = None) -> Any:
        """A stage's output, as the dataclass `kind` if one is named."""
        if (stage, kind) not in self._loaded:
            if stage != "ingest":
                self._check_not_empty()
            try:
                self._loaded[stage, kind] = outputs.load(self.store, self.keys[stage], kind)
            except FileNotFoundError as error:
                raise UserError(f"{error.filename} is missing. Rebuild it: tagscout run {self.source}") from None
        return self._loaded[stage, kind]

    def plugin(self, kind: str) -> Any:
        return self.config.plugin(kind).build()

    @property
    def photos(self) -> pa.Table:
        return self.output("ingest")["photos"]

    @property
    def collection(self) -> Collection:
        return self.output("collection", Collection)

    @cached_property
    def index(self) -> Index:
        return Index.of(self.output("features"), self.output("index", Indexed).cells)

    @property
    def embeds(self) -> bool:
        """Whether a new picture can be compared with the photos by its looks."""
        return not self.output("features").get("given") and self.index.vectors.shape[1] > 0

    def embed(self, file: Path, box: tuple[int, int, int, int] | None = None) -> Floats:
        """The vector of any picture, or of a box of it, comparable with those of `index`."""
        from tagscout.plugins.pictures import open_picture

        if not self.embeds:
            raise UserError(
                f"{file.name} cannot be compared by its looks: this run embedded no pictures. "
                "Name a whole photo of the collection, or run on photo files without --vectors."
            )
        extractor = self.plugin("features")
        return self.index.place(extractor.embed(open_picture(file, extractor.side, box)))

    @property
    def neighbours(self) -> Neighbours:
        return self.output("neighbours", Neighbours)

    @cached_property
    def _ids(self) -> pa.Array:
        self._check_not_empty()
        return self.photos["id"].chunk(0)

    def _check_not_empty(self) -> None:
        if len(self.keys) == 1:  # no stage runs on nothing
            raise UserError(f"The last run found no photos. Once some are back: tagscout run {self.source}")

    def find(self, photo: str) -> int | None:
        """The number of the photo with this id."""
        return locate(self._ids, str(photo))

    def row(self, photo: str) -> int:
        """The number of the photo with this id, which must exist."""
        if (row := self.find(photo)) is None:
            some = ", ".join(self._ids[:3].to_pylist())
            raise UserError(f"Unknown photo {photo!r}. Ids look like {some}; to list them all: tagscout photos")
        return row

    def ids(self, rows: Ints | list[int]) -> list[str]:
        return self._ids.take(pa.array(rows, pa.int64())).to_pylist()

    def pixels_of(self, photos: Iterable[str]) -> dict[str, str | None]:
        """Each id's hash of its image data, for `store.identity.remember`."""
        return {photo: self.photos["pixels"][self.row(photo)].as_py() for photo in photos}

    def path(self, row: int) -> Path | None:
        """Where a photo's file is, if it has one."""
        file = self.photos["file"][int(row)].as_py()
        return None if file is None else folder_of(self.source) / file


def folder_of(source: Path) -> Path:
    """The folder that a source's `file` column is relative to."""
    return source if source.is_dir() else source.parent
