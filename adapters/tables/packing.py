"""Unpacking ZIPs and compressed files, within an allowance."""

import bz2
import gzip
import io
import lzma
import shutil
import zipfile
import zlib
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

from adapters.tables.limits import Allowance
from ciphe.errors import InputError

MAX_MEMBERS = 200_000
CHUNK_BYTES = 1 << 20

COMPRESSIONS: dict[str, Callable[[io.BytesIO], Any]] = {"gzip": gzip.open, "bzip2": bz2.open, "xz": lzma.open}
UNPACKING_ERRORS = (
    zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError, RuntimeError,
)  # fmt: skip


def decompress(file: str, data: bytes, compression: str, allowance: Allowance) -> bytes:
    unpacked = io.BytesIO()
    try:
        with COMPRESSIONS[compression](io.BytesIO(data)) as stream:
            while chunk := stream.read(CHUNK_BYTES):
                allowance.unpack(file, len(chunk))
                unpacked.write(chunk)
    except UNPACKING_ERRORS as error:
        raise InputError(f"the {compression} file is damaged or cut short", file) from error
    return unpacked.getvalue()


def unzip(file: str, archive: zipfile.ZipFile, allowance: Allowance) -> list[tuple[str, bytes]]:
    """Return the name and content of each file, leaving out folders and what macOS adds."""
    entries = [
        entry
        for entry in archive.infolist()
        if not entry.filename.endswith("/")
        and not PurePosixPath(entry.filename).name.startswith(("._", ".DS_"))
    ]
    if not entries:
        raise InputError("the ZIP is empty", file)
    if len(entries) > MAX_MEMBERS:
        raise InputError(f"the ZIP holds {len(entries):,} files; the limit is {MAX_MEMBERS:,}", file)
    allowance.unpack(file, sum(entry.file_size for entry in entries))
    return [(entry.filename, _unpack(archive, entry)) for entry in entries]


def _unpack(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    unpacked = io.BytesIO()
    with archive.open(entry) as stream:  # It stops at the stated size, even if that is false.
        shutil.copyfileobj(stream, unpacked, CHUNK_BYTES)
    return unpacked.getvalue()
