"""Each picture's vector, kept by the hash of its image data: a new, moved or retagged photo costs only itself."""

import time
from collections.abc import Sequence
from pathlib import Path
from secrets import token_hex

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tagscout.core.arrays import Floats, Ints, blocks
from tagscout.store.files import synced
from tagscout.store.store import Store

BATCH = 256  # vectors in a file


class Embedded:
    """The vectors of one extractor that were committed when this was made. Each batch is a file that never changes."""

    def __init__(self, store: Store, extractor: str) -> None:
        self._store, self._extractor = store, extractor
        self._files = sorted(_folder(store, extractor).glob("*.arrow"), reverse=True)  # so the newest copy is found
        batches = [_read(path) for path in self._files]
        self._pixels = pa.chunked_array([batch["pixels"] for batch in batches], pa.string())
        self._vectors = [batch["vector"].values.to_numpy().reshape(len(batch), -1) for batch in batches]
        self._starts = np.cumsum([0, *map(len, batches)])
        self.width = self._vectors[0].shape[1] if batches else 0

    def find(self, pixels: pa.ChunkedArray) -> Ints:
        """The place of each hash's vector, or -1."""
        return pc.index_in(pixels, self._pixels).fill_null(-1).to_numpy()

    def take(self, places: Ints) -> Floats:
        """The vectors in these places; zeros for -1."""
        vectors, order = np.zeros((len(places), self.width), np.float32), np.argsort(places)
        ends = np.searchsorted(places[order], self._starts)
        for batch in np.flatnonzero(np.diff(ends)):
            rows = order[ends[batch] : ends[batch + 1]]
            vectors[rows] = self._vectors[batch][places[rows] - self._starts[batch]]
        return vectors

    def gather(self, places: Ints) -> pa.Array:
        """The files that hold these vectors, for pruning to spare.

        Where they fill under half of a batch they are copied to a new one, so that the rest can expire.
        """
        places = np.unique(places[places >= 0])
        used = np.diff(np.searchsorted(places, self._starts))
        full = 2 * used >= np.diff(self._starts)
        files = [self._files[batch] for batch in np.flatnonzero(full)]
        files += map(self._copy, blocks(places[~np.repeat(full, used)], BATCH))
        return pa.array([file.relative_to(self._store.root).as_posix() for file in files], pa.string())

    def _copy(self, places: Ints) -> Path:
        return commit(self._store, self._extractor, self._pixels.take(places).to_pylist(), self.take(places))


def commit(store: Store, extractor: str, pixels: Sequence[str], vectors: Floats) -> Path:
    """Keep a batch, whole or not at all."""
    rows = pa.FixedSizeListArray.from_arrays(vectors.astype(np.float32).ravel(), vectors.shape[1])
    batch = pa.record_batch({"pixels": pa.array(pixels, pa.string()), "vector": rows})
    draft = _folder(store, extractor) / "batch.draft"
    draft.parent.mkdir(parents=True, exist_ok=True)
    with synced(draft) as file, pa.ipc.new_file(file, batch.schema) as writer:
        writer.write_batch(batch)
    return draft.rename(draft.with_name(f"{time.time_ns()}-{token_hex(4)}.arrow"))


def _folder(store: Store, extractor: str) -> Path:
    return store.root / "features" / extractor


def _read(path: Path) -> pa.RecordBatch:
    with pa.memory_map(str(path)) as file:  # the mapping outlives the descriptor, of which a process has few
        return pa.ipc.open_file(file).get_batch(0)
