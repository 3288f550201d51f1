"""Opens the store for a command."""

import getpass
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlalchemy.orm import Session

    from service.storage.models import Study


def actor() -> str:
    """Return who is running the command, for the study's record."""
    return f"{getpass.getuser()} (command line)"


@contextmanager
def transaction(*, write: bool = False) -> Iterator["Session"]:
    from service.storage.database import Database

    with closing(Database()) as database, database.write() if write else database.read() as session:
        yield session


@contextmanager
def on_study(name: str, *, write: bool = False) -> Iterator[tuple["Session", "Study"]]:
    from service import studies

    with transaction(write=write) as session:
        yield session, studies.get(session, name)
