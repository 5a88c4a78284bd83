"""A part of benchmarks/hunts.py: does matching SIFT features on a hunt's best candidates add to a global vector?"""

import time
from collections.abc import Iterator
from functools import cache

import cv2
import numpy as np
from hunt_collections import Labelled, method
from scipy.special import logit

from tagscout.core.arrays import best
from tagscout.plugins.pictures import open_picture

CANDIDATES, KEYPOINTS, SIDE, RATIO = 100, 300, 512, 0.8
WEIGHTS = (0, 0.5, 1, 2)


def with_local_features(data: Labelled) -> Iterator[tuple[str, str]]:
    """Matches among 50, when w · log(1 + SIFT inliers with the best known match) is added to the top 100's log odds."""
    if not any(data.files):
        return

    @cache
    def described(photo: int) -> tuple[np.ndarray, np.ndarray]:
        picture = np.asarray(open_picture(data.files[photo], SIDE).convert("L"))
        points, descriptors = cv2.SIFT.create(KEYPOINTS).detectAndCompute(picture, None)
        descriptors = np.ones((0, 128), np.float32) if descriptors is None else descriptors
        return np.array([point.pt for point in points]), np.sqrt(descriptors / descriptors.sum(axis=1, keepdims=True))

    def inliers(one: int, other: int) -> int:
        """RootSIFT pairs that pass Lowe's ratio test and agree on one similarity transform."""
        (here, ours), (there, theirs) = described(one), described(other)
        if min(len(ours), len(theirs)) < 4:
            return 0
        squares = 2 - 2 * ours @ theirs.T
        first, second = np.partition(squares, 1)[:, :2].T
        clear = np.flatnonzero(first < RATIO**2 * second)
        partners, distinct = np.unique(squares[clear].argmin(axis=1), return_index=True)
        if len(partners) < 4:
            return 0
        return int(
            cv2.estimateAffinePartial2D(here[clear[distinct]], there[partners], None, cv2.RANSAC, 6, 200)[1].sum()
        )

    for budget in (0, 10):
        found, start = [], time.process_time()
        for end, truth in (ends := data.played("learned", method("selector", "adaptive"), budget)):
            confirmed = end.f.candidates[end.beliefs >= 0.5].tolist()
            places = best(np.where(np.isnan(end.beliefs), end.chances, -1), CANDIDATES)
            photos, known = end.f.candidates[places], [end.quest.examples[0].photo, *confirmed]
            local = np.log1p([max(inliers(photo, match) for match in known) for photo in photos])
            picks = [photos[best(logit(end.chances[places]) + w * local, 50 - len(confirmed))] for w in WEIGHTS]
            found.append([len(confirmed) + len(truth.intersection(pick.tolist())) for pick in picks])
        for weight, count in zip(WEIGHTS, np.mean(found, axis=0), strict=True):
            yield f"{budget} questions, w = {weight}", f"{count:.1f}"
        yield f"{budget} questions, CPU time a hunt", f"{(time.process_time() - start) / len(ends):.2f} s"
