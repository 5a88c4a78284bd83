"""Paths inside an export's folder, whatever an id or a file is called."""

import re
from pathlib import Path, PurePosixPath

MOST_BYTES, MOST_DEPTH = 200, 16  # of one name, and of a path
_UNSAFE = re.compile(r'[\x00-\x1f<>:"|?*]|^\.|[. ]$|^(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))', re.IGNORECASE)


class Names:
    """Hands out paths that stay in `folder`, and that differ even where letter case does not count."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._uses: dict[str, int] = {}

    def claim(self, name: str) -> Path:
        """A new path much like `name`. Its folder exists."""
        parts = [_safe(part) for part in re.split(r"[/\\]", name) if part not in ("", ".", "..")]
        path = wanted = PurePosixPath(*parts[-MOST_DEPTH:] or ["_"])
        while str(path).casefold() in self._uses:
            self._uses[str(wanted).casefold()] += 1
            stem, dot, suffixes = wanted.name.partition(".")
            path = wanted.with_name(f"{stem} ({self._uses[str(wanted).casefold()]}){dot}{suffixes}")
        self._uses[str(path).casefold()] = 1
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        return self.folder / path


def _safe(part: str) -> str:
    most = MOST_BYTES + len(".xmp") * part.endswith(".xmp")  # a sidecar keeps its picture's name
    return _UNSAFE.sub("_", part.encode()[-most:].decode(errors="ignore"))
