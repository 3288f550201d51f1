"""Transactions on one study, which is found by its name. Each raises NotFound if there is none."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy.orm import Session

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
    """Give pending verdicts, and then read. Not for a web worker, since it may load the embedding model."""
    verdicts.settle(database, name)
    with reading(database, name) as found:
        yield found
