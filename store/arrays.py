"""Records as folders of plain array files, which load memory-mapped."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, is_dataclass
from itertools import count
from pathlib import Path
from typing import Any, NoReturn, get_args, get_origin, get_type_hints

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array, issparse

from tagscout.core.errors import UserError
from tagscout.store.files import synced

MANIFEST = "manifest.json"


@dataclass(frozen=True)
class Streamed:
    """Stands in for an array too large to hold: its rows come in blocks, which go straight to disk."""

    shape: tuple[int, ...]
    dtype: Any
    blocks: Iterable[np.ndarray]


class Stored(dict):
    """Named parts that were saved earlier, perhaps by other code than now asks for them."""

    def __missing__(self, name: str) -> NoReturn:
        raise _outdated(name)


def _outdated(name: str) -> UserError:
    return UserError(
        f"The last run's results do not fit this version of tagscout or of a plugin ({name!r} differs). "
        "Run again, which keeps all hunts and verdicts: tagscout run SOURCE"
    )


def write(folder: Path, value: Any) -> None:
    """Save a nest of dataclasses, dicts, arrays, sparse matrices, Arrow data and JSON values, in their order."""
    numbers = count()

    def node(value: Any) -> dict[str, Any]:
        if isinstance(value, np.ndarray):
            value = Streamed(value.shape, value.dtype, [value])
        if isinstance(value, Streamed):
            header = {"shape": value.shape, "descr": np.dtype(value.dtype).str, "fortran_order": False}
            name = f"{next(numbers)}.npy"
            with synced(folder / name) as file:
                np.lib.format.write_array_header_1_0(file, header)
                for block in value.blocks:
                    file.write(np.ascontiguousarray(block, value.dtype).reshape(-1).view(np.uint8).data)
            return {"array": name}
        if isinstance(value, pa.Table | pa.Array):
            table = value.combine_chunks() if isinstance(value, pa.Table) else pa.table({"values": value})
            name = f"{next(numbers)}.arrow"
            with synced(folder / name) as file, pa.ipc.new_file(file, table.schema) as writer:
                writer.write_table(table)
            return {"table" if isinstance(value, pa.Table) else "column": name}
        if issparse(value):
            value = csr_array(value)
            return {"sparse": [node(part) for part in (value.data, value.indices, value.indptr, value.shape)]}
        if is_dataclass(value):
            value = {field.name: getattr(value, field.name) for field in fields(value)}
        if isinstance(value, Mapping):
            return {"fields": {name: node(part) for name, part in value.items()}}
        return {"value": value}

    root = node(value)
    manifest = {"root": root, "files": sorted(path.name for path in folder.iterdir())}
    with synced(folder / MANIFEST) as file:
        file.write(json.dumps(manifest, default=np.generic.item).encode())


def is_whole(folder: Path) -> bool:
    manifest = folder / MANIFEST
    return manifest.exists() and all((folder / name).exists() for name in json.loads(manifest.read_bytes())["files"])


def read(folder: Path, kind: Any = None) -> Any:
    """What `write` saved, read-only. Dataclasses come back as dicts unless the type `kind` names them."""

    def value(node: dict[str, Any], kind: Any) -> Any:
        [(form, content)] = node.items()
        match form:
            case "array":
                return np.asarray(np.load(folder / content, mmap_mode="r"))
            case "table":
                return pa.ipc.open_file(pa.memory_map(str(folder / content))).read_all()
            case "column":
                column = value({"table": content}, None)["values"]
                return column.chunk(0) if column.num_chunks else column.combine_chunks()
            case "sparse":
                *arrays, shape = (value(part, None) for part in content)
                return csr_array(tuple(arrays), shape=tuple(shape))
            case "fields":
                return record(content, kind)
        return content

    def record(parts: dict[str, Any], kind: Any) -> Any:
        if get_origin(kind) in (dict, Mapping):
            return {name: value(part, get_args(kind)[1]) for name, part in parts.items()}
        for option in (kind, *get_args(kind)):  # the second is for `Record | None`
            if isinstance(option, type) and is_dataclass(option):
                hints = get_type_hints(option)
                if changed := parts.keys() ^ {field.name for field in fields(option)}:
                    raise _outdated(min(changed))
                return option(**{name: value(part, hints[name]) for name, part in parts.items()})
        return Stored({name: value(part, None) for name, part in parts.items()})

    return value(json.loads((folder / MANIFEST).read_bytes())["root"], kind)
