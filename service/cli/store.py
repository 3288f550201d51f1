"""Opens the store for a command."""

import getpass
from collections.abc import Iterator
from contextlib import closing, contextmanager

from sqlalchemy.orm import Session

from ciphe.service.cli.output import say
from ciphe.service.config import Config
from ciphe.service.people import verdicts
from ciphe.service.storage.database import Database
from ciphe.service.storage.models import Study
from ciphe.service.study.transactions import settled, writing


def actor() -> str:
    """Return who is running the command, for the study's record."""
    return f"{getpass.getuser()} (command line)"


def opened() -> closing[Database]:
    """Open the store that the environment names."""
    return closing(Database(Config.from_environment()))


@contextmanager
def transaction(*, write: bool = False) -> Iterator[Session]:
    with opened() as database, database.write() if write else database.read() as session:
        yield session


@contextmanager
def on_study(name: str, *, write: bool = False) -> Iterator[tuple[Session, Study]]:
    """Open a transaction on a study. Reading it gives pending verdicts first, as no server may be running."""
    with opened() as database, (writing if write else settled)(database, name) as (session, study):
        if not write and (problem := verdicts.problem(session, study)):
            say(problem)
        yield session, study
