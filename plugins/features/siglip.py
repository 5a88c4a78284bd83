"""SigLIP: pictures and texts in one space."""

import shutil
import string
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from tagscout.core.arrays import Floats, Ints
from tagscout.core.errors import UserError
from tagscout.plugins.features.published import Published
from tagscout.plugins.features.text_cache import remembered
from tagscout.plugins.features.tower import OnnxExtractor

if TYPE_CHECKING:
    from tagscout.plugins.features.network import Network

TOKENS, END = 64, 1
NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
DEFAULTS = {"num_hidden_layers": 12, "num_attention_heads": 12}  # config.json leaves these out


@dataclass(frozen=True)
class Siglip(OnnxExtractor):
    """SigLIP's image and text towers (Zhai et al., ICCV 2023): 768 numbers, and search by any words."""

    repository, revision = "google/siglip-base-patch16-224", "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed"
    has_text = True
    version = 1

    def prepare(self) -> str:
        _tokenizer(self.model)  # now, so that no search needs the network later
        return self.tower(images).device

    def embed_many(self, pictures: Iterable[Image.Image]) -> Floats:
        return self.tower(images)(map(self.pixels, pictures))

    def pixels(self, picture: Image.Image) -> np.ndarray:
        return np.asarray(picture.resize((self.side, self.side), Image.Resampling.BICUBIC, reducing_gap=3))

    def embed_texts(self, texts: Sequence[str]) -> Floats:
        if not len(texts):
            return self._embed_new([])
        return remembered(self.model.converted("texts", lambda _: None) / "vectors.sqlite", texts, self._embed_new)

    def tokens(self, text: str) -> Ints:
        """As in training: lower case, no punctuation, and padded with the end mark."""
        plain = " ".join(text.lower().translate(NO_PUNCTUATION).split())
        pieces = _tokenizer(self.model).encode(plain.encode(errors="replace").decode())[: TOKENS - 1]
        return np.array(pieces + [END] * (TOKENS - len(pieces)), np.int64)

    def _embed_new(self, texts: list[str]) -> Floats:
        return self.tower(words)(map(self.tokens, texts))


@cache
def _tokenizer(model: Published) -> Any:
    from sentencepiece import SentencePieceProcessor

    def keep(draft: Path) -> None:
        try:
            SentencePieceProcessor(model_proto=(pieces := model.file("spiece.model")).read_bytes())
        except RuntimeError:
            raise UserError(f"{pieces} is no whole copy of that file of {model.repository}.") from None
        shutil.copy(pieces, draft)

    return SentencePieceProcessor(model_proto=(model.converted("pieces", keep) / "spiece.model").read_bytes())


def images(net: "Network", config: dict[str, Any]) -> bytes:
    config, name = DEFAULTS | config["vision_config"], "vision_model"
    x = net.patches("input", net.affine(f"{name}.embeddings.patch_embedding"), [0.5] * 3, [0.5] * 3)
    x = net.op("Add", x, net.read(f"{name}.embeddings.position_embedding.weight"))
    x = net.norm(_encoder(net, x, name, config), net.affine(f"{name}.post_layernorm"))

    # One learned query attends to the patches. Being constant, it folds into the keys' weights, and each
    # head's values are projected after they are averaged: the same result for a hundredth of the work.
    head, heads = f"{name}.head", config["num_attention_heads"]
    (wq, wk, wv), (bq, _, bv) = (
        np.split(net.read(f"{head}.attention.in_proj_{part}"), 3) for part in ("weight", "bias")
    )
    query = (wq @ net.read(f"{head}.probe").ravel() + bq).reshape(heads, 1, -1)
    wk, wv = (weight.reshape(heads, -1, len(bq)) for weight in (wk, wv))
    scores = net.op("MatMul", x, (query @ wk)[:, 0].T * query.shape[-1] ** -0.5)
    averages = net.op("MatMul", net.op("Softmax", net.op("Transpose", scores, perm=[0, 2, 1])), x)
    values = net.op("MatMul", net.op("Unsqueeze", averages, np.array([2])), wv.transpose(0, 2, 1))
    x = net.op("Add", net.op("Reshape", values, np.array([0, 1, -1])), bv)
    x = net.linear(x, net.affine(f"{head}.attention.out_proj"))
    normed = net.norm(x, net.affine(f"{head}.layernorm"))
    x = net.op("Add", x, net.mlp(normed, net.affine(f"{head}.mlp.fc1"), net.affine(f"{head}.mlp.fc2"), "tanh"))
    return net.finish((np.uint8, [Siglip.side, Siglip.side, 3]), x, len(bq))


def words(net: "Network", config: dict[str, Any]) -> bytes:
    config, name = DEFAULTS | config["text_config"], "text_model"
    x = net.op("Gather", net.read(f"{name}.embeddings.token_embedding.weight"), "input")
    x = net.op("Add", x, net.read(f"{name}.embeddings.position_embedding.weight"))
    x = net.norm(_encoder(net, x, name, config, only=TOKENS - 1), net.affine(f"{name}.final_layer_norm"))
    head = net.affine(f"{name}.head")
    return net.finish((np.int64, [TOKENS]), net.linear(x, head, exact=True), len(head[1]))


def _encoder(net: "Network", x: str, name: str, config: dict[str, Any], only: int | None = None) -> str:
    modules = {
        "norm1": ["layer_norm1"],
        "qkv": [f"self_attn.{part}_proj" for part in "qkv"],
        "out": ["self_attn.out_proj"],
        "norm2": ["layer_norm2"],
        "up": ["mlp.fc1"],
        "down": ["mlp.fc2"],
    }
    layers = range(config["num_hidden_layers"])
    for number in layers:
        parts = net.parts(f"{name}.encoder.layers.{number}", modules)
        x = net.layer(x, parts, config["num_attention_heads"], "tanh", only if number == layers[-1] else None)
    return x
