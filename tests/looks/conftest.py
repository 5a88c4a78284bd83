"""A tiny SigLIP with random weights, drawn pictures, and clustered vectors."""

import json
import os

import numpy as np
import pytest
from PIL import Image
from safetensors.numpy import save_file
from sentencepiece import SentencePieceTrainer

from tagscout.core.arrays import unit
from tagscout.core.errors import UserError
from tagscout.plugins.features.dinov2 import Dinov2

WIDTH, HIDDEN, PATCH, PIECES = 32, 64, 56, 20


@pytest.fixture(scope="session")
def tiny_siglip(tmp_path_factory):
    """A folder laid out as the published model's."""
    folder, rng = tmp_path_factory.mktemp("siglip"), np.random.default_rng(0)
    shapes = {
        "vision_model.embeddings.position_embedding.weight": ((224 // PATCH) ** 2, WIDTH),
        "vision_model.head.probe": (1, 1, WIDTH),
        "vision_model.head.attention.in_proj_weight": (3 * WIDTH, WIDTH),
        "vision_model.head.attention.in_proj_bias": (3 * WIDTH,),
        "text_model.embeddings.token_embedding.weight": (PIECES, WIDTH),
        "text_model.embeddings.position_embedding.weight": (64, WIDTH),
    }
    square, norm, mlp = (WIDTH, WIDTH), (WIDTH,), {"mlp.fc1": (HIDDEN, WIDTH), "mlp.fc2": (WIDTH, HIDDEN)}
    layer = {f"self_attn.{name}_proj": square for name in ("q", "k", "v", "out")} | mlp
    layer |= {"layer_norm1": norm, "layer_norm2": norm}
    groups = {f"{tower}_model.encoder.layers.{number}": layer for tower in ("vision", "text") for number in (0, 1)}
    groups["vision_model"] = {"embeddings.patch_embedding": (WIDTH, 3, PATCH, PATCH), "post_layernorm": norm}
    groups["vision_model.head"] = {"attention.out_proj": square, "layernorm": norm} | mlp
    groups["text_model"] = {"final_layer_norm": norm, "head": square}
    for group, modules in groups.items():
        for name, shape in modules.items():
            shapes |= {f"{group}.{name}.weight": shape, f"{group}.{name}.bias": shape[:1]}
    spreads = {name: np.prod(shape[1:]) ** -0.5 if len(shape) > 1 else 0.3 for name, shape in shapes.items()}
    weights = {name: rng.normal("norm" in name and "weight" in name, spreads[name], shapes[name]) for name in shapes}
    save_file({name: array.astype(np.float32) for name, array in weights.items()}, folder / "model.safetensors")

    tower = {"num_hidden_layers": 2, "num_attention_heads": 4}
    (folder / "config.json").write_text(json.dumps({"vision_config": tower, "text_config": tower}))
    with (folder / "spiece.model").open("wb") as file:
        texts = iter(["a photo of a dog", "a red car", "the sky at night"])
        SentencePieceTrainer.train(sentence_iterator=texts, model_writer=file, vocab_size=PIECES, minloglevel=2)
    return folder


@pytest.fixture(scope="session")
def real_dinov2():
    """The published weights. Only CI must have them."""
    try:
        return Dinov2().model.file("model.safetensors")
    except UserError:
        if os.environ.get("CI") == "true":
            raise
        pytest.skip("DINOv2 cannot be fetched")


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TAGSCOUT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def draw():
    """`draw(seed, size)`: smooth blotches of colour."""

    def draw(seed, size=(160, 120)):
        blotches = np.random.default_rng(seed).integers(256, size=(12, 16, 3), dtype=np.uint8)
        return Image.fromarray(blotches).resize(size, Image.Resampling.BICUBIC)

    return draw


@pytest.fixture(scope="session")
def clustered():
    """`clustered(count, width, seed)`: unit vectors in clusters that overlap."""

    def clustered(count, width=24, seed=0):
        rng = np.random.default_rng(seed)
        centres = rng.normal(size=(count // 60 + 2, width))
        return unit(centres[rng.integers(len(centres), size=count)] + 0.7 * rng.normal(size=(count, width)) + 0.5)

    return clustered
