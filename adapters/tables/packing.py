"""Unpacking ZIPs and compressed files, within an allowance."""

import bz2
import copy
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import IO, Any

from ciphe.adapters.tables.limits import Allowance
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


def open_member(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    """Open a file in a ZIP so that a read unpacks no more than it asks for.

    `zipfile` sees to that only for deflate. It unpacks all the bzip2 or LZMA that it has fetched, and a few
    kilobytes of those can hold gigabytes.
    """
    if entry.compress_type not in (zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA):
        return archive.open(entry)
    as_stored = copy.copy(entry)
    as_stored.compress_type, as_stored.file_size = zipfile.ZIP_STORED, entry.compress_size
    del as_stored.CRC  # It is of the unpacked content.
    packed = archive.read(as_stored)
    if entry.compress_type == zipfile.ZIP_BZIP2:
        return bz2.BZ2File(io.BytesIO(packed))
    # ZIP puts four bytes before LZMA's five of properties. The .lzma format puts the size after them.
    unknown_size = b"\xff" * 8
    return lzma.LZMAFile(io.BytesIO(packed[4:9] + unknown_size + packed[9:]), format=lzma.FORMAT_ALONE)


def _unpack(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    unpacked = io.BytesIO()
    with open_member(archive, entry) as stream:
        # The allowance was charged the stated size, which may be false.
        while chunk := stream.read(min(CHUNK_BYTES, entry.file_size - unpacked.tell())):
            unpacked.write(chunk)
    if zlib.crc32(unpacked.getbuffer()) != entry.CRC:
        raise zipfile.BadZipFile(f"{entry.filename} does not match its checksum")
    return unpacked.getvalue()
