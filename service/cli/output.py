"""What commands put out: results on standard output, all else on standard error, and files."""

import json
import re
import secrets
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from ciphe.errors import CipheError

format_option = click.option(
    "--format", "output_format", type=click.Choice(["table", "json"]), default="table", show_default=True
)
force_option = click.option("--force", is_flag=True, help="Overwrite files that exist.")

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def plain(text: object) -> str:
    """Return text that cannot steer the terminal."""
    return _CONTROL_CHARACTERS.sub("\ufffd", str(text))


def say(message: str) -> None:
    click.echo(plain(message), err=True)


def print_json(value: Any) -> None:
    text = json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False, default=str)
    # JSON escapes only the first 32 control characters by itself.
    click.echo(_CONTROL_CHARACTERS.sub(lambda found: f"\\u{ord(found[0]):04x}", text))


def print_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print CSV. A file or a pipe gets the data as it is, and a terminal gets it `plain`."""
    from ciphe.adapters.tables import to_csv

    data = to_csv(header, rows).encode()
    click.echo(_for_terminal(data) if sys.stdout.isatty() else data, nl=False)


def _for_terminal(data: bytes) -> bytes:
    return plain(data.decode(errors="replace").replace("\r\n", "\n")).encode()


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int = 1) -> None:
    """Print a table whose first `text_columns` are aligned left, and the rest right."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, heading in enumerate(header):
        table.add_column(Text(plain(heading)), justify="left" if index < text_columns else "right")
    for row in rows:
        table.add_row(*(Text(plain(cell)) for cell in row))
    # Fitting a narrow terminal would cut digits off.
    Console(width=10_000).print(table)


def print_records(
    rows: Sequence[Mapping[str, Any]], output_format: str, none: str, text_columns: int
) -> None:
    if output_format == "json":
        print_json(rows)
    elif rows:
        cells = (["" if value is None else value for value in row.values()] for row in rows)
        print_table([key.replace("_", " ").capitalize() for key in rows[0]], cells, text_columns)
    else:
        say(none)


@contextmanager
def working(message: str) -> Iterator[None]:
    """Show a spinner on a terminal while the block runs."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status(Text(plain(message))):
        yield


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
        raise CipheError(f"{path} is a folder. Give a file's name with -o.")
    if not path.is_file():
        return
    if any(source and Path(source).exists() and path.samefile(source) for source in inputs):
        raise CipheError(f"{path} is one of the files to read. Give another name with -o.")
    if not (force or path.stat().st_size == 0 or (replaceable and replaceable(path))):
        raise CipheError(f"{path} exists. Give another name with -o, or overwrite it with --force.")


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
            file.write(_for_terminal(data) if file.isatty() else data)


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
