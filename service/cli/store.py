"""Opens the store for a command."""

import getpass
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from ciphe.service.cli.output import say
from ciphe.service.config import Config

if TYPE_CHECKING:
    from sqlalchemy.orm import Session

    from ciphe.service.storage.database import Database
    from ciphe.service.storage.models import Study


def actor() -> str:
    """Return who is running the command, for the study's record."""
    return f"{getpass.getuser()} (command line)"


def opened() -> closing["Database"]:
    """Open the store that the environment names."""
    from ciphe.service.storage.database import Database

    return closing(Database(Config.from_environment()))


@contextmanager
def transaction(*, write: bool = False) -> Iterator["Session"]:
    with opened() as database, database.write() if write else database.read() as session:
        yield session


@contextmanager
def on_study(name: str, *, write: bool = False) -> Iterator[tuple["Session", "Study"]]:
    """Open a transaction on a study. Reading it gives pending verdicts first, as no server may be running."""
    from ciphe.service.people import verdicts
    from ciphe.service.study.transactions import settled, writing

    with opened() as database, (writing if write else settled)(database, name) as (session, study):
        if not write and (problem := verdicts.problem(session, study)):
            say(problem)
        yield session, study
