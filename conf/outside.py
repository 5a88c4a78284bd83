"""Plugins from outside: the folders that hold them, and their code.

A folder holds modules at its top, and an option's YAML file as <kind>/<name>.yaml.
"""

import ast
import hashlib
import importlib
import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from tagscout.conf.overrides import parse
from tagscout.core.errors import UserError

KEY = "hydra.searchpath="
_imported: dict[Path, bytes] = {}  # each file's text when it was imported


def split(overrides: Sequence[str], remembered: bool = False) -> tuple[list[str], list[str]]:
    """The folders that the overrides and TAGSCOUT_PLUGINS name, and the other overrides.

    A folder that was `remembered` may be gone since. That is an error only once one of its plugins is wanted.
    """
    if isinstance(overrides, str):
        raise UserError(f"Overrides are a list of texts: write [{overrides!r}].")
    named = [path for override in overrides if _is_searchpath(override) for path in _paths(override)]
    named += filter(None, os.environ.get("TAGSCOUT_PLUGINS", "").split(os.pathsep))
    folders = {_folder(name): name for name in named}
    if not remembered and (gone := [name for folder, name in folders.items() if not folder.is_dir()]):
        raise UserError(f"There is no plugin folder at {gone[0]!r}. Mend TAGSCOUT_PLUGINS or hydra.searchpath.")
    return [str(folder) for folder in folders if folder.is_dir()], [
        override for override in overrides if not _is_searchpath(override)
    ]


def searchpath(folders: Sequence[str]) -> list[str]:
    """The override that names these folders, if there are any."""
    quoted = ("'file://" + re.sub(r"(\\*)'", r"\1\1\\'", folder) + "'" for folder in folders)
    return [f"{KEY}[{','.join(quoted)}]"] if folders else []


def pinned(overrides: Sequence[str]) -> list[str]:
    """Overrides that name their folders in full, so that they hold in any other shell or directory."""
    folders, others = split(overrides)
    return others + searchpath(folders)


def load(module: str, folders: Sequence[str]) -> str:
    """Import a plugin's module, afresh if it was edited. Returns a hash of its code and of what it imports nearby."""
    sys.path.extend(folder for folder in folders if folder not in sys.path)
    if module not in sys.modules:
        importlib.invalidate_caches()
    if (spec := find_spec(module)) is None or spec.origin is None:
        raise ModuleNotFoundError(f"there is no {module}.py in {' or '.join(folders) or 'a TAGSCOUT_PLUGINS folder'}")
    files = _sources(module, Path(spec.origin))
    texts = {path: path.read_bytes() for path in files.values()}
    if any(_imported.get(path, text) != text for path, text in texts.items()):
        for name in files:
            sys.modules.pop(name, None)
    _imported.update(texts)
    # Python would trust its bytecode after an edit within the same second.
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        importlib.import_module(module)
    finally:
        sys.dont_write_bytecode = before
    return hashlib.sha256(b"\0".join(texts.values())).hexdigest()


def _sources(module: str, origin: Path) -> dict[str, Path]:
    """A module's file and those of its own that it imports, however indirectly."""
    root = origin.parents[module.count(".") + (origin.stem == "__init__")]
    installed = root.name in ("site-packages", "dist-packages")  # there, its neighbours are other people's
    files, waiting = {module: origin}, [module]
    for importer in waiting:
        for name in _imports(importer, files[importer]):
            top, path = name.partition(".")[0], root.joinpath(*name.split("."))
            if name not in files and top != "tagscout" and (not installed or top == module.partition(".")[0]):
                for file in filter(Path.is_file, (path.parent / f"{path.name}.py", path / "__init__.py")):
                    files[name] = file
                    waiting.append(name)
    return files


def _imports(module: str, file: Path) -> list[str]:
    parts, names = module.split(".") + ["__init__"] * (file.stem == "__init__"), []
    for node in ast.walk(ast.parse(file.read_bytes(), file)) if file.suffix == ".py" else ():
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = parts[: -node.level] + ([node.module] if node.module else [])
            names += filter(None, [".".join(base), *(".".join([*base, alias.name]) for alias in node.names)])
    return names


def _is_searchpath(override: str) -> bool:
    return override.lstrip("+").startswith(KEY)


def _paths(override: str) -> list[str]:
    value = parse([override])[0].value()
    if not isinstance(value, list | str):
        raise UserError(f"{override!r} names no folders. Write \"{KEY}['FOLDER']\", or set TAGSCOUT_PLUGINS=FOLDER.")
    return list(map(str, [value] if isinstance(value, str) else value))


def _folder(name: str) -> Path:
    if name.startswith("pkg://"):
        with suppress(ImportError):
            return Path(importlib.import_module(name.removeprefix("pkg://")).__path__[0]).resolve()
    return Path(name.removeprefix("file://")).expanduser().resolve()
