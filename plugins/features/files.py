"""A worker's job: from files to vectors."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from tagscout.core.arrays import Floats
from tagscout.core.errors import UserError
from tagscout.core.protocols.looks import Extractor
from tagscout.plugins.pictures import UnreadablePicture, open_picture


def embed_files(extractor: Extractor, folder: Path, files: Sequence[str]) -> list[Floats | str]:
    """For each file its vector, or the reason why it has none."""
    reasons: dict[int, str] = {}

    def readable() -> Iterator[Image.Image]:
        for number, file in enumerate(files):
            try:
                yield open_picture(folder / file, extractor.side)
            except UnreadablePicture as error:
                reasons[number] = f"its picture cannot be decoded: {error.reason}"

    vectors = np.asarray(extractor.embed_many(readable()), np.float32)
    count = len(files) - len(reasons)
    if count and (vectors.ndim != 2 or len(vectors) != count or not vectors.size or not np.isfinite(vectors).all()):
        raise UserError(
            f"The features plugin {type(extractor).__name__} returned NaN or the wrong shape, {vectors.shape}. "
            f"It must return a row of finite numbers for each of its {count} pictures."
        )
    rows = iter(vectors)
    return [reasons.get(number) or next(rows) for number in range(len(files))]
