"""Transactions on one study, which is found by its name. Each raises NotFound if there is none."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy.orm import Session

from ciphe.service.goals.advancing import advance
from ciphe.service.people import verdicts
from ciphe.service.storage.database import Database
from ciphe.service.storage.models import Study
from ciphe.service.study import studies


@contextmanager
def reading(database: Database, name: str) -> Iterator[tuple[Session, Study]]:
    with database.read() as session:
        yield session, studies.get(session, name)


@contextmanager
def writing(database: Database, name: str) -> Iterator[tuple[Session, Study]]:
    with database.write() as session:
        yield session, studies.get(session, name)


@contextmanager
def settled(database: Database, name: str) -> Iterator[tuple[Session, Study]]:
    """Give pending verdicts, take a goal's next step, and then read. Too heavy for a web worker."""
    verdicts.settle(database, name)
    advance(database, name)
    with reading(database, name) as found:
        yield found
