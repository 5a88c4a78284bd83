"""Parquet."""

import numpy as np
import pyarrow as pa

from tagscout.core.errors import UserError
from tagscout.plugins.reader.tables.grid import TEXTS, Wanted

MOST_UNPACKED_BYTES = 2 << 30
MOST_ROWS = 20_000_000


def read_parquet(wanted: Wanted) -> pa.Table:
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(wanted.path) as file:
            names, about = wanted.names(file.schema_arrow.names), file.metadata
            unpacked = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
            if about.num_rows > MOST_ROWS or unpacked > MOST_UNPACKED_BYTES:
                raise UserError(f"{wanted.path} has over {MOST_ROWS:,} rows or unpacks to over 2 GiB. Split it.")
            table = file.read(list(set(names.values())))
        columns = {name: _plain(table[found]) for name, found in names.items()}
    except (pa.ArrowException, UnicodeError) as error:
        raise UserError(f"{wanted.path} is not a Parquet table of texts, numbers and lists ({error}).") from error
    return pa.table(columns | {"row": np.arange(len(table)) + 1})


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """As text, a list of texts, or float64."""
    if pa.types.is_timestamp(column.type):
        column = column.cast(pa.timestamp("s", column.type.tz), safe=False)
    return column if column.type == pa.float64() else column.cast(TEXTS if column.type.num_fields else pa.string())
