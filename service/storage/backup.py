"""A consistent copy of a running SQLite store."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile

from ciphe.errors import CipheError
from ciphe.service.storage.database import Database, unavailable_as_error


def back_up(database: Database, target: Path) -> None:
    """Write the copy, which is whole or absent, and private to its owner. Raises CipheError."""
    if database.file is None:
        raise CipheError("This store is PostgreSQL: back it up with pg_dump.")
    if target.exists():
        raise CipheError(f"{target} exists. Give the backup another name.")
    if not target.parent.is_dir():
        raise CipheError(f"There is no folder {target.parent}.")
    with (
        NamedTemporaryFile(
            dir=target.parent, prefix=f"{target.name}.", suffix=".partial", delete=False
        ) as draft,
        _removed_afterwards(draft.name, f"{draft.name}-journal"),
    ):
        with unavailable_as_error(), database.engine.connect() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (draft.name,))
        os.fsync(draft.fileno())
        Path(draft.name).rename(target)


@contextmanager
def _removed_afterwards(*files: str) -> Iterator[None]:
    """Have a second process remove the files once its input closes, as it does even if this one is killed."""
    command = ["sh", "-c", 'read -r _; rm -f -- "$@"', "sh", *files]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True):
        yield
