"""DINOv2: pictures only, from a model a tenth of SigLIP's size."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import isqrt
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from tagscout.core.arrays import Floats
from tagscout.plugins.features.tower import OnnxExtractor

if TYPE_CHECKING:
    from tagscout.plugins.features.network import Network

CROP = 224
MEAN, SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


@dataclass(frozen=True)
class Dinov2(OnnxExtractor):
    """DINOv2's class token (Oquab et al., TMLR 2024): 384 numbers, from the middle of the picture."""

    repository, revision = "facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056"
    side = 256
    version = 1

    def prepare(self) -> str:
        return self.tower(images).device

    def embed_many(self, pictures: Iterable[Image.Image]) -> Floats:
        return self.tower(images)(map(self.pixels, pictures))

    def pixels(self, picture: Image.Image) -> np.ndarray:
        """The middle 224 pixels of the picture scaled to a shorter side of 256, without scaling the rest."""
        size = np.array(picture.size)
        scaled = size * self.side // size.min()
        corner = (scaled - CROP) // 2
        left, top, right, bottom = np.ravel([corner, corner + CROP] * size / scaled)
        return np.asarray(picture.resize((CROP, CROP), Image.Resampling.BICUBIC, (left, top, right, bottom), 3))


def images(net: "Network", config: dict[str, Any]) -> bytes:
    positions = net.read("embeddings.position_embeddings")[0]
    width, trained = positions.shape[1], isqrt(len(positions) - 1)
    resize = _bicubic(trained, CROP // config["patch_size"])
    grid = np.einsum("ai,bj,ijd->abd", resize, resize, positions[1:].reshape(trained, trained, width), optimize=True)
    x = net.patches("input", net.affine("embeddings.patch_embeddings.projection"), MEAN, SPREAD)
    x = net.op("Pad", x, np.array([0, 1, 0, 0, 0, 0]))  # room for the class token
    x = net.op("Add", x, np.vstack([net.read("embeddings.cls_token")[0] + positions[0], *grid]))

    modules = {
        "norm1": ["norm1"],
        "qkv": [f"attention.attention.{part}" for part in ("query", "key", "value")],
        "out": ["attention.output.dense"],
        "norm2": ["norm2"],
        "up": ["mlp.fc1"],
        "down": ["mlp.fc2"],
    }
    layers = range(config["num_hidden_layers"])
    for number in layers:
        parts = net.parts(f"encoder.layer.{number}", modules)
        for part, scale in ("out", "layer_scale1"), ("down", "layer_scale2"):
            factors = net.read(f"encoder.layer.{number}.{scale}.lambda1")
            parts[part] = parts[part][0] * factors[:, None], parts[part][1] * factors
        x = net.layer(x, parts, config["num_attention_heads"], "none", only=0 if number == layers[-1] else None)
    return net.finish((np.uint8, [CROP, CROP, 3]), net.norm(x, net.affine("layernorm")), width)


def _bicubic(old: int, new: int) -> Floats:
    """The new × old matrix that resizes one axis as PyTorch's bicubic does: Keys' kernel, a = -3/4, edges repeated."""
    taps = np.arange(-2, old + 2)
    d = np.abs((np.arange(new)[:, None] + 0.5) * old / new - 0.5 - taps)
    weights = np.where(d <= 1, (1.25 * d - 2.25) * d**2 + 1, -0.75 * (d - 1) * (d - 2) ** 2 * (d < 2))
    return (weights @ np.eye(old)[taps.clip(0, old - 1)]).astype(np.float32)
