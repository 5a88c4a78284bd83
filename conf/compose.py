"""Composes the config from Hydra's groups and the user's overrides.

Hydra is imported late, since a search needs none of it.
"""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.resources import files
from itertools import product
from math import prod
from pathlib import Path
from threading import Lock
from typing import Any, cast

from tagscout.conf import outside
from tagscout.conf.overrides import group, parse
from tagscout.conf.plugin import Plugin
from tagscout.conf.settings import check_settings
from tagscout.core.errors import UserError, unknown

MOST_VARIANTS = 256
_HYDRA = Lock()  # its compose API keeps global state


@dataclass(frozen=True)
class Config:
    """A composed config as plain values, with the option chosen in each group and the overrides that led there."""

    values: dict[str, Any]
    choices: dict[str, str]
    overrides: list[str]
    folders: list[str] = field(default_factory=list)  # of outside plugins

    def __getitem__(self, key: str) -> Any:
        return self.values[key]

    def plugin(self, kind: str) -> Plugin:
        return Plugin(kind, self.choices.get(kind, kind), self.values[kind], self.folders)

    def readers(self) -> list[Plugin]:
        return [Plugin("reader", name, spec, self.folders) for name, spec in self.values["reader"].items()]

    def check(self) -> None:
        """Build every plugin, so that a bad parameter or a missing extra is refused before any work."""
        chosen = [self.plugin(kind) for kind in self.choices if kind in self.values and kind != "reader"]
        for plugin in chosen + self.readers():
            plugin.build()
        check_settings(self.values)

    def changed(self, overrides: Sequence[str], allowed: Collection[str]) -> "Config":
        """This config with further overrides, which may touch only the groups `allowed`."""
        if not overrides:
            return self
        folders, overrides = outside.split([*overrides, *outside.searchpath(self.folders)], remembered=True)
        for override in overrides:
            if group(override) not in allowed:
                raise UserError(
                    f"{override!r} cannot be changed here, only {', '.join(allowed)}. Give it to: tagscout run"
                )
        # Parameters that were set for one option mean nothing to another.
        swapped = {override.partition("=")[0] for override in overrides} & set(allowed)
        kept = [old for old in self.overrides if group(old) not in {"hydra", *swapped}]
        fresh = compose([*kept, *overrides, *outside.searchpath(folders)])
        touched = {group(override) for override in overrides}
        return Config(
            self.values | {kind: fresh.values[kind] for kind in touched},
            self.choices | {kind: fresh.choices[kind] for kind in touched},
            fresh.overrides,
            fresh.folders,
        )


def compose(overrides: Sequence[str] = ()) -> Config:
    folders, others = outside.split(overrides)
    edits = tuple(path.read_bytes() for folder in folders for path in _options(Path(folder)))
    values, choices = json.loads(_compose(tuple(others), tuple(folders), edits))
    return Config(values, choices, others + outside.searchpath(folders), folders)


def option(kind: str, name: str) -> Plugin:
    """An option of a group that is not part of a run's config, such as an exporter."""
    return compose([f"+{kind}={name}"]).plugin(kind)


def registry(folders: Sequence[str] = ()) -> dict[str, dict[str, Path]]:
    """Every group's options and their YAML files: our own, those in `folders`, and those of TAGSCOUT_PLUGINS."""
    groups: dict[str, dict[str, Path]] = {}
    for path in _options(Path(str(files("tagscout.conf")))):
        groups.setdefault(path.parent.name, {})[path.stem] = path
    for folder in [*folders, *outside.split([])[0]]:
        for path in _options(Path(folder)):
            if path.parent.name in groups and (first := groups[path.parent.name].setdefault(path.stem, path)) != path:
                raise UserError(f"{path} has the same name as {first}. Rename it.")
    return groups


def catalogue(folders: Sequence[str] = ()) -> list[dict[str, Any]]:
    """A row for each option: its kind, name, whether it is the default, its parameters, and its folder if outside."""
    from omegaconf import OmegaConf

    defaults, own = compose().choices, Path(str(files("tagscout.conf")))
    return [
        {
            "kind": kind,
            "name": name,
            "default": defaults.get(kind) == name,
            "parameters": [
                f"{key!s}={json.dumps(value)}"
                for key, value in cast(dict, OmegaConf.to_container(OmegaConf.load(path))).items()
                if key not in ("_target_", "defaults")
            ],
            "folder": None if path.is_relative_to(own) else str(path.parents[1]),
        }
        for kind, options in registry(folders).items()
        for name, path in options.items()
    ]


def variants(overrides: Sequence[str]) -> list[tuple[dict[str, str], Config]]:
    """Every checked config that overrides such as `a=x,y` stand for, each with the values that set it apart."""
    overrides = outside.pinned(overrides)
    options = [
        [f"{text.partition('=')[0]}={value}" for value in parsed.sweep_string_iterator()]
        if parsed.is_sweep_override()
        else [text]
        for text, parsed in zip(overrides, parse(overrides), strict=True)
    ]
    if (count := prod(map(len, options))) > MOST_VARIANTS:
        raise UserError(f"These overrides make {count:,} configs. Compare at most {MOST_VARIANTS} at once.")
    found = []
    for chosen in product(*options):
        (config := compose(chosen)).check()
        apart = (text.partition("=") for text, among in zip(chosen, options, strict=True) if len(among) > 1)
        found.append(({key: value for key, _, value in apart}, config))
    return found


def _options(folder: Path) -> list[Path]:
    return sorted(folder.glob("*/*.yaml"))


@lru_cache(maxsize=256)
def _compose(overrides: tuple[str, ...], folders: tuple[str, ...], _edits: tuple[bytes, ...]) -> str:
    import hydra
    from hydra.errors import HydraException
    from omegaconf import OmegaConf
    from omegaconf.errors import OmegaConfBaseException
    from yaml import YAMLError

    groups = registry(folders)
    for override, parsed in zip(overrides, parse(overrides), strict=True):
        if parsed.is_sweep_override():
            raise UserError(f"{override!r} names several values. Give one, or compare them with: tagscout evaluate")
        if (kind := parsed.key_or_group) in groups and parsed.value() not in groups[kind]:
            raise unknown(kind, str(parsed.value()), groups[kind])
    try:
        with _HYDRA, hydra.initialize_config_module("tagscout.conf", version_base="1.3"):
            composed = hydra.compose("config", [*overrides, *outside.searchpath(folders)], return_hydra_config=True)
        values: Any = OmegaConf.to_container(
            OmegaConf.masked_copy(composed, list(map(str, composed.keys() - {"hydra"}))), resolve=True
        )
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        mistyped = _unknown_key(overrides, groups, folders)
        raise mistyped or UserError(f"The overrides do not compose: {' '.join(str(error).split())}") from None
    choices = {kind: name for kind, name in composed.hydra.runtime.choices.items() if kind in groups and name}
    return json.dumps([values, choices])


def _unknown_key(overrides: Sequence[str], groups: Collection[str], folders: Sequence[str]) -> UserError | None:
    """The error for the first override of a key that the chosen options lack."""
    choices = [override for override in overrides if override.partition("=")[0] in groups]
    if len(choices) == len(overrides):
        return None
    values = compose(choices + outside.searchpath(folders)).values
    for key in (override.partition("=")[0] for override in overrides if override not in choices):
        level, path = values, ""
        for part in key.split(".") if key[0] not in "+~" else ():
            if not isinstance(level, dict) or part not in level:
                valid = level if isinstance(level, dict) else []
                return unknown("key", key, (path + name for name in valid if not name.startswith("_")))
            level, path = level[part], f"{path}{part}."
    return None
