"""A chosen plugin: how it is built, and when its cached results still hold."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, is_dataclass
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from types import UnionType
from typing import Any, get_type_hints

from tagscout.conf import outside
from tagscout.core.errors import UserError


@dataclass(frozen=True)
class Plugin:
    """A chosen option of a group, not yet instantiated."""

    kind: str
    name: str
    spec: dict[str, Any]
    folders: Sequence[str] = ()  # where outside plugins are

    def __str__(self) -> str:
        return f"{self.kind}={self.name}"

    def build(self) -> Any:
        return _instantiate(str(self), json.dumps(self.spec), self._code())

    def fingerprint(self) -> list[Any]:
        """Its parameters and a hash of its code, so that editing either recomputes its stage."""
        return [self.spec, self._code()]

    def _code(self) -> str:
        if not (module := str(self.spec.get("_target_")).rpartition(".")[0]):
            raise UserError(f"{self} names no class. Its YAML file needs a line such as: _target_: my_module.MyClass")
        try:
            return code_hash(module) if module.startswith("tagscout.") else outside.load(module, self.folders)
        except (ImportError, SyntaxError) as error:
            raise UserError(f"{self} cannot be imported: {error}. Mend it, or choose another {self.kind}.") from None


@cache
def code_hash(module: str) -> str:
    """A hash of the module's whole folder, since our plugins of one kind share code."""
    if (spec := find_spec(module)) is None:
        raise ModuleNotFoundError(f"there is no module {module}")
    paths = sorted(Path(str(spec.origin)).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()


@lru_cache(maxsize=64)  # plugins are immutable, and some hold a model
def _instantiate(label: str, spec_json: str, _code: str) -> Any:
    parameters = json.loads(spec_json)
    try:
        target = resolve_name(parameters.pop("_target_"))
        _check_types(label, target, parameters)
        if '"_target_"' in json.dumps(parameters):  # only nested plugins are worth Hydra's import, a fifth of a search
            from hydra.utils import instantiate

            parameters = instantiate(parameters, _convert_="all")
        return target(**parameters)
    except Exception as error:
        cause = error if isinstance(error, UserError) else error.__cause__ or error
        raise cause if isinstance(cause, UserError) else UserError(f"{label} cannot be built: {cause}") from None


def _check_types(label: str, target: Any, spec: dict[str, Any]) -> None:
    """Refuse `k=many` or `k=2.5` by name, where a plugin's dataclass says `k: int`."""
    fits = {bool: (bool,), int: (int,), float: (int, float), str: (str,), type(None): (type(None),)}
    for name, hint in (get_type_hints(target) if is_dataclass(target) else {}).items():
        options = getattr(hint, "__args__", ()) if isinstance(hint, UnionType) else (hint,)
        plain = name in spec and all(option in fits for option in options)
        if plain and not any(type(spec[name]) in fits[option] for option in options):
            raise UserError(f"{label}: {name} must be of type {getattr(hint, '__name__', hint)}, not {spec[name]!r}.")
