"""Plugins that work on how photos look."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from tagscout.core.arrays import Floats, Ints, Sparse
from tagscout.core.errors import UserError
from tagscout.core.index import Index, Neighbours
from tagscout.core.protocols.running import Spread

if TYPE_CHECKING:
    from PIL.Image import Image


class Extractor(Protocol):
    """Turns pictures into vectors. Inherit from it: only `embed_many` has no default."""

    side: int = 224  # the pixels wanted each way; pictures come no smaller, unless the original is
    has_text: bool = False  # whether `embed_texts` works
    standardise: bool = False  # whether each number must be standardised over the collection
    version: int | None = None  # cached vectors hold while this does; None: while the code does

    def prepare(self) -> str:
        """Fetch whatever is needed, or raise UserError. Returns the device that will do the work."""
        return "CPU"

    def embed_many(self, pictures: Iterable["Image"]) -> Floats:
        """A row for each upright RGB picture. They come one at a time, and may be none; threads call this at once."""

    def embed(self, picture: "Image") -> Floats:
        """One picture's vector. `Index.place` makes it comparable with the collection's."""
        return self.embed_many([picture])[0]

    def embed_texts(self, texts: Sequence[str]) -> Floats:
        """A unit row for each text, as it is given, in the space of the pictures."""
        raise UserError("These features know no words. Run with features=siglip.")


@dataclass(frozen=True)
class Looks:
    """What a kernel may go by."""

    index: Index
    candidates: Neighbours  # each photo's nearest others
    files: Callable[[], list[str | None]]  # each photo's path, for kernels that need the pixels
    spread: Spread


class Kernel(Protocol):
    @property
    def k(self) -> int:
        """How many candidates it wants for each photo."""

    def graph(self, looks: Looks) -> Sparse:
        """The n × n similarities: symmetric, in 0..1, and nothing on the diagonal."""


class Clusterer(Protocol):
    def cluster(self, index: Index, graph: Sparse) -> Ints:
        """Each photo's group, numbered from 0 without gaps. `graph` is the kernel's."""
