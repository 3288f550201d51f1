"""Writing files without losing what is already there."""

import secrets
import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from ciphe.adapters.terminal import plain_bytes
from ciphe.errors import CipheError, Remedy


def check_writable(
    path: Path,
    *,
    force: bool,
    inputs: Iterable[str | Path | None] = (),
    replaceable: Callable[[Path], bool] | None = None,
) -> None:
    """Raise `CipheError` if writing to `path` could lose something.

    A file that the command reads (`inputs`) is never overwritten. Any other that has content takes `force`,
    unless `replaceable` knows it as an earlier output that the new one supersedes.
    """
    if path.is_dir():
        raise CipheError(
            f"{path} is a folder.", remedy=Remedy("Give a file's name with -o.", "Give a file's name.")
        )
    if not path.is_file():
        return
    if any(source and Path(source).exists() and path.samefile(source) for source in inputs):
        raise CipheError(
            f"{path} is one of the files to read.",
            remedy=Remedy("Give another name with -o.", "Give another name."),
        )
    if not (force or path.stat().st_size == 0 or (replaceable and replaceable(path))):
        raise CipheError(
            f"{path} exists.",
            remedy=Remedy(
                "Give another name with -o, or overwrite it with --force.",
                "Give another name, or overwrite it with force=True.",
            ),
        )


def write_files(
    files: Mapping[Path, bytes],
    *,
    force: bool,
    inputs: Sequence[str | Path | None] = (),
    replaceable: Callable[[Path], bool] | None = None,
) -> None:
    """Write all the files, or none if `check_writable` refuses one. One that is up to date is left alone."""
    changed = {path: data for path, data in files.items() if not _holds(path, data)}
    for path in changed:
        check_writable(path, force=force, inputs=inputs, replaceable=replaceable)
    for path, data in changed.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_file() and path.stat().st_size:
            _replace(path.resolve(), data)
            continue
        with path.open("wb") as file:  # It may be a device, such as /dev/stdout.
            file.write(plain_bytes(data) if file.isatty() else data)


def _holds(path: Path, data: bytes) -> bool:
    return path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data


def _replace(path: Path, data: bytes) -> None:
    """Keep the old content until the new is whole, in case the disk is full."""
    partial = path.with_name(f".ciphe-{secrets.token_hex(8)}")
    try:
        partial.touch()
        shutil.copymode(path, partial)
        partial.write_bytes(data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
