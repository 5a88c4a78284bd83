"""Photos embedded a second, from JPEG files to vectors, beside the usual ways to run the same model.

    python benchmarks/embedding.py DATA/mirflickr/images [--photos 96] [--model siglip]

The peers need `pip install torch transformers`. All get the same reduced decoding, on every core; each peer is
timed at several batch sizes and its best is kept. The 12 MP files are the given ones enlarged, with added grain.
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from measure import header, timed
from PIL import Image

from tagscout.conf.compose import compose
from tagscout.core.arrays import Floats, blocks, unit
from tagscout.core.protocols.running import Spread
from tagscout.plugins.features import dinov2, siglip
from tagscout.plugins.features.files import embed_files
from tagscout.plugins.features.tower import convert
from tagscout.plugins.pictures import open_picture
from tagscout.plugins.runner.threads import Threads, cores

Embed: TypeAlias = Callable[[list[Path]], Floats]

MODELS = {"siglip": siglip, "dinov2": dinov2}
BATCHES = (1, 8)


def ours(extractor: Any, spread: Spread, files: list[Path]) -> Floats:
    jobs = spread(partial(embed_files, extractor, Path()), blocks([str(file) for file in files], 4))
    return np.array(list(chain.from_iterable(jobs)))


def peer(run: Callable[[list[Image.Image]], Any], side: int, batch: int, spread: Spread, files: list[Path]) -> Floats:
    pictures = spread(partial(open_picture, side=side), files)
    return unit(np.concatenate([run([next(pictures) for _ in part]) for part in blocks(files, batch)]))


def with_transformers(name: str, extractor: Any) -> Callable[[list[Image.Image]], Any]:
    import torch
    import transformers

    where = {"pretrained_model_name_or_path": extractor.repository, "revision": extractor.revision}
    kinds = {"siglip": ("SiglipVisionModel", "SiglipImageProcessor"), "dinov2": ("Dinov2Model", "BitImageProcessor")}
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    model, processor = (getattr(transformers, kind).from_pretrained(**where) for kind in kinds[name])
    torch.set_num_threads(cores())

    @torch.inference_mode()
    def run(pictures: list[Image.Image]) -> Any:
        return model(**processor(images=pictures, return_tensors="pt")).pooler_output.numpy()

    return run


def with_float_onnx(name: str, extractor: Any) -> Callable[[list[Image.Image]], Any]:
    import onnxruntime

    session = onnxruntime.InferenceSession(convert(extractor.model, MODELS[name].images, int8=False) / "model.onnx")
    return lambda pictures: session.run(None, {"input": np.stack([extractor.pixels(one) for one in pictures])})[0]


def enlarged(files: list[Path], folder: Path) -> Iterator[Path]:
    grain = np.random.default_rng(0).integers(-8, 9, (3000, 4000, 3), np.int16)
    for number, file in enumerate(files):
        levels = np.asarray(open_picture(file).resize((4000, 3000))) + grain
        Image.fromarray(levels.clip(0, 255).astype(np.uint8)).save(path := folder / f"{number}.jpg", quality=92)
        yield path


def rate_of(embed: Embed, files: list[Path]) -> tuple[float, Floats]:
    embed(files[: max(BATCHES)])
    took, vectors = timed(embed, files)
    return len(files) / took, vectors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--photos", type=int, default=96)
    parser.add_argument("--model", choices=MODELS, default="siglip")
    given = parser.parse_args()
    extractor = compose([f"features={given.model}", "features.device=cpu"]).plugin("features").build()
    small = sorted(given.folder.glob("*.jpg"))[: given.photos]
    peers = {
        "transformers, PyTorch": with_transformers(given.model, extractor),
        "ONNX Runtime, float, defaults": with_float_onnx(given.model, extractor),
    }
    header("Files", "Method", "Photos/s", "tagscout is", "Cosine with tagscout's: mean, least")
    with tempfile.TemporaryDirectory() as folder, Threads().start() as spread:
        large = list(enlarged(small[:8], Path(folder))) * max(1, len(small) // 8)
        for label, files in ("small", small), ("12 MP", large):
            rate, vectors = rate_of(partial(ours, extractor, spread), files)
            print(f"| {label} | tagscout | {rate:.1f} | | |", flush=True)
            for name, run in peers.items():
                tries = [rate_of(partial(peer, run, extractor.side, batch, spread), files) for batch in BATCHES]
                best, cosines = max(speed for speed, _ in tries), (tries[0][1] * vectors).sum(axis=1)
                agreement = f"{cosines.mean():.3f}, {cosines.min():.3f}"
                print(f"| {label} | {name} | {best:.1f} | {rate / best:.1f}× | {agreement} |", flush=True)


if __name__ == "__main__":
    main()
