"""A user's file. What it is follows from its content, never its name, and it is parsed at most once."""

import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from adapters.tables import delimited, json_text, workbooks
from adapters.tables.table import Row, Table
from ciphe.errors import InputError

MAX_BYTES = 1_000_000_000
"""Of a file, and of all that a ZIP or workbook unpacks to."""
MAX_MEMBERS = 1000

_ZIP = b"PK\x03\x04"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError, RuntimeError)


class File:
    """Any property raises `InputError` for a file that is damaged or beyond a limit."""

    def __init__(self, name: str, data: bytes, *, zipped: bool = False) -> None:
        """`name` is only shown. A ZIP that holds one file stands for that file."""
        _check_size(name, len(data), "the file is")
        self.name = name
        self.data = data
        self.members: list[File] = []
        """The files in a ZIP that holds several, each named `outer.zip/inner`."""
        self._workbook = data.startswith(_OLD_EXCEL)
        if data.startswith(_ZIP):
            try:
                self._unzip(zipped)
            except _ZIP_ERRORS as error:
                raise InputError("the ZIP or workbook is damaged or has a password", name) from error

    @classmethod
    def open(cls, path: str | os.PathLike[str], *, folders: bool = False) -> "File":
        """With `folders`, a folder stands for a ZIP of the files that are directly in it."""
        path = Path(os.path.expanduser(path))  # noqa: PTH111 (Path's raises for ~$file.xlsx)
        try:
            if path.is_dir() and folders:
                return cls._folder(path)
            _check_size(str(path), path.stat().st_size, "the file is")
            with path.open("rb") as stream:
                # A pipe states no size, and may never end.
                data = stream.read() if path.is_file() else stream.read(MAX_BYTES + 1)
        except OSError as error:
            raise InputError((error.strerror or str(error)).lower(), str(path)) from error
        return cls(str(path), data)

    @classmethod
    def _folder(cls, path: Path) -> "File":
        paths = sorted(
            inner for inner in path.iterdir() if inner.is_file() and not inner.name.startswith(".")
        )
        if not 0 < len(paths) <= MAX_MEMBERS:
            raise InputError(f"the folder must hold from 1 to {MAX_MEMBERS:,} files", str(path))
        _check_size(str(path), sum(inner.stat().st_size for inner in paths), "the folder holds")
        folder = cls(str(path), b"")
        folder.members = [cls.open(inner) for inner in paths]
        return folder

    @cached_property
    def kind(self) -> Literal["table", "json", "xml", "zip"]:
        """Text that is neither JSON, JSON Lines nor XML counts as a table."""
        if self.members:
            return "zip"
        if self._workbook:
            return "table"
        if json_text.OPENING.match(self.text):
            return "json"
        return "xml" if re.match(r"\s*<[?!A-Za-z]", self.text) else "table"

    @cached_property
    def text(self) -> str:
        text, _ = self._decoded
        if "\0" in text[:20] or self._workbook or self.members:
            raise InputError("this is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8", self.name)
        return text.replace("\0", "")  # PostgreSQL cannot store it.

    @property
    def notes(self) -> list[str]:
        """What the user should check about how the file was read."""
        if self._workbook or self.members or self._decoded[1].startswith("utf"):
            return []
        return [
            f"{self.name} is not UTF-8 and was read as Windows-1252. If letters look wrong, save it as UTF-8."
        ]

    @cached_property
    def table(self) -> Table:
        if self._workbook:
            return Table.of(self.name, workbooks.read_rows(self.name, self.data))
        return Table.of(self.name, delimited.read_rows(self.name, self.text))

    def stream_rows(self) -> Iterator[Row]:
        """Yield the rows that are not blank, for a table that may have no header or be too large to keep."""
        if self._workbook:
            return iter(workbooks.read_rows(self.name, self.data))
        return delimited.stream_rows(self.name, self.text)

    @cached_property
    def json(self) -> Any:
        """The file's value; for JSON Lines of several values, the list of them."""
        values = [value for _, value in self._values]
        return values[0] if len(values) == 1 else values

    @cached_property
    def records(self) -> list[tuple[int, Any]]:
        """The values of JSON Lines with their line numbers, or the items of a JSON list counted from 1."""
        if len(self._values) == 1 and isinstance(self.json, list):
            return list(enumerate(self.json, 1))
        return self._values

    @cached_property
    def _values(self) -> list[tuple[int, Any]]:
        return json_text.read_values(self.name, self.text)

    @cached_property
    def _decoded(self) -> tuple[str, str]:
        from bs4.dammit import UnicodeDammit

        decoded = UnicodeDammit(self.data, user_encodings=["utf-8", "windows-1252", "latin-1"])
        return decoded.unicode_markup or "", decoded.original_encoding or "utf-8"

    def _unzip(self, zipped: bool) -> None:
        with zipfile.ZipFile(io.BytesIO(self.data)) as archive:
            entries = [entry for entry in archive.infolist() if _is_content(entry)]
            if len(entries) > MAX_MEMBERS:
                raise InputError(
                    f"the ZIP holds {len(entries):,} files; the limit is {MAX_MEMBERS:,}", self.name
                )
            _check_size(self.name, sum(entry.file_size for entry in archive.infolist()), "it unpacks to")
            if _WORKBOOK_PARTS.intersection(archive.namelist()):
                self._workbook = True
                for entry in entries:
                    if entry.filename.startswith("xl/worksheets/"):
                        workbooks.check_extent(self.name, _unpack(archive, entry))
                return
            if zipped:
                raise InputError("a ZIP inside a ZIP is not read; unpack the outer one", self.name)
            members = [File(f"{self.name}/{e.filename}", _unpack(archive, e), zipped=True) for e in entries]
        if not members:
            raise InputError("the ZIP is empty", self.name)
        if len(members) == 1:
            self.data, self._workbook = members[0].data, members[0]._workbook
        else:
            self.members = members


def _unpack(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    with archive.open(entry) as member:
        return member.read(entry.file_size)  # The stated size was checked, and may be false.


def _is_content(entry: zipfile.ZipInfo) -> bool:
    """Leave out folders, and what macOS adds when it compresses."""
    return not entry.filename.endswith("/") and not PurePosixPath(entry.filename).name.startswith(
        ("._", ".DS_")
    )


def _check_size(name: str, size: int, subject: str) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{subject} {size / 1e6:,.0f} MB; the limit is {MAX_BYTES / 1e6:,.0f} MB", name)
