"""Composes the config and instantiates plugins: the one module that knows Hydra.

Hydra is imported late, since a search needs none of it.
"""

import hashlib
import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, is_dataclass
from functools import lru_cache
from importlib.resources import files
from importlib.util import find_spec
from itertools import product
from math import prod
from pathlib import Path
from threading import Lock
from types import UnionType
from typing import Any, cast, get_type_hints

from tagscout.core.errors import UserError, unknown

MOST_VARIANTS = 256
_HYDRA = Lock()  # its compose API keeps global state


@dataclass(frozen=True)
class Plugin:
    """A chosen option of a group, not yet instantiated."""

    kind: str
    name: str
    spec: dict[str, Any]

    def __str__(self) -> str:
        return f"{self.kind}={self.name}"

    def build(self) -> Any:
        return _instantiate(str(self), json.dumps(self.spec))

    def fingerprint(self) -> list[Any]:
        """Its parameters and a hash of its code, so that editing either recomputes its stage."""
        module = self.spec["_target_"].rpartition(".")[0]
        path = Path(str(getattr(find_spec(module), "origin", None)))
        # Our own plugins share code within their kind's folder.
        paths = sorted(path.parent.rglob("*.py")) if module.startswith("tagscout.") else [path]
        return [self.spec, hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()]


@dataclass(frozen=True)
class Config:
    """A composed config as plain values, with the option chosen in each group and the overrides that led there."""

    values: dict[str, Any]
    choices: dict[str, str]
    overrides: list[str]

    def __getitem__(self, key: str) -> Any:
        return self.values[key]

    def plugin(self, kind: str) -> Plugin:
        return Plugin(kind, self.choices.get(kind, kind), self.values[kind])

    def readers(self) -> list[Plugin]:
        return [Plugin("reader", name, spec) for name, spec in self.values["reader"].items()]

    def check(self) -> None:
        """Build every plugin, so that a bad parameter or a missing extra is refused before any work."""
        chosen = [
            self.plugin(kind) for kind, spec in self.values.items() if isinstance(spec, dict) and "_target_" in spec
        ]
        for plugin in chosen + self.readers():
            plugin.build()

    def changed(self, overrides: Sequence[str], allowed: Collection[str]) -> "Config":
        """This config with further overrides, which may touch only the groups `allowed`."""
        if not overrides:
            return self
        for override in overrides:
            if _group(override) not in allowed:
                raise UserError(
                    f"{override!r} cannot be changed here, only {', '.join(allowed)}. Give it to: tagscout run"
                )
        # Parameters that were set for one option mean nothing to another.
        swapped = {override.partition("=")[0] for override in overrides} & set(allowed)
        fresh = compose([*(old for old in self.overrides if _group(old) not in swapped), *overrides])
        touched = {_group(override) for override in overrides}
        return Config(
            self.values | {kind: fresh.values[kind] for kind in touched},
            self.choices | {kind: fresh.choices[kind] for kind in touched},
            fresh.overrides,
        )


def compose(overrides: Sequence[str] = ()) -> Config:
    if isinstance(overrides, str):
        raise UserError(f"Overrides are a list of texts: write [{overrides!r}].")
    return Config(**json.loads(_compose(tuple(overrides))))


def option(kind: str, name: str) -> Plugin:
    """An option of a group that is not part of a run's config, such as an exporter."""
    return compose([f"+{kind}={name}"]).plugin(kind)


def registry() -> dict[str, dict[str, Path]]:
    """Every group's options, and their YAML files."""
    groups: dict[str, dict[str, Path]] = {}
    for path in sorted(Path(str(files("tagscout.conf"))).glob("*/*.yaml")):
        groups.setdefault(path.parent.name, {})[path.stem] = path
    return groups


def catalogue() -> list[dict[str, Any]]:
    """A row for each option: its kind, name, whether it is the default, and its parameters."""
    from omegaconf import OmegaConf

    defaults = compose().choices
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
        }
        for kind, options in registry().items()
        for name, path in options.items()
    ]


def variants(overrides: Sequence[str]) -> list[tuple[dict[str, str], Config]]:
    """Every checked config that overrides such as `a=x,y` stand for, each with the values that set it apart."""
    options = [
        [f"{text.partition('=')[0]}={value}" for value in parsed.sweep_string_iterator()]
        if parsed.is_sweep_override()
        else [text]
        for text, parsed in zip(overrides, _parse(overrides), strict=True)
    ]
    if (count := prod(map(len, options))) > MOST_VARIANTS:
        raise UserError(f"These overrides make {count:,} configs. Compare at most {MOST_VARIANTS} at once.")
    found = []
    for chosen in product(*options):
        (config := compose(chosen)).check()
        apart = (text.partition("=") for text, among in zip(chosen, options, strict=True) if len(among) > 1)
        found.append(({key: value for key, _, value in apart}, config))
    return found


def _group(override: str) -> str:
    return override.partition("=")[0].lstrip("+~").partition(".")[0]


def _parse(overrides: Sequence[str]) -> list[Any]:
    from hydra.core.override_parser.overrides_parser import OverridesParser
    from hydra.errors import HydraException

    parsed = []
    for override in overrides:
        try:
            parsed.append(OverridesParser.create().parse_override(override))
        except HydraException:
            raise UserError(f"{override!r} is not an override. Write KEY=VALUE, with 'quotes' around a path.") from None
    return parsed


@lru_cache(maxsize=256)
def _compose(overrides: tuple[str, ...]) -> str:
    import hydra
    from hydra.errors import HydraException
    from omegaconf import OmegaConf
    from omegaconf.errors import OmegaConfBaseException

    groups = registry()
    for override, parsed in zip(overrides, _parse(overrides), strict=True):
        if parsed.is_sweep_override():
            raise UserError(f"{override!r} names several values. Give one, or compare them with: tagscout evaluate")
        if (kind := parsed.key_or_group) in groups and parsed.value() not in groups[kind]:
            raise unknown(kind, str(parsed.value()), groups[kind])
    try:
        with _HYDRA, hydra.initialize_config_module("tagscout.conf", version_base="1.3"):
            composed = hydra.compose("config", list(overrides), return_hydra_config=True)
        values: Any = OmegaConf.to_container(
            OmegaConf.masked_copy(composed, list(map(str, composed.keys() - {"hydra"}))), resolve=True
        )
    except (HydraException, OmegaConfBaseException) as error:
        raise _unknown_key(overrides, groups) or UserError(f"The overrides do not compose: {error}") from None
    choices = {kind: name for kind, name in composed.hydra.runtime.choices.items() if kind in groups and name}
    return json.dumps({"values": values, "choices": choices, "overrides": overrides})


def _unknown_key(overrides: Sequence[str], groups: Collection[str]) -> UserError | None:
    """The error for the first override of a key that the chosen options lack."""
    choices = [override for override in overrides if override.partition("=")[0] in groups]
    if len(choices) == len(overrides):
        return None
    values = compose(choices).values
    for key in (override.partition("=")[0] for override in overrides if override not in choices):
        level, path = values, ""
        for part in key.split(".") if key[0] not in "+~" else ():
            if not isinstance(level, dict) or part not in level:
                valid = level if isinstance(level, dict) else []
                return unknown("key", key, (path + name for name in valid if not name.startswith("_")))
            level, path = level[part], f"{path}{part}."
    return None


@lru_cache(maxsize=64)  # plugins are immutable, and some hold a model
def _instantiate(label: str, spec_json: str) -> Any:
    from hydra.errors import InstantiationException
    from hydra.utils import get_object, instantiate

    spec = json.loads(spec_json)
    try:
        _check_types(label, get_object(spec["_target_"]), spec)
        return instantiate(spec, _convert_="all")
    except (InstantiationException, ImportError) as error:
        cause = error.__cause__ or error
        raise cause if isinstance(cause, UserError) else UserError(f"{label} cannot be built: {cause}") from None


def _check_types(label: str, target: Any, spec: dict[str, Any]) -> None:
    """Refuse `k=many` or `k=2.5` by name, where a plugin's dataclass says `k: int`."""
    fits = {bool: (bool,), int: (int,), float: (int, float), str: (str,), type(None): (type(None),)}
    for name, hint in (get_type_hints(target) if is_dataclass(target) else {}).items():
        options = getattr(hint, "__args__", ()) if isinstance(hint, UnionType) else (hint,)
        plain = name in spec and all(option in fits for option in options)
        if plain and not any(type(spec[name]) in fits[option] for option in options):
            raise UserError(f"{label}: {name} must be of type {getattr(hint, '__name__', hint)}, not {spec[name]!r}.")
