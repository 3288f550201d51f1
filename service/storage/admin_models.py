"""The tables of the dashboard."""

from datetime import datetime
from typing import Annotated, Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from ciphe.service.storage.base import Base, Id, StudyId

AdminId = Annotated[int, mapped_column(ForeignKey("admins.id", ondelete="CASCADE"), index=True)]


class Admin(Base):
    __tablename__ = "admins"

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    password_hash: Mapped[str]
    created_at: Mapped[datetime]


class Login(Base):
    """One logged-in browser. Deleting the row logs it out on every server."""

    __tablename__ = "logins"

    digest: Mapped[str] = mapped_column(primary_key=True)
    admin_id: Mapped[AdminId]
    created_at: Mapped[datetime]


class ApiToken(Base):
    __tablename__ = "api_tokens"

    digest: Mapped[str] = mapped_column(primary_key=True)
    admin_id: Mapped[AdminId]
    label: Mapped[str]
    created_at: Mapped[datetime]

    admin: Mapped[Admin] = relationship()


class LoginAttempts(Base):
    """The guesses at one name from one bucket, since the last that was right."""

    __tablename__ = "login_attempts"

    key: Mapped[str] = mapped_column(primary_key=True)
    """A digest, since people type passwords into the name field."""
    count: Mapped[int]
    last_at: Mapped[datetime]


class StoredScores(Base):
    """A study's scores as last computed. They hold numbers, and nothing that a participant typed."""

    __tablename__ = "stored_scores"

    study_id: Mapped[StudyId] = mapped_column(primary_key=True)
    fingerprint: Mapped[str]
    """Of the answers and verdicts that were scored."""
    counted: Mapped[list[str]] = mapped_column(deferred=True)
    """The participants and imports that they count."""
    computed_at: Mapped[datetime]
    scores: Mapped[dict[str, Any]] = mapped_column(deferred=True)
    notes: Mapped[list[str]] = mapped_column(deferred=True)
    cautions: Mapped[list[str]]
    """What to check before publishing the answers."""
    embedded: Mapped[bool]
    """Whether every name had its vector. If not, A_name and IA are missing."""
    problem: Mapped[str | None]
    """Why the last try failed, until one succeeds."""
    failed_at: Mapped[datetime | None]
