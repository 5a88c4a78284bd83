"""The matching kernel on SIFT descriptors, for the kernels that use it."""

import logging
from functools import partial
from importlib.util import find_spec
from itertools import chain

import numpy as np

from tagscout.core.arrays import Floats, Ints, Sparse, blocks, rows_of, unit
from tagscout.core.errors import UserError, check_whole, missing_extra
from tagscout.core.protocols.looks import Looks
from tagscout.plugins.pictures import UnreadablePicture, open_picture

SIDE, WIDTH = 320, 128  # the pixels looked at, and the bytes of a descriptor
MOST_BYTES = 4 * 1024**3
SECONDS_A_PHOTO, SECONDS_A_COMPARISON = 0.015, 3e-9
PHOTOS_A_JOB, PAIRS_A_JOB = 32, 4096
log = logging.getLogger(__name__)


def check(kernel: str, keypoints: int) -> None:
    if find_spec("cv2") is None:
        raise missing_extra("sift", f"kernel={kernel}")
    check_whole("kernel.keypoints", keypoints, 1)


def matches(looks: Looks, pairs: Sparse, keypoints: int) -> Floats:
    """`match` for each stored pair; NaN where either photo has no descriptors."""
    files = looks.files()
    count = len(files) - files.count(None)
    if not count:
        return np.full(pairs.nnz, np.nan, np.float32)
    size, seconds = count * keypoints * WIDTH, count * SECONDS_A_PHOTO + pairs.nnz * keypoints**2 * SECONDS_A_COMPARISON
    cost = f"SIFT on {count:,} photos takes about {seconds:,.0f} s of CPU time and {size / 2**20:,.0f} MB"
    if size > MOST_BYTES:
        raise UserError(
            f"{cost}, above the limit of {MOST_BYTES >> 20:,}. Lower kernel.keypoints, or use kernel=cosine."
        )
    log.warning("%s.", cost)

    bags = list(chain.from_iterable(looks.spread(partial(_describe_all, keypoints), blocks(files, PHOTOS_A_JOB))))
    jobs = np.array_split(np.c_[rows_of(pairs), pairs.indices], pairs.nnz // PAIRS_A_JOB + 1)
    return np.concatenate(list(looks.spread(partial(_match_all, bags), jobs)))


def describe(file: str | None, keypoints: int) -> Ints:
    """The descriptors of a photo's strongest keypoints; none if it cannot be read."""
    import cv2

    none = np.empty((0, WIDTH), np.uint8)
    if file is None:
        return none
    try:
        picture = open_picture(file, SIDE).convert("L")
    except UnreadablePicture:  # the features stage lists it
        return none
    picture.thumbnail((SIDE, SIDE))
    _, descriptors = cv2.SIFT.create(keypoints).detectAndCompute(np.asarray(picture), None)
    return none if descriptors is None else descriptors[:keypoints].astype(np.uint8)


def match(first: Ints, second: Ints) -> float:
    """The mean cosine of each descriptor with its best match in the other bag, both ways (eq. 10 and 11)."""
    if not len(first) or not len(second):
        return np.nan
    cosines = unit(first.astype(np.float32)) @ unit(second.astype(np.float32)).T
    return (cosines.max(axis=1).mean() + cosines.max(axis=0).mean()) / 2


def _describe_all(keypoints: int, files: list[str | None]) -> list[Ints]:
    return [describe(file, keypoints) for file in files]


def _match_all(bags: list[Ints], pairs: Ints) -> Floats:
    return np.array([match(bags[first], bags[second]) for first, second in pairs], np.float32)
