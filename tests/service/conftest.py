"""With CIPHE_TEST_POSTGRES set to a server's URL, every test here runs on PostgreSQL instead of SQLite."""

import os
import secrets
from datetime import timedelta

import pytest
from click.testing import CliRunner
from sqlalchemy import create_engine, make_url

from service import clock
from service.cli import main
from service.demo.walker import Walker
from service.storage.base import Base
from service.storage.database import Database
from service.web.app import create_app
from tests.service.browser import chromium, open_browser, site, tab  # noqa: F401  (Fixtures.)


@pytest.fixture(scope="session")
def postgres():
    """The URL of a database of this process's own, or None."""
    server = os.environ.get("CIPHE_TEST_POSTGRES")
    if not server:
        yield None
        return
    url, name = make_url(server).set(drivername="postgresql+psycopg"), f"ciphe_test_{secrets.token_hex(4)}"
    admin = create_engine(url, isolation_level="AUTOCOMMIT")
    with admin.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
        yield url.set(database=name).render_as_string(hide_password=False)
        connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
    admin.dispose()


@pytest.fixture(autouse=True)
def db(home, postgres, monkeypatch):
    """An empty store. Commands and child processes find the same one."""
    if postgres:
        monkeypatch.setenv("CIPHE_DATABASE_URL", postgres)
    database = Database()
    if postgres:
        with database.write() as session:
            for table in reversed(Base.metadata.sorted_tables):
                session.execute(table.delete())
    yield database
    database.close()
    clock.offset.set(timedelta())


@pytest.fixture
def app(db):
    return create_app(db)


@pytest.fixture
def walker(app):
    return Walker(app)


@pytest.fixture
def run():
    """Run a `ciphe` command in this process."""
    return lambda *words, **options: CliRunner().invoke(
        main, list(map(str, words)), catch_exceptions=False, **options
    )
