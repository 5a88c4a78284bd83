"""Run one of a model's networks on ONNX Runtime: int8 on the CPU, or float in batches on CUDA."""

import logging
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

import numpy as np
from safetensors import SafetensorError

from tagscout.core.arrays import Floats, unit
from tagscout.core.errors import UserError, unknown
from tagscout.core.protocols.looks import Extractor
from tagscout.plugins.features.published import Published

if TYPE_CHECKING:
    from tagscout.plugins.features.network import Network

Assemble: TypeAlias = Callable[["Network", dict[str, Any]], bytes]  # given the published config

DEVICES = ("auto", "cpu", "cuda")
CUDA, CPU = "CUDAExecutionProvider", "CPUExecutionProvider"
log = logging.getLogger(__name__)
_LOADING = Lock()


@dataclass(frozen=True)
class Tower:
    """A loaded network. Its weights are shared by all the threads that call it."""

    session: Any
    on_cuda: bool

    @property
    def device(self) -> str:
        return "CUDA in float32" if self.on_cuda else "CPU in int8"

    @property
    def width(self) -> int:
        return self.session.get_outputs()[0].shape[-1]

    def __call__(self, inputs: Iterable[np.ndarray]) -> Floats:
        """A unit vector for each input."""
        given = list(inputs)
        # An int8 result depends on what else is in its batch, so there each input goes alone.
        batches = [np.stack(given)] if self.on_cuda and given else [one[None] for one in given]
        results = [self.session.run(None, {"input": batch})[0] for batch in batches]
        return unit(np.concatenate([np.empty((0, self.width), np.float32), *results]))


@dataclass(frozen=True)
class OnnxExtractor(Extractor):
    """What the extractors share that run a published model."""

    repository: ClassVar[str]
    revision: ClassVar[str]
    folder: str | None = None
    device: str = "auto"

    def __post_init__(self) -> None:
        if self.device not in DEVICES:
            raise unknown("features.device", self.device, DEVICES)

    @property
    def model(self) -> Published:
        return Published(self.repository, self.revision, self.folder)

    def tower(self, assemble: Assemble) -> Tower:
        """The network that `assemble` builds from the model, loaded once a process."""
        with _LOADING:
            return _load(self.model, assemble, self.device)


def convert(model: Published, assemble: Assemble, int8: bool) -> Path:
    """The folder that holds the network as model.onnx."""
    name = f"{assemble.__name__}-{'int8' if int8 else 'float'}"
    return model.converted(name, partial(_write, model, assemble, int8))


@cache
def _load(model: Published, assemble: Assemble, device: str) -> Tower:
    import onnxruntime

    trouble = "this ONNX Runtime has no CUDA provider"
    if device != "cpu" and CUDA in onnxruntime.get_available_providers():
        folder = convert(model, assemble, int8=False)
        try:
            return Tower(_on_cuda(folder), on_cuda=True)
        except Exception as error:  # no card, no driver, or libraries of another version
            trouble = str(error)
            log.warning("CUDA does not work: %s", trouble)
    if device == "cuda":
        raise UserError(f"features.device=cuda: {trouble}. Install onnxruntime-gpu, or use features.device=cpu.")

    folder = convert(model, assemble, int8=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # one inference a core beats all cores on one
    return Tower(onnxruntime.InferenceSession(folder / "model.onnx", options, [CPU]), on_cuda=False)


def _on_cuda(folder: Path) -> Any:
    import onnxruntime

    onnxruntime.preload_dlls()
    session = onnxruntime.InferenceSession(folder / "model.onnx", providers=[CUDA, CPU])
    if CUDA not in session.get_providers():
        raise RuntimeError("its provider did not start")
    [given] = session.get_inputs()
    session.run(None, {"input": np.zeros([1, *given.shape[1:]], np.uint8 if "uint8" in given.type else np.int64)})
    return session


def _write(model: Published, assemble: Assemble, int8: bool, folder: Path) -> None:
    from tagscout.plugins.features.network import Network

    published = model.file("model.safetensors")
    log.info("Converting %s for %s, once.", model.repository, assemble.__name__)
    with (folder / "weights.bin").open("wb") as weights, (folder / "model.onnx").open("wb") as graph:
        try:
            graph.write(assemble(Network(published, weights, int8), model.config()))
        except (SafetensorError, KeyError, ValueError) as error:
            raise UserError(f"{published.parent} is no whole copy of {model.repository}: {error}.") from None
        for file in (weights, graph):
            file.flush()
            os.fsync(file.fileno())
