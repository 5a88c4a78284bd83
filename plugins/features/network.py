"""Assemble a transformer as an ONNX graph, straight from its published weights."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

from tagscout.core.arrays import Floats

Affine: TypeAlias = tuple[Floats, Floats]  # weight (outputs × inputs, or one an input) and bias

SIDE = 224
EPSILON = 1e-6
TOP = 64  # the largest int8 weight: x86 without VNNI sums two products in 16 bits, and more would saturate
PAGE = 1 << 16  # weights start on a page, so that ONNX Runtime maps them instead of copying
RUNTIME = "com.microsoft"  # the domain of ONNX Runtime's fused operators


class Network:
    """A graph under construction. Each method adds nodes and returns the name of their output.

    Weights are read, rounded and written one at a time, so converting takes little memory.
    """

    def __init__(self, published: Path, weights: BinaryIO, int8: bool) -> None:
        self._published, self._weights, self._int8 = published, weights, int8
        self._nodes: list[Any] = []
        self._constants: list[TensorProto] = []

    def read(self, name: str) -> Floats:
        with safe_open(self._published, "np") as file:
            return file.get_tensor(name).astype(np.float32, copy=False)

    def affine(self, *names: str) -> Affine:
        """The weight and bias of a published module; those of several are stacked."""
        weight, bias = (np.concatenate([self.read(f"{name}.{part}") for name in names]) for part in ("weight", "bias"))
        return weight, bias

    def parts(self, layer: str, modules: Mapping[str, Sequence[str]]) -> dict[str, Affine]:
        """What `layer` takes, from the published modules that make up each part."""
        return {part: self.affine(*(f"{layer}.{name}" for name in names)) for part, names in modules.items()}

    def op(self, kind: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        names = [part if isinstance(part, str) else self._constant(part) for part in inputs]
        self._nodes.append(helper.make_node(kind, names, [f"v{len(self._nodes)}"], **attributes))
        return self._nodes[-1].output[0]

    def norm(self, x: str, affine: Affine) -> str:
        return self.op("LayerNormalization", x, *affine, epsilon=EPSILON)

    def linear(self, x: str, affine: Affine, exact: bool = False) -> str:
        weight, bias = affine
        if exact or not self._int8:
            return self.op("Add", self.op("MatMul", x, weight.T), bias)
        scales = np.maximum(np.abs(weight).max(1), 1e-12) / TOP
        rounded = np.rint(weight / scales[:, None]).astype(np.int8)
        return self.op("DynamicQuantizeMatMul", x, rounded.T, scales, "", bias, domain=RUNTIME)

    def attention(self, q: str, k: str, v: str, heads: int) -> str:
        return self.op("MultiHeadAttention", q, k, v, num_heads=heads, domain=RUNTIME)

    def split(self, x: str, parts: int) -> list[str]:
        """Equal parts of the last axis."""
        names = [f"{x}.{part}" for part in range(parts)]
        self._nodes.append(helper.make_node("Split", [x], names, axis=-1, num_outputs=parts))
        return names

    def patches(self, pixels: str, affine: Affine, mean: Sequence[float], spread: Sequence[float]) -> str:
        """Embed the square patches of rows × columns × RGB bytes. Their normalisation is folded into the weights."""
        weight, bias = affine
        patch, across = weight.shape[-1], SIDE // weight.shape[-1]
        weight = (weight.transpose(0, 2, 3, 1) / np.array(spread)).astype(np.float32)
        bias = bias - (weight * np.array(mean, np.float32)).sum((1, 2, 3))
        x = self.op("Reshape", pixels, np.array([0, across, patch, across, patch * 3]))
        x = self.op("Reshape", self.op("Transpose", x, perm=[0, 1, 3, 2, 4]), np.array([0, across**2, -1]))
        x = self.op("Cast", x, to=TensorProto.FLOAT)
        return self.linear(x, (weight.reshape(len(bias), -1) / 255, bias), exact=True)

    def mlp(self, x: str, up: Affine, down: Affine, gelu: str) -> str:
        hidden = self.op("Gelu", self.linear(x, up), approximate=gelu)
        if not self._int8:
            return self.linear(hidden, down)
        # A few tokens are huge here, and one scale for all would round the others away: each gets its own.
        peaks = self.op("Add", self.op("ReduceMax", hidden, np.array([-1])), np.array(0.5, np.float32))
        product = self.linear(self.op("Div", hidden, peaks), (down[0], np.zeros_like(down[1])))
        return self.op("Add", self.op("Mul", product, peaks), down[1])

    def layer(self, x: str, parts: Mapping[str, Affine], heads: int, gelu: str, only: int | None = None) -> str:
        """x += out(attention(qkv(norm1(x)))); x += down(gelu(up(norm2(x)))), for all tokens or `only` one."""
        q, k, v = self.split(self.linear(self.norm(x, parts["norm1"]), parts["qkv"]), 3)
        if only is not None:
            x, q = (self.op("Gather", tokens, np.array([only]), axis=1) for tokens in (x, q))
        x = self.op("Add", x, self.linear(self.attention(q, k, v, heads), parts["out"]))
        return self.op("Add", x, self.mlp(self.norm(x, parts["norm2"]), parts["up"], parts["down"], gelu))

    def finish(self, given: tuple[type, Sequence[int]], token: str, width: int) -> bytes:
        """The model, from "input", a batch of this type and shape, to the vector of the one `token` left."""
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(given[0]))
        vector = self.op("Reshape", token, np.array([0, width]))
        inputs = [helper.make_tensor_value_info("input", kind, ["batch", *given[1]])]
        outputs = [helper.make_tensor_value_info(vector, TensorProto.FLOAT, ["batch", width])]
        graph = helper.make_graph(self._nodes, "tower", inputs, outputs, self._constants)
        versions = [helper.make_opsetid("", 20), helper.make_opsetid(RUNTIME, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=10).SerializeToString()

    def _constant(self, array: np.ndarray) -> str:
        name = f"c{len(self._constants)}"
        if array.nbytes < PAGE:
            tensor = numpy_helper.from_array(array, name)
        else:
            offset = self._weights.seek(-(-self._weights.tell() // PAGE) * PAGE)
            self._weights.write(array.tobytes())
            kind = helper.np_dtype_to_tensor_dtype(array.dtype)
            tensor = TensorProto(name=name, dims=array.shape, data_type=kind, data_location=TensorProto.EXTERNAL)
            for key, value in ("location", Path(self._weights.name).name), ("offset", offset), ("length", array.nbytes):
                tensor.external_data.add(key=key, value=str(value))
        self._constants.append(tensor)
        return name
