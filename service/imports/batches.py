"""Writing much in short transactions, so that participants' pages are saved in between."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from sqlalchemy.orm import Session

from ciphe.service.storage.database import Database

T = TypeVar("T")

# Each takes under 10 ms.
ROWS = 150
PEOPLE = 50
STATUSES = 5


def batched(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


@contextmanager
def turn(database: Database) -> Iterator[Session]:
    """Yield a transaction, then leave the lock free for twice as long, so that a queue of pages can clear."""
    with database.write() as session:
        start = time.monotonic()
        yield session
    if database.file:
        time.sleep(min(2 * (time.monotonic() - start), 0.05))
