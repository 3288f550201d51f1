"""What commands put out: results on standard output, and all else on standard error."""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import click
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ciphe.adapters.tables import to_csv
from ciphe.adapters.terminal import CONTROL_CHARACTERS, plain, plain_bytes

format_option = click.option(
    "--format", "output_format", type=click.Choice(["table", "json"]), default="table", show_default=True
)
format_option_with_csv = click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "csv", "json"]),
    default="table",
    show_default=True,
)
force_option = click.option("--force", is_flag=True, help="Overwrite files that exist.")


def say(message: str) -> None:
    click.echo(plain(message), err=True)


def print_json(value: Any) -> None:
    text = json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False, default=str)
    # JSON escapes only the first 32 control characters by itself.
    click.echo(CONTROL_CHARACTERS.sub(lambda found: f"\\u{ord(found[0]):04x}", text))


def print_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print CSV. A file or a pipe gets the data as it is, and a terminal gets it `plain`."""
    data = to_csv(header, rows).encode()
    click.echo(plain_bytes(data) if sys.stdout.isatty() else data, nl=False)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int = 1) -> None:
    """Print a table whose first `text_columns` are aligned left, and the rest right."""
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
    with Console(stderr=True).status(Text(plain(message))):
        yield
