"""Small JPEG files with keywords inside, for the benchmarks and tests that need a folder of photos."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

KINDS = 6
XMP = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:subject><rdf:Bag>{}</rdf:Bag></dc:subject>'
    "</rdf:Description></rdf:RDF></x:xmpmeta>"
)


def name(number: int) -> str:
    return f"{number // 500:03}/{number:06}.jpg"


def draw_one(path: Path, number: int, tags: Sequence[str] | None = None) -> None:
    """Photo `number`: the pattern of its kind under noise of its own, tagged with its kind and with a random one."""
    rng, kind = np.random.default_rng([1, number]), number % KINDS
    pattern = np.random.default_rng(kind).integers(0, 200, (4, 4, 3)) + rng.integers(0, 40, (4, 4, 3))
    pixels = pattern.repeat(8, 0).repeat(8, 1) + rng.integers(0, 16, (32, 32, 3))
    tags = tags or [f"kind{rng.integers(KINDS)}", f"kind{kind}", f"trip{number // 20 % 500}"]
    path.parent.mkdir(parents=True, exist_ok=True)
    xmp = XMP.format("".join(f"<rdf:li>{tag}</rdf:li>" for tag in tags))
    Image.fromarray(pixels.astype(np.uint8)).save(path, xmp=xmp.encode())


def draw(folder: Path, numbers: Iterable[int]) -> Path:
    for number in numbers:
        draw_one(folder / name(number), number)
    return folder
