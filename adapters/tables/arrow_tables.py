"""Parquet, Feather, and Arrow files and streams."""

import json
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

from ciphe.adapters.tables.confined import confined_rows
from ciphe.adapters.tables.limits import Allowance
from ciphe.adapters.tables.table import Row, cell_text
from ciphe.errors import InputError

BATCH_ROWS = 500

_PANDAS_INDEX = "__index_level_0__"


def stream_rows(file: str, data: bytes, allowance: Allowance) -> Iterator[Row]:
    """Yield the columns' names as row 0 and then every record, with every cell as text.

    The index of a pandas table comes first and has no name, as in CSV. Embeddings and images are left out.
    """
    try:
        yield from confined_rows(_parse, file, data, allowance)
    except MemoryError:
        cause = f"the table needs more than {allowance.parser_bytes / 1e6:,.0f} MB of memory"
        raise InputError(f"{cause}; save only the rows and columns that are needed", file) from None


def _parse(file: str, data: bytes) -> Iterator[Row]:
    schema, batches = _open(data)
    kept = [
        index for index, field in enumerate(schema) if not (field.type.num_fields and _is_bulk(field.type))
    ]
    if not kept:
        return
    names = ["" if name == _PANDAS_INDEX else name for name in schema.names]
    kept.sort(key=lambda index: names[index] != "")
    yield Row(0, [names[index] for index in kept])
    numbers = count(1)
    for batch in batches:
        for start in range(0, batch.num_rows, BATCH_ROWS):
            columns = [batch.column(index).slice(start, BATCH_ROWS).to_pylist() for index in kept]
            for values in zip(*columns, strict=True):
                yield Row(next(numbers), list(map(_text, values)))


def _open(data: bytes) -> tuple[Any, Iterable[Any]]:
    """Return the schema and the record batches. Threads are not used, since each reserves memory."""
    import pyarrow as pa

    source = pa.BufferReader(data)
    if data.startswith(b"PAR1"):
        from pyarrow.parquet import ParquetFile

        parquet = ParquetFile(source, pre_buffer=False)
        return parquet.schema_arrow, parquet.iter_batches(BATCH_ROWS, use_threads=False)
    if data.startswith(b"FEA1"):
        from pyarrow.feather import read_table

        table = read_table(source, use_threads=False)
        return table.schema, table.to_batches()
    options = pa.ipc.IpcReadOptions(use_threads=False)
    if data.startswith(b"ARROW1"):
        reader = pa.ipc.open_file(source, options=options)
        return reader.schema, map(reader.get_batch, range(reader.num_record_batches))
    stream = pa.ipc.open_stream(source, options=options)
    return stream.schema, stream


def _is_bulk(kind: Any) -> bool:
    """Return whether a type holds fractions or bytes at any depth."""
    from pyarrow import types

    inner = (kind.field(index).type for index in range(kind.num_fields))
    binary = types.is_binary(kind) or types.is_large_binary(kind)
    return binary or types.is_floating(kind) or any(map(_is_bulk, inner))


def _text(value: object) -> str:
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    if isinstance(value, str):
        return value.replace("\0", "")  # PostgreSQL cannot store it.
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return cell_text(value)
