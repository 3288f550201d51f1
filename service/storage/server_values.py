"""Named values that every server reads from the database, so that none keeps state of its own."""

from sqlalchemy.orm import Session

from ciphe.service.storage.models import ServerValue


def get(session: Session, name: str) -> str | None:
    stored = session.get(ServerValue, name)
    return stored.value if stored else None


def put(session: Session, name: str, value: str) -> None:
    session.merge(ServerValue(name=name, value=value))
