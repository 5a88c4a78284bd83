"""Parquet."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from tagscout.core.errors import UserError
from tagscout.plugins.reader.tables.grid import BATCH, MOST_BYTES, TEXTS, Wanted, check_rows


def read_parquet(wanted: Wanted) -> pa.Table:
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(wanted.path) as file:
            names = wanted.names(file.schema_arrow.names)
            table = _unpacked(wanted.path, file, list(set(names.values())))
        columns = {name: _plain(table[found]) for name, found in names.items()}
    except (pa.ArrowException, UnicodeError) as error:
        raise UserError(f"{wanted.path} is not a Parquet table of texts, numbers and lists ({error}).") from error
    return pa.table(columns | {"row": np.arange(len(table)) + 1})


def _unpacked(path: Path, file: Any, columns: list[str]) -> pa.Table:
    """Counted as it is read, too: the file's own sizes take a text that is repeated only once."""
    too_large = UserError(f"{path} unpacks to over {MOST_BYTES >> 30} GiB. Split it.")
    about, batches, size = file.metadata, [], 0
    stated = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
    check_rows(path, about.num_rows)
    if stated > MOST_BYTES:
        raise too_large
    for batch in file.iter_batches(BATCH, columns=columns):
        batches.append(batch)
        if (size := size + batch.nbytes) > MOST_BYTES:
            raise too_large
    return pa.Table.from_batches(batches) if batches else file.read(columns)


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """As text, a list of texts, or float64."""
    if pa.types.is_timestamp(column.type):
        column = column.cast(pa.timestamp("s", column.type.tz), safe=False)
    return column if column.type == pa.float64() else column.cast(TEXTS if column.type.num_fields else pa.string())
