"""Telling a file's format from its content."""

from collections.abc import Iterable
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from ciphe.adapters.formats.protocol import Format
from ciphe.adapters.tables import File
from ciphe.errors import InputError

# Asked first, so that scoring our own files imports no other adapter.
_OWN = ("archive", "judgments")


def by_format(files: Iterable[File]) -> dict[Format, list[File]]:
    """Group files by their format. Raises `InputError` for one that no format recognises."""
    groups: dict[Format, list[File]] = {}
    for file in files:
        found = next((known for entry in _registered() if (known := entry.load()).recognises(file)), None)
        if found is None and not file.members:
            raise InputError(_unrecognised(file), file.name)
        for known, members in ({found: [file]} if found else by_format(file.members)).items():
            groups.setdefault(known, []).extend(members)
    return groups


@cache
def _registered() -> list[EntryPoint]:
    return sorted(entry_points(group="ciphe.formats"), key=lambda entry: (entry.name not in _OWN, entry.name))


def _unrecognised(file: File) -> str:
    cause = f"not in a format that ciphe reads ({', '.join(entry.name for entry in _registered())})"
    if file.kind != "table":
        return cause
    return f"{cause}. Its first columns are: {', '.join(name[:30] for name in file.table.header[:8])}"
