"""The stages that give each photo a vector. Their output is what `Index.of` takes, with `skipped` and `device`."""

import hashlib
import json
import logging
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa

from tagscout.conf.plugin import Plugin
from tagscout.core.arrays import Bools, Floats, Ints, blocks, unit
from tagscout.core.errors import UserError
from tagscout.core.index import standardised
from tagscout.core.photos import Skipped
from tagscout.core.protocols.looks import Extractor
from tagscout.library.snapshot import folder_of
from tagscout.plugins.features.files import embed_files
from tagscout.store.arrays import Streamed
from tagscout.store.features import BATCH, Embedded, commit
from tagscout.tasks.ingest import Ingested
from tagscout.tasks.run import Run
from tagscout.tasks.stage import stage

JOB, BLOCK = 16, 4096  # photos that go to a worker, and to the output, at once
log = logging.getLogger(__name__)


@stage
def features(run: Run, extractor: Plugin, pictures: str, _ingested: Ingested, attempt: int = 0) -> dict[str, Any]:
    """Embed the pictures that were not embedded before."""
    photos, method, name = _ingested.photos, extractor.build(), _cache_name(extractor)
    pixels = photos["pixels"]
    wanted = np.flatnonzero(pixels.is_valid().to_numpy() & (Embedded(run.store, name).find(pixels) < 0))
    new = photos.select(["file", "pixels"]).take(wanted)
    device, failures = _embed(run, extractor, new) if len(new) else (None, {})
    skipped = [Skipped(item=row["file"], reason=failures[row["pixels"]]) for row in _failed(new, failures)]

    cache = Embedded(run.store, name)
    places = cache.find(pixels)
    present, standard = places >= 0, None
    width = cache.width if present.any() else 0
    if method.standardise and width:
        standard = _standard(cache, places[present])

    def rows(part: Ints) -> Floats:
        return standardised(cache.take(places[part])[:, :width], standard) * present[part, None]

    about = {"standard": standard, "skipped": skipped, "device": device, "batches": cache.gather(places)}
    return _output(rows, len(photos), width) | about


@stage
def given_features(run: Run, path: str, stamp: list[int], order: str, _ingested: Ingested) -> dict[str, Any]:
    """Take the vectors that the user brought. A row of zeros is a photo without features."""
    source_rows = _ingested.source_rows
    given = _open_vectors(path, len(source_rows))

    def rows(part: Ints) -> Floats:
        with np.errstate(over="ignore"):
            block = np.asarray(given[source_rows[part]], np.float32)
        if len(bad := part[~np.isfinite(np.einsum("ij,ij->i", block, block))]):
            raise UserError(
                f"{path} holds NaN or a value too large for float32, as in row {source_rows[bad[0]]} (from 0; photo "
                f"{_ingested.photos['id'][bad[0]]}). Mend it, or give a photo without features a row of zeros."
            )
        return unit(block)

    return _output(rows, *given.shape) | {"skipped": [], "given": True}


def _output(rows: Callable[[Ints], Floats], count: int, width: int) -> dict[str, Any]:
    """The vectors go to disk a block at a time; `present` fills as they pass, and is saved after them."""
    present: Bools = np.zeros(count, bool)

    def passing() -> Iterator[Floats]:
        for part in blocks(np.arange(count), BLOCK):
            block = rows(part)
            present[part] = block.any(axis=1)
            yield block

    return {"vectors": Streamed((count, width), np.float32, passing()), "present": present}


def _cache_name(extractor: Plugin) -> str:
    version = vars(type(extractor.build())).get("version")  # an inherited one does not vouch for a subclass
    settings = {key: value for key, value in extractor.spec.items() if key != "device"}
    recipe = json.dumps(extractor.fingerprint() if version is None else [settings, version], sort_keys=True)
    return hashlib.sha256(recipe.encode()).hexdigest()[:20]


def _embed(run: Run, extractor: Plugin, new: pa.Table) -> tuple[str, dict[str, str]]:
    """Commit a vector for each distinct picture. Returns the device, and why any picture failed."""
    method: Extractor = extractor.build()
    files = dict(zip(new["pixels"].to_pylist(), new["file"].to_pylist(), strict=True))
    failures: dict[str, str] = {}
    device, name = method.prepare(), _cache_name(extractor)
    log.info("Embedding %s new pictures with %s on %s.", f"{len(files):,}", extractor.name, device)
    jobs = run.spread(partial(embed_files, method, folder_of(run.source)), blocks(list(files.values()), JOB))
    results = zip(files, run.track(chain.from_iterable(jobs), len(files)), strict=True)
    while batch := dict(islice(results, BATCH)):
        failures |= {pixels: reason for pixels, reason in batch.items() if isinstance(reason, str)}
        if vectors := {pixels: vector for pixels, vector in batch.items() if pixels not in failures}:
            commit(run.store, name, list(vectors), np.array(list(vectors.values())))
    return device, failures


def _failed(new: pa.Table, failures: dict[str, str]) -> list[dict[str, str]]:
    return [row for row in new.to_pylist() if row["pixels"] in failures] if failures else []


def _standard(cache: Embedded, places: Ints) -> Floats:
    """Each number's mean and 1 / deviation. One that never varies is left out, unless none does."""
    parts = blocks(places, BLOCK)
    mean = sum(cache.take(part).sum(axis=0, dtype=np.float64) for part in parts) / len(places)
    deviation = np.sqrt(sum(((cache.take(part) - mean) ** 2).sum(axis=0) for part in parts) / len(places))
    if not (varies := deviation > 1e-6).any():
        return np.array([np.zeros(cache.width), np.ones(cache.width)], np.float32)
    return np.array([mean, varies / np.maximum(deviation, 1e-6)], np.float32)


def _open_vectors(path: str, count: int) -> Floats:
    remedy = f"Give --vectors a file from numpy.save with {count:,} rows of numbers, one for each photo of the source."
    try:
        given = np.lib.format.open_memmap(path, "r")
    except (ValueError, OSError, EOFError) as error:
        raise UserError(f"{path} is not a whole .npy array ({error}). {remedy}") from None
    if given.ndim != 2 or len(given) != count or not given.shape[1] or given.dtype.kind not in "biuf":
        raise UserError(f"{path} holds {given.dtype} values in the shape {given.shape}. {remedy}")
    return given
