"""A user's file. What it is follows from its content, never its name, and it is parsed at most once."""

import io
import os
import re
import zipfile
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from ciphe.adapters.tables import arrow_tables, delimited, json_text, packing, workbooks
from ciphe.adapters.tables.limits import MAX_BYTES, Allowance, check_size
from ciphe.adapters.tables.packing import MAX_MEMBERS
from ciphe.adapters.tables.signatures import foreign_kind, signature_of
from ciphe.adapters.tables.table import Row, Table, collect
from ciphe.errors import InputError

OPENING_BYTES = 100_000

_BINARY_TABLES = {"workbook": workbooks.stream_rows, "arrow": arrow_tables.stream_rows}
_CONTROLS = re.compile(r"[\x01-\x08\x0e-\x19]")


class File:
    """A user's file, read on demand as text, a table or JSON. Its `name` is only shown.

    A compressed file, or a ZIP that holds one file, stands for its content. Any property raises `InputError`
    for a file that is damaged, beyond a limit or of a kind not read.
    """

    def __init__(
        self, name: str, data: bytes, *, allowance: Allowance | None = None, zipped: bool = False
    ) -> None:
        check_size(name, len(data), "the file is")
        self.name = name
        self.allowance = allowance or Allowance(len(data))
        if (signature := signature_of(data)) in packing.COMPRESSIONS:
            data = packing.decompress(name, data, str(signature), self.allowance)
        self.data = data
        self.members: list[File] = []
        """The files in a ZIP that holds several, each named `outer.zip/inner`."""
        self._signature = signature_of(data)
        self._foreign = foreign_kind(data)
        if self._signature == "zip":
            try:
                self._unzip(zipped)
            except packing.UNPACKING_ERRORS as error:
                raise InputError("the ZIP or workbook is damaged or has a password", name) from error

    @classmethod
    def open(cls, path: str | os.PathLike[str], *, folders: bool = False, subfolders: bool = False) -> "File":
        """Read a file. With `folders`, read a folder as a ZIP; with `subfolders`, to any depth."""
        path = Path(os.path.expanduser(path))  # noqa: PTH111 (Path's raises for ~$file.xlsx)
        try:
            if path.is_dir() and (folders or subfolders):
                return cls._folder(path, subfolders)
            check_size(str(path), path.stat().st_size, "the file is")
            with path.open("rb") as stream:
                # A pipe states no size, and may never end.
                data = stream.read() if path.is_file() else stream.read(MAX_BYTES + 1)
        except OSError as error:
            raise InputError((error.strerror or str(error)).lower(), str(error.filename or path)) from error
        return cls(str(path), data)

    @classmethod
    def holding(cls, name: str, members: Iterable["File"]) -> "File":
        """Return what stands for a ZIP of `members`."""
        holder = cls(name, b"")
        holder.members = list(members)
        return holder

    @classmethod
    def _folder(cls, path: Path, subfolders: bool) -> "File":
        paths = sorted(islice(_visible_files(path, subfolders), MAX_MEMBERS + 1))
        if not 0 < len(paths) <= MAX_MEMBERS:
            raise InputError(f"the folder must hold from 1 to {MAX_MEMBERS:,} files", str(path))
        size = sum(inner.stat().st_size for inner in paths)
        check_size(str(path), size, "the folder holds")
        allowance = Allowance(size)
        names = (f"{path}/{inner.relative_to(path).as_posix()}" for inner in paths)
        members = (cls(name, Path(name).read_bytes(), allowance=allowance) for name in names)
        return cls.holding(str(path), members)

    @property
    def is_text(self) -> bool:
        """Whether it is text, and not a workbook, a Parquet or Arrow table, several files or another kind."""
        return not (self._signature or self._foreign or self.members)

    @cached_property
    def kind(self) -> Literal["table", "json", "xml", "zip"]:
        """What the file holds. Text that is neither JSON, JSON Lines nor XML counts as a table."""
        if self.members:
            return "zip"
        if self._signature in _BINARY_TABLES:
            return "table"
        if json_text.OPENING.match(self.opening):
            return "json"
        return "xml" if re.match(r"\s*<[?!A-Za-z]", self.opening) else "table"

    @property
    def opening(self) -> str:
        """The start of `text`, for which the rest need not be decoded."""
        return self._utf8[:OPENING_BYTES].decode("utf-8-sig", "ignore")

    @cached_property
    def text(self) -> str:
        return self._utf8.decode("utf-8-sig")

    @property
    def notes(self) -> list[str]:
        """What the user should check about how the file was read."""
        if not self.is_text or self._recoded[1].startswith("utf"):
            return []
        return [
            f"{self.name} is not UTF-8 and was read as Windows-1252. If letters look wrong, save it as UTF-8."
        ]

    @cached_property
    def table(self) -> Table:
        if self._signature in _BINARY_TABLES:
            rows = collect(self.name, self.stream_rows(), self.allowance)
        else:
            rows = delimited.read_rows(self.name, self._utf8, self.allowance)
        if self._signature == "arrow" and rows:
            return Table(self.name, [name.strip() for name in rows[0].cells], rows[1:])
        return Table.of(self.name, rows)

    def stream_rows(self, *, blank: bool = False, counted: bool = True) -> Iterator[Row]:
        """Yield the rows that are not blank, for a table that may have no header or be too large to keep.

        With `blank`, a line of separators alone is a row too. Unless `counted`, the rows have no limit,
        and the caller must check what it keeps against `allowance`.
        """
        allowance = self.allowance if counted else self.allowance.for_any_rows()
        if self._signature in _BINARY_TABLES:
            return _BINARY_TABLES[self._signature](self.name, self.data, allowance)
        return delimited.stream_rows(self.name, self._utf8, allowance, blank=blank)

    @cached_property
    def json(self) -> Any:
        """The file's value; for JSON Lines of several values, the list of them."""
        values = [value for _, value in self._values]
        return values[0] if len(values) == 1 else values

    @cached_property
    def records(self) -> list[tuple[int, Any]]:
        """The values of JSON Lines with their line numbers, or the items of a JSON list counted from 1."""
        if len(self._values) == 1 and isinstance(self.json, list):
            self.allowance.keep(self.name, len(self.json))
            return list(enumerate(self.json, 1))
        return self._values

    @cached_property
    def _values(self) -> list[tuple[int, Any]]:
        # Not from `text`, which would then be kept beside the values.
        return json_text.read_values(self.name, self._utf8.decode("utf-8-sig"), self.allowance)

    @cached_property
    def _utf8(self) -> bytes:
        """The text in UTF-8. A large table is read from this, since a `str` may take four times the room."""
        if self._foreign:
            raise InputError(f"this is {self._foreign}", self.name)
        if not self.is_text:
            kinds = {"workbook": "a workbook", "arrow": "a Parquet or Arrow table"}
            kind = kinds.get(self._signature or "", "a folder, ZIP or compressed file")
            raise InputError(f"this is {kind}, where a text file is needed", self.name)
        data, _ = self._recoded
        opening = data[:1000].decode(errors="ignore")
        if len(_CONTROLS.findall(opening)) > 3 + len(opening) // 50:
            raise InputError("this is a binary file of a kind that ciphe does not read", self.name)
        if "\0" in opening[:20]:
            raise InputError("this is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8", self.name)
        return data.replace(b"\0", b"")  # PostgreSQL cannot store it.

    @cached_property
    def _recoded(self) -> tuple[bytes, str]:
        """The content in UTF-8, and the encoding that it had."""
        if self.data.isascii():
            return self.data, "utf-8"
        from bs4.dammit import UnicodeDammit

        decoded = UnicodeDammit(self.data, user_encodings=["utf-8", "windows-1252", "latin-1"])
        encoding = decoded.original_encoding or "utf-8"
        return self.data if encoding == "utf-8" else (decoded.unicode_markup or "").encode(), encoding

    def _unzip(self, zipped: bool) -> None:
        with zipfile.ZipFile(io.BytesIO(self.data)) as archive:
            self._foreign = foreign_kind(self.data, archive.namelist())
            if self._foreign:
                return
            if workbooks.PARTS.intersection(archive.namelist()):
                check_size(self.name, sum(entry.file_size for entry in archive.infolist()), "it unpacks to")
                self._signature = "workbook"
                return
            if zipped:
                raise InputError("a ZIP inside a ZIP is not read; unpack the outer one", self.name)
            unpacked = packing.unzip(self.name, archive, self.allowance)
        members = [
            File(f"{self.name}/{name}", data, allowance=self.allowance, zipped=True)
            for name, data in unpacked
        ]
        if len(members) == 1:
            [only] = members
            self.data, self._signature, self._foreign = only.data, only._signature, only._foreign
        else:
            self.members = members


def _visible_files(folder: Path, subfolders: bool) -> Iterator[Path]:
    for path in folder.iterdir():
        if path.name.startswith("."):
            continue
        if path.is_file():
            yield path
        elif subfolders and path.is_dir() and not path.is_symlink():
            yield from _visible_files(path, subfolders)
