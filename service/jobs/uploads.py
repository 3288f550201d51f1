"""Uploaded files on their way to a child process. They have no name on disk, and end with the request."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ciphe.adapters.tables import File

MAX_BYTES = 250_000_000


@dataclass(frozen=True)
class Uploads:
    by_field: Mapping[str, Sequence[tuple[str, int]]]
    """Each file's name, and the descriptor at which it is open."""

    @property
    def descriptors(self) -> list[int]:
        return [descriptor for files in self.by_field.values() for _, descriptor in files]

    def open(self, field: str) -> list[File]:
        return [File(name, _read(descriptor)) for name, descriptor in self.by_field.get(field, ())]

    def checksums(self) -> list[bytes]:
        return sorted(hashlib.sha256(_read(descriptor)).digest() for descriptor in self.descriptors)


def _read(descriptor: int) -> bytes:
    return os.pread(descriptor, os.fstat(descriptor).st_size, 0)
