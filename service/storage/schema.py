"""Keeps a database's tables in step with this release."""

from typing import TYPE_CHECKING

from service.storage.base import Base

if TYPE_CHECKING:
    from service.storage.database import Database


def bring_up_to_date(database: "Database") -> None:
    with database.write() as session:
        Base.metadata.create_all(session.connection())
