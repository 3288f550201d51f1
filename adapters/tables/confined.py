"""Running a native parser in a child process whose memory is limited.

A workbook or a Parquet file of a few kilobytes can describe gigabytes. Their parsers allocate that before
they return a row, and abort the process if they cannot.
"""

import os
import pickle
import resource
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO

from ciphe.adapters.tables.limits import Allowance
from ciphe.adapters.tables.table import Row
from ciphe.errors import InputError

Parser = Callable[[str, bytes], Iterator[Row]]

BATCH_SIZE = 500_000
"""The `_size` of the rows that are sent to the parent at a time."""

# Thread pools and arenas reserve address space that they never use, and the limit would count it.
_FRUGAL = {"ARROW_DEFAULT_MEMORY_POOL": "system", "OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1"}


def confined_rows(parser: Parser, file: str, data: bytes, allowance: Allowance) -> Iterator[Row]:
    """Yield the rows of `parser(file, data)`. Raises `MemoryError` if it needs more than it is allowed."""
    command = [sys.executable, "-P", "-m", __name__, str(allowance.parser_bytes)]
    environment = os.environ | _FRUGAL | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment
    ) as child:
        assert child.stdin is not None
        assert child.stdout is not None
        try:
            with child.stdin:
                pickle.dump((parser, file, data), child.stdin)
            while batch := _receive(child.stdout):
                allowance.unpack(file, sum(_size(cells) for _, cells in batch))
                allowance.check(file, batch[-1][0])
                yield from map(Row._make, batch)
        finally:
            child.kill()


def _size(cells: list[str]) -> int:
    """Return about how many bytes a row would take as CSV."""
    return len(cells) + sum(map(len, cells))


def _receive(stream: IO[bytes]) -> list[tuple[int, list[str]]]:
    try:
        message: list[tuple[int, list[str]]] | Exception = pickle.load(stream)
    except (EOFError, pickle.UnpicklingError):
        raise MemoryError from None  # The child was aborted.
    if isinstance(message, Exception):
        raise message
    return message


def _send(rows: Iterator[Row], stream: IO[bytes]) -> None:
    """Write the rows in batches, and then an empty one."""
    batch, size = [], 0
    for number, cells in rows:
        batch.append((number, cells))
        size += _size(cells)
        if size > BATCH_SIZE:
            stream.write(pickle.dumps(batch))
            batch, size = [], 0
    if batch:
        stream.write(pickle.dumps(batch))
    stream.write(pickle.dumps([]))


def _serve(memory: int) -> None:
    parser, file, data = pickle.load(sys.stdin.buffer)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # The limit is lower already, or the system has none.
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    try:
        _send(parser(file, data), sys.stdout.buffer)
    except (InputError, MemoryError, ImportError) as error:
        pickle.dump(error, sys.stdout.buffer)
    except BaseException as error:  # A panic in Rust is no `Exception`.
        pickle.dump(InputError(f"the file is damaged ({str(error).strip()[:200]})", file), sys.stdout.buffer)


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
