"""A published model: fetched once, and converted once into the user's cache."""

import hashlib
import json
import logging
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from tagscout.core.errors import UserError

CONVERSION = 3  # raise it when the assembled graphs change
log = logging.getLogger(__name__)


def cache_folder() -> Path:
    shared = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or Path.home() / ".cache"
    return Path(os.environ.get("TAGSCOUT_CACHE") or Path(shared) / "tagscout").expanduser()


@dataclass(frozen=True)
class Published:
    """A revision of a repository on Hugging Face, or a `folder` that holds the same files."""

    repository: str
    revision: str
    folder: str | None

    def file(self, name: str) -> Path:
        if self.folder is None:
            return self._fetch(name)
        if not (path := Path(self.folder).expanduser() / name).is_file():
            raise UserError(f"features.folder has no {name}. Copy it from {self.repository} to {path.parent}.")
        return path

    def config(self) -> dict[str, Any]:
        return json.loads(self.file("config.json").read_bytes())

    def converted(self, name: str, convert: Callable[[Path], object]) -> Path:
        """The folder that `convert` filled, now or in any earlier process. It appears whole or not at all."""
        final = self._home() / name
        if final.exists():
            return final
        draft = final.with_suffix(".draft")
        try:
            final.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(final.with_suffix(".lock")):
                if not final.exists():
                    shutil.rmtree(draft, ignore_errors=True)
                    draft.mkdir()
                    convert(draft)
                    draft.rename(final)
        except OSError as error:
            raise UserError(f"Cannot write to {final.parent}: {error}. Make room, or set TAGSCOUT_CACHE.") from None
        return final

    def _home(self) -> Path:
        version: object = self.revision
        if self.folder is not None:
            weights = self.file("model.safetensors")
            version = weights.resolve(), weights.stat().st_size, weights.stat().st_mtime_ns
        digest = hashlib.sha256(repr((self.repository, version, CONVERSION)).encode()).hexdigest()[:12]
        return cache_folder() / f"{self.repository.rpartition('/')[2]}-{digest}"

    def _fetch(self, name: str) -> Path:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        if isinstance(held := try_to_load_from_cache(self.repository, name, revision=self.revision), str):
            return Path(held)
        log.info("Fetching %s of %s, once.", name, self.repository)
        try:
            return Path(hf_hub_download(self.repository, name, revision=self.revision))
        except Exception as error:  # the hub, its HTTP client and the disk each have errors of their own
            raise UserError(
                f"Cannot fetch {self.repository} from Hugging Face ({type(error).__name__}). Check the connection, "
                "name a copy with features.folder=DIR, or use features=classic, which needs no download."
            ) from error
