"""The paper's 297 numbers, which need no model."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np
from PIL import Image
from scipy import fft, ndimage

from tagscout.core.arrays import Floats, Ints
from tagscout.core.protocols.looks import Extractor

WIDTH = 81 + 59 + 120 + 37
GABOR_SIDE, SCALES, ORIENTATIONS = 64, 5, 8
RING = (-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1)
STRONG, WEAK = 0.04, 0.016  # Canny's thresholds, in shares of white a pixel


@dataclass(frozen=True)
class Classic(Extractor):
    """Colour moments, local binary patterns, Gabor texture and edge directions (Zhuang and Hoi, section 4.1)."""

    side = 128
    standardise = True
    version = 1

    def embed_many(self, pictures: Iterable[Image.Image]) -> Floats:
        return np.array([self._describe(picture) for picture in pictures], np.float32).reshape(-1, WIDTH)

    def _describe(self, picture: Image.Image) -> Floats:
        # Sides in proportion keep the edges' directions; the limits keep a sliver or a panorama in bounds.
        size = np.clip(np.array(picture.size) * self.side // min(picture.size), self.side, 4 * self.side)
        picture = picture.resize((size[0], size[1]), Image.Resampling.BILINEAR, reducing_gap=3)
        grey = picture.convert("L")
        small = grey.resize((GABOR_SIDE, GABOR_SIDE), Image.Resampling.BILINEAR)
        colours, levels, texture = (np.asarray(part, np.float32) / 255 for part in (picture, grey, small))
        return np.r_[colour_moments(colours), binary_patterns(levels), gabor_texture(texture), edge_directions(levels)]


def colour_moments(colours: Floats) -> Floats:
    """81: three moments of each channel in each cell of a 3 × 3 grid."""
    cells = (cell for band in np.array_split(colours, 3) for cell in np.array_split(band, 3, axis=1))
    return np.concatenate([_moments(cell.transpose(2, 0, 1).reshape(3, -1)) for cell in cells])


def binary_patterns(levels: Floats) -> Floats:
    """59: how often each of the 58 uniform patterns of 8 neighbours occurs, and how often any other."""
    codes = np.zeros(levels.shape, np.uint8)
    for bit, shift in enumerate(RING):
        codes |= (np.roll(levels, shift, (0, 1)) >= levels).view(np.uint8) << bit
    inner = codes[1:-1, 1:-1].ravel()
    return np.bincount(_pattern_bins(), np.bincount(inner, minlength=256)) / len(inner)


def gabor_texture(levels: Floats) -> Floats:
    """120: three moments of the response to Gabor filters of 5 scales and 8 orientations."""
    responses = np.abs(fft.ifft2(fft.fft2(levels - levels.mean()) * _gabor_bank()))
    return _moments(responses.reshape(SCALES * ORIENTATIONS, -1))


def edge_directions(levels: Floats) -> Floats:
    """37: the share of pixels on a Canny edge in each 10° of direction, and the share on none."""
    dy, dx = (ndimage.gaussian_filter(levels, 1, order) for order in ((1, 0), (0, 1)))
    strength, degrees = np.hypot(dy, dx), np.degrees(np.arctan2(dy, dx))
    across, ridge = np.rint(degrees / 45).astype(int) % 4, strength > WEAK
    for direction, (down, right) in enumerate([(0, 1), (1, 1), (1, 0), (1, -1)]):
        before, after = (np.roll(strength, (sign * down, sign * right), (0, 1)) for sign in (1, -1))
        ridge &= (across != direction) | ((strength >= before) & (strength > after))
    lines, _ = ndimage.label(ridge, np.ones((3, 3)))
    edges = np.isin(lines, lines[ridge & (strength > STRONG)], kind="table")
    return np.bincount(np.where(edges, np.rint(degrees / 10).astype(int) % 36, 36).ravel(), minlength=37) / edges.size


def _moments(rows: Floats) -> Floats:
    """Each row's mean, standard deviation, and the cube root of its third central moment."""
    mean = rows.mean(axis=1)
    centred = rows - mean[:, None]
    squares = centred * centred
    return np.c_[mean, np.sqrt(squares.mean(axis=1)), np.cbrt((squares * centred).mean(axis=1))].ravel()


@cache
def _pattern_bins() -> Ints:
    codes = np.arange(256, dtype=np.uint8)
    uniform = np.bitwise_count(codes ^ (codes << 1 | codes >> 7)) <= 2
    return np.where(uniform, np.cumsum(uniform) - 1, 58)


@cache
def _gabor_bank() -> Floats:
    """The filters' spectra: Gaussians half an octave apart from π/2 down, with σ a quarter of the frequency."""
    axis = 2 * np.pi * fft.fftfreq(GABOR_SIDE)
    plane = axis + 1j * axis[:, None]
    directions = np.exp(1j * np.pi * np.arange(ORIENTATIONS) / ORIENTATIONS)
    centres = np.outer(np.pi / 2 / np.sqrt(2) ** np.arange(SCALES), directions)
    return np.exp(-8 * np.abs(plane / centres.reshape(-1, 1, 1) - 1) ** 2).astype(np.float32)
