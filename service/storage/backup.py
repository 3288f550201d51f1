"""A consistent copy of a running SQLite store."""

import os
from pathlib import Path
from tempfile import NamedTemporaryFile

from ciphe.errors import CipheError
from service.storage.database import Database, unavailable_as_error


def back_up(database: Database, target: Path) -> None:
    """Write the copy, which is whole or absent, and private to its owner. Raises CipheError."""
    if database.file is None:
        raise CipheError("This store is PostgreSQL: back it up with pg_dump.")
    if target.exists():
        raise CipheError(f"{target} exists. Give the backup another name.")
    if not target.parent.is_dir():
        raise CipheError(f"There is no folder {target.parent}.")
    with NamedTemporaryFile(dir=target.parent, prefix=".backup-", delete=False) as partial:
        try:
            with unavailable_as_error(), database.engine.connect() as connection:
                connection.exec_driver_sql("VACUUM INTO ?", (partial.name,))
            os.fsync(partial.fileno())
            Path(partial.name).rename(target)
        finally:
            Path(partial.name).unlink(missing_ok=True)
