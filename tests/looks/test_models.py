"""The networks against a plain NumPy forward pass, and how models are fetched, converted and placed."""

import os
import shutil
from functools import partial

import numpy as np
import onnx
import onnxruntime
import pytest
from safetensors.numpy import load_file
from scipy.special import erf, softmax

from tagscout.core.arrays import unit
from tagscout.core.errors import UserError
from tagscout.plugins.features import dinov2, siglip, tower
from tagscout.plugins.features.published import Published
from tagscout.plugins.features.siglip import Siglip


class Plain:
    """The published modules, one at a time."""

    def __init__(self, path):
        self.weights = load_file(path)

    def __getitem__(self, name):
        return self.weights[name]

    def linear(self, x, name):
        return x @ self[f"{name}.weight"].reshape(-1, x.shape[-1]).T + self[f"{name}.bias"]

    def norm(self, x, name):
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-6)
        return x * self[f"{name}.weight"] + self[f"{name}.bias"]

    def patches(self, x, name):
        side = self[f"{name}.weight"].shape[-1]
        corners = [(top, left) for top in range(0, 224, side) for left in range(0, 224, side)]
        return self.linear(
            np.array([x[y : y + side, z : z + side].transpose(2, 0, 1).ravel() for y, z in corners]), name
        )

    def mlp(self, x, name):
        x = self.linear(x, f"{name}.mlp.fc1")
        return self.linear(x * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3))) / 2, f"{name}.mlp.fc2")

    def encoder(self, x, name):
        for layer in (f"{name}.encoder.layers.{number}" for number in (0, 1)):
            normed = self.norm(x, f"{layer}.layer_norm1")
            mixed = attend(*(self.linear(normed, f"{layer}.self_attn.{part}_proj") for part in "qkv"))
            x = x + self.linear(mixed, f"{layer}.self_attn.out_proj")
            x = x + self.mlp(self.norm(x, f"{layer}.layer_norm2"), layer)
        return x


def attend(*qkv, heads=4):
    by_head = zip(*(np.split(part, heads, axis=1) for part in qkv), strict=True)
    return np.hstack([softmax(q @ k.T / q.shape[1] ** 0.5, axis=1) @ v for q, k, v in by_head])


def plain_image(net, pixels):
    x = net.patches(pixels / 127.5 - 1, "vision_model.embeddings.patch_embedding")
    x = net.encoder(x + net["vision_model.embeddings.position_embedding.weight"], "vision_model")
    x, head = net.norm(x, "vision_model.post_layernorm"), "vision_model.head"
    weights, biases = (np.split(net[f"{head}.attention.in_proj_{part}"], 3) for part in ("weight", "bias"))
    qkv = (tokens @ w.T + b for tokens, w, b in zip((net[f"{head}.probe"][0], x, x), weights, biases, strict=True))
    x = net.linear(attend(*qkv), f"{head}.attention.out_proj")
    return (x + net.mlp(net.norm(x, f"{head}.layernorm"), head))[0]


def plain_text(net, tokens):
    x = net["text_model.embeddings.token_embedding.weight"][tokens]
    x = net.encoder(x + net["text_model.embeddings.position_embedding.weight"], "text_model")
    return net.linear(net.norm(x[-1], "text_model.final_layer_norm"), "text_model.head")


def plain_dinov2(net, pixels):
    x = net.patches(
        ((pixels / 255 - dinov2.MEAN) / dinov2.SPREAD).astype("f"), "embeddings.patch_embeddings.projection"
    )
    positions, resize = net["embeddings.position_embeddings"][0], dinov2._bicubic(37, 16)
    x = np.r_[net["embeddings.cls_token"][0] + positions[:1], x + np.kron(resize, resize) @ positions[1:]]
    for layer in (f"encoder.layer.{number}" for number in range(12)):
        normed = net.norm(x, f"{layer}.norm1")
        qkv = (net.linear(normed, f"{layer}.attention.attention.{part}") for part in ("query", "key", "value"))
        x += net.linear(attend(*qkv, heads=6), f"{layer}.attention.output.dense") * net[f"{layer}.layer_scale1.lambda1"]
        hidden = net.linear(net.norm(x, f"{layer}.norm2"), f"{layer}.mlp.fc1")
        hidden *= (1 + erf(hidden / 2**0.5)) / 2
        x += net.linear(hidden, f"{layer}.mlp.fc2") * net[f"{layer}.layer_scale2.lambda1"]
    return net.norm(x[0], "layernorm")


@pytest.fixture
def model(tiny_siglip, tmp_path, own_cache):
    """The tiny model, in a folder that this process has not loaded before."""
    return Siglip(str(shutil.copytree(tiny_siglip, tmp_path / "model")), "cpu")


def test_both_towers_match_a_plain_forward_pass(model, draw):
    net = Plain(model.model.file("model.safetensors"))
    pictures, texts = [draw(seed) for seed in range(3)], ["a dog", "the red sky", "night " * 100]
    cases = [
        (siglip.images, plain_image, [model.pixels(picture) for picture in pictures], model.embed_many(pictures)),
        (siglip.words, plain_text, [model.tokens(text) for text in texts], model.embed_texts(texts)),
    ]
    for assemble, plain, inputs, int8 in cases:
        expected = unit(np.array([plain(net, one) for one in inputs]))
        session = onnxruntime.InferenceSession(tower.convert(model.model, assemble, int8=False) / "model.onnx")
        np.testing.assert_allclose(tower.Tower(session, on_cuda=True)(inputs), expected, atol=1e-5)  # one batch
        np.testing.assert_allclose(int8, expected, atol=0.02)


def test_int8_weights_cannot_saturate_a_16_bit_sum_of_two_products(model):
    graph = onnx.load(tower.convert(model.model, siglip.images, int8=True) / "model.onnx").graph
    arrays = map(onnx.numpy_helper.to_array, graph.initializer)
    assert 2 * 255 * max(int(np.abs(array).max()) for array in arrays if array.dtype == np.int8) < 2**15


def test_the_real_dinov2_matches_a_plain_forward_pass(real_dinov2, draw):
    extractor, picture, net = dinov2.Dinov2(), draw(0, (400, 300)), Plain(real_dinov2)
    scaled = np.asarray(picture.resize((341, 256)).crop((58, 16, 282, 240)))
    assert np.abs(extractor.pixels(picture) - scaled.astype(int)).max() <= 2
    assert extractor.embed(picture) @ unit(plain_dinov2(net, scaled)) > 0.98


def test_a_text_is_embedded_once_whatever_its_company(model, monkeypatch, own_cache):
    first = model.embed_texts(["a dog", "a secret", "A dog!", "a dog"])
    assert (first[0] == first[[2, 3]]).all()
    asked = []
    monkeypatch.setattr(Siglip, "tokens", lambda self, text, real=Siglip.tokens: asked.append(text) or real(self, text))
    assert (model.embed_texts(["sky \udcff", "a secret"])[1] == first[1]).all()
    assert asked == ["sky \udcff"]
    assert b"secret" not in next(own_cache.rglob("*.sqlite")).read_bytes()
    assert model.embed_texts([]).shape == (0, first.shape[1])


def test_a_conversion_happens_once_and_a_broken_one_leaves_nothing(model):
    def broken(folder):
        (folder / "half").touch()
        raise OSError(28, "No space left on device")

    with pytest.raises(UserError, match="TAGSCOUT_CACHE"):
        model.model.converted("net", broken)
    folder = model.model.converted("net", lambda folder: (folder / "whole").touch())
    assert [file.name for file in folder.iterdir()] == ["whole"]
    assert model.model.converted("net", broken) == folder


def test_the_hub_is_asked_once_and_its_failure_is_explained(tiny_siglip, own_cache, monkeypatch):
    def offline(*_, **__):
        raise ConnectionError

    published = Published("someone/tiny", "0" * 40, None)
    convert = partial(tower.convert, published, siglip.images, int8=True)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    with pytest.raises(UserError, match=r"Cannot fetch someone/tiny.*features\.folder.*features=classic"):
        convert()
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda _, name, revision: tiny_siglip / name)
    fetched = convert()
    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    assert convert() == fetched


@pytest.mark.parametrize("name", ["model.safetensors", "config.json", "spiece.model"])
@pytest.mark.parametrize("harm", [os.remove, lambda path: os.truncate(path, 20)])
def test_a_folder_with_a_missing_or_cut_file_is_named(model, name, harm):
    harm(model.model.file(name))
    with pytest.raises(UserError, match=model.folder):
        model.prepare()


@pytest.mark.skipif(tower.CUDA in onnxruntime.get_available_providers(), reason="needs a machine without CUDA")
@pytest.mark.filterwarnings("ignore:Specified provider")
def test_cuda_that_does_not_start_gives_way_to_the_cpu_unless_it_was_demanded(model, monkeypatch):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [tower.CUDA, tower.CPU])
    assert Siglip(model.folder, "auto").prepare() == "CPU in int8"
    with pytest.raises(UserError, match="device=cuda"):
        Siglip(model.folder, "cuda").prepare()
