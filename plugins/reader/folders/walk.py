"""List a tree's pictures and sidecars, with one `stat` a file."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tagscout.plugins.pictures import SUFFIXES

EXPORT_MARK = ".tagscout-export"  # in an export's folder that lies inside the source
BACKUP = ".xmp-backup"  # how the copy of an updated sidecar ends
WANTED = frozenset(suffix[1:] for suffix in SUFFIXES) | {"xmp", "json"}
CLUTTER = frozenset(
    {"@eadir", "@__thumb", "@recycle", "@recently-snapshot", "#recycle", "#snapshot", "$recycle.bin", "__macosx"}
    | {"system volume information", "lost+found", "thumbs.db", "ehthumbs.db", "desktop.ini", "picasa.ini"}
)
CLUTTER_ENDS = (".lrdata", ".lrcat-data", BACKUP)


class Listing(NamedTuple):
    folder: str  # relative, with a closing slash; empty for the top
    files: list[tuple[str, int, int]]  # name, size and `version` of pictures and sidecars, by name
    others: list[tuple[str, str]]  # name, and why it is not read


def walk(top: Path, workspace: Path) -> Iterator[Listing]:
    """Each folder once, whatever links lead to it, and under its real name if that is in the tree."""
    seen = set()
    for barred in (workspace, *top.resolve().parents):
        with suppress(OSError):
            seen.add(_identity(barred))
    seen.discard(_identity(top))
    waiting = deque([""])
    while waiting:
        listing, folders = Listing(waiting.popleft(), [], []), []
        path = top / listing.folder
        try:
            if (identity := _identity(path)) in seen or (listing.folder and (path / EXPORT_MARK).exists()):
                continue
            seen.add(identity)
            with os.scandir(path) as entries:
                folders = _sort_out(entries, listing)
        except OSError as error:
            listing.others.append(("", error.strerror or str(error)))
        for name, is_link in folders:  # links wait until every real folder is seen
            (waiting.append if is_link else waiting.appendleft)(f"{listing.folder}{name}/")
        yield listing


def listing_of(folder: Path) -> Listing:
    """One folder's own files; none if it cannot be listed."""
    listing = Listing("", [], [])
    with suppress(OSError), os.scandir(folder) as entries:
        _sort_out(entries, listing)
    return listing


def version(status: os.stat_result) -> int:
    """Moves with every change to a file: a tool can put the mtime back, as `exiftool -P` does, but not the ctime."""
    return status.st_mtime_ns + status.st_ctime_ns


def _identity(folder: Path) -> tuple[int, int] | Path:
    status = folder.stat()
    return (status.st_dev, status.st_ino) if status.st_ino else folder.resolve()  # some network drives number nothing


def _sort_out(entries: Iterator[os.DirEntry[str]], listing: Listing) -> list[tuple[str, bool]]:
    """Add the files to `listing`; return the folders, and whether each is a link."""
    folders = []
    for entry in entries:
        name, lower = entry.name, entry.name.lower()
        if name[0] == "." or lower in CLUTTER or lower.endswith(CLUTTER_ENDS):
            continue
        try:
            if not name.isascii():
                name.encode()
            if entry.is_dir():
                folders.append((name, entry.is_symlink()))
            elif lower.rpartition(".")[2] not in WANTED or "." not in name:
                listing.others.append((name, "it is not a picture"))
            elif entry.is_file():
                status = entry.stat()
                listing.files.append((name, status.st_size, version(status)))
            else:
                listing.others.append((name, "it is a broken link, or no regular file"))
        except OSError as error:
            listing.others.append((name, error.strerror or str(error)))
        except UnicodeError:
            listing.others.append((name.encode(errors="replace").decode(), "its name is not UTF-8; rename it"))
    listing.files.sort()
    listing.others.sort()
    return sorted(folders)
