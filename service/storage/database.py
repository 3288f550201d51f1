"""Connections and transactions, alike on SQLite and PostgreSQL."""

import fcntl
import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, exc, make_url
from sqlalchemy.orm import Session

from ciphe.errors import CipheError
from service import config
from service.errors import StorageUnavailable
from service.storage import schema
from service.storage.base import Base

WAIT_SECONDS = 15
"""How long to wait for a connection or a lock before giving up, and letting the user try again."""

_ERASED = "erased"


class Database:
    """Entry points open one transaction per use case, and hand the use case its session."""

    def __init__(self, url: str | None = None) -> None:
        """Connect to `url`, by default the configured store, and bring its schema up to date."""
        address = _address(url or config.database_url())
        self.file = Path(address.database or "") if address.get_backend_name() == "sqlite" else None
        self._threads = threading.Lock()
        self.engine = _sqlite(address, self.file) if self.file else _postgresql(address)
        Base.registry.configure()  # Or the first transaction would do it, holding the lock.
        try:
            schema.bring_up_to_date(self)
        except BaseException:
            self.close()
            raise

    @contextmanager
    def read(self) -> Iterator[Session]:
        """Yield a consistent view that blocks nobody. Raises StorageUnavailable."""
        with self.transaction(write=False) as connection, Session(connection) as session:
            yield session

    @contextmanager
    def write(self) -> Iterator[Session]:
        """Yield a transaction that commits durably unless the block raises. Raises StorageUnavailable."""
        with self.transaction(write=True) as connection, session_on(connection) as session:
            yield session

    @contextmanager
    def transaction(self, *, write: bool) -> Iterator[Connection]:
        """Like `read` or `write`, without the cost of a session."""
        turn = self._turn() if write and self.file else nullcontext()
        with turn, unavailable_as_error(), self.engine.connect() as connection:
            if self.file:
                # Taking the write lock first keeps what a transaction has read true until it commits.
                connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
            else:
                connection.execution_options(isolation_level="READ COMMITTED" if write else "REPEATABLE READ")
                connection.begin()
            yield connection
            if write:
                self._commit(connection)

    def _commit(self, connection: Connection) -> None:
        try:
            connection.commit()
        except exc.DBAPIError:
            connection.invalidate()  # It may still be in the transaction, which nobody else must inherit.
            raise
        if connection.info.pop(_ERASED, False) and self.file:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Queue SQLite's writers. Left to itself it has them poll, and in a rush some never get through."""
        if not self._threads.acquire(timeout=WAIT_SECONDS):
            raise StorageUnavailable("The database is unavailable: another change is taking too long")
        try:
            with Path(f"{self.file}.write.lock").open("ab", buffering=0) as processes:
                fcntl.flock(processes, fcntl.LOCK_EX)
                yield
        finally:
            self._threads.release()

    def close(self) -> None:
        self.engine.dispose()


@contextmanager
def session_on(connection: Connection) -> Iterator[Session]:
    """Yield a session whose changes become part of the connection's transaction."""
    with Session(connection, expire_on_commit=False, join_transaction_mode="rollback_only") as session:
        yield session
        session.commit()


def leave_no_copy(session: Session) -> None:
    """Have the commit also drop the copies of deleted rows that SQLite's write-ahead log would keep."""
    session.connection().info[_ERASED] = True


@contextmanager
def unavailable_as_error() -> Iterator[None]:
    try:
        yield
    except (exc.IntegrityError, exc.ProgrammingError, exc.DataError):
        raise  # Faults of ours, which trying again would not mend.
    except (exc.DBAPIError, exc.TimeoutError) as error:
        cause = str(getattr(error, "orig", error)).partition("\n")[0]
        raise StorageUnavailable(f"The database is unavailable: {cause}") from error


def _address(url: str) -> URL:
    try:
        address = make_url(url)
    except (exc.ArgumentError, ValueError):
        address = None
    if address and address.get_backend_name() == "sqlite":
        return address
    if address and address.get_backend_name() in ("postgres", "postgresql"):
        return address.set(drivername="postgresql+psycopg")
    # The value is not repeated, since it may hold a password.
    raise CipheError("CIPHE_DATABASE_URL must look like postgresql://USER:PASSWORD@HOST/DATABASE")


def _engine(address: URL, **options: Any) -> Engine:
    # Parameters are hidden since errors reach the log, and parameters hold answers and Prolific ids.
    return create_engine(
        address,
        hide_parameters=True,
        pool_timeout=WAIT_SECONDS,
        pool_use_lifo=True,
        json_serializer=json.JSONEncoder(separators=(",", ":")).encode,
        **options,
    )


def _sqlite(address: URL, file: Path) -> Engine:
    if not file.exists():
        file.touch(mode=0o600)
    engine = _engine(address, connect_args={"timeout": WAIT_SECONDS, "isolation_level": None})

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _postgresql(address: URL) -> Engine:
    return _engine(address, pool_pre_ping=True, connect_args={"connect_timeout": WAIT_SECONDS})
