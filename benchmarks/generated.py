"""Generated collections with the skew of real ones.

Photos come in bursts, bursts have a topic, and topics have a theme. A vector is their sum in a space whose
variance decays, plus a shared mean and noise, so clusters overlap. Some tags follow the topic or theme, and the
rest a long tail. One owner has a tenth of the photos.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

WIDTH, LATENT, THEMES, BLOCK = 768, 128, 40, 50_000


def long_tail(rng: np.random.Generator, kinds: int, count: int, exponent: float = 1.0) -> np.ndarray:
    weights = np.arange(1, kinds + 1) ** -exponent
    return rng.choice(kinds, count, p=weights / weights.sum())


class Generated:
    def __init__(self, size: int, seed: int = 0) -> None:
        self.size, self.seed = size, seed
        rng = np.random.default_rng(seed)
        self.burst = rng.permutation(np.cumsum(rng.random(size) < 1 / 3))
        self.bursts, self.topics = self.burst.max() + 1, max(THEMES, size // 250)
        self.topic = long_tail(rng, self.topics, self.bursts, 0.7)[self.burst]

    def vector_blocks(self) -> Iterator[np.ndarray]:
        rng = np.random.default_rng([self.seed, 1])

        def normal(*shape: int) -> np.ndarray:
            return rng.standard_normal(shape, np.float32)

        themes, topics, bursts = (normal(count, LATENT) for count in (THEMES, self.topics, self.bursts))
        basis = normal(LATENT, WIDTH) * np.arange(1, LATENT + 1, dtype=np.float32)[:, None] ** -0.4
        mean = 5 * normal(WIDTH)
        for start in range(0, self.size, BLOCK):
            topic, burst = self.topic[start : start + BLOCK], self.burst[start : start + BLOCK]
            latent = 0.7 * themes[topic % THEMES] + topics[topic] + bursts[burst] + 0.6 * normal(len(topic), LATENT)
            block = latent @ basis + mean + 1.5 * normal(len(topic), WIDTH)
            yield block / np.linalg.norm(block, axis=1, keepdims=True)

    def vectors(self) -> np.ndarray:
        return np.concatenate(list(self.vector_blocks()))

    def table(self) -> pa.Table:
        """About seven tags a photo, and a tenth as many distinct tags as photos."""
        rng, size, vocabulary = np.random.default_rng([self.seed, 2]), self.size, max(200, self.size // 10)
        shuffled = rng.permutation(vocabulary)
        tags = np.column_stack(
            [
                self.topic % THEMES,
                shuffled[(3 * self.topic[:, None] + np.arange(3)) % vocabulary],
                long_tail(rng, vocabulary, 4 * self.bursts).reshape(-1, 4)[self.burst],  # applied in bulk
                long_tail(rng, vocabulary, 4 * size, 0.8).reshape(-1, 4),
            ]
        )
        typed = rng.random(tags.shape) < 0.7 * (rng.random((size, 1)) < 0.85)
        lists = pa.ListArray.from_arrays(np.r_[0, np.cumsum(typed.sum(axis=1))], _named("tag", tags[typed]))
        owners = np.where(rng.random(self.bursts) < 0.1, 0, 1 + long_tail(rng, size // 50 + 1, self.bursts, 0.6))
        seconds = rng.integers(10**9, 17 * 10**8, self.bursts)[self.burst] + rng.integers(0, 600, size)
        lat, lon = rng.uniform(-60, 60, (2, self.topics))[:, self.topic] + rng.normal(0, 0.01, (2, size))
        unplaced = rng.random(size) < 0.6
        return pa.table(
            {
                "id": _named("p", np.arange(size)),
                "tags": pc.binary_join(lists, ";"),
                "owner": _named("owner", owners[self.burst]),
                "taken_at": pa.array(seconds, pa.timestamp("s")),
                "lat": pa.array(lat.round(5), mask=unplaced),
                "lon": pa.array(lon.round(5), mask=unplaced),
            }
        )

    def write(self, folder: Path) -> None:
        """photos.csv and vectors.npy."""
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "vectors.npy").open("wb") as file:
            header = {"shape": (self.size, WIDTH), "descr": "<f4", "fortran_order": False}
            np.lib.format.write_array_header_1_0(file, header)
            for block in self.vector_blocks():
                block.tofile(file)
        csv.write_csv(self.table(), folder / "photos.csv")


def _named(prefix: str, numbers: np.ndarray) -> pa.Array:
    return pc.binary_join_element_wise(prefix, pa.array(numbers).cast(pa.string()), "")
