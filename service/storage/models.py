"""The tables of studies, participants and their answers."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import JSON, Connection, Dialect, ForeignKey, Index, TypeDecorator, UniqueConstraint, false
from sqlalchemy.orm import Mapped, mapped_column, object_session, relationship
from sqlalchemy.orm.exc import DetachedInstanceError

from ciphe.adapters.prolific.status import SubmissionStatus
from ciphe.design import Design
from ciphe.judgments import Verdict
from ciphe.screening import RULES_VERSION, Finding
from ciphe.service.storage import stored_designs, stored_settings
from ciphe.service.storage.base import Base, Id, StudyId
from ciphe.settings import Settings


class Findings(TypeDecorator[list[Finding]]):
    """What screening found, as a JSON array of arrays."""

    impl = JSON
    cache_ok = True

    def process_result_value(self, value: Any, dialect: Dialect) -> list[Finding] | None:
        return value and [Finding(*row) for row in value]


class StudyState(StrEnum):
    OPEN = "open"
    PAUSED = "paused"
    CLOSED = "closed"


class Study(Base):
    __tablename__ = "studies"

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    key: Mapped[str] = mapped_column(unique=True)
    """The secret part of its links."""
    state: Mapped[StudyState] = mapped_column(default=StudyState.OPEN)
    revision: Mapped[str]
    """Drawn anew whenever its settings, samples or seats change; each process caches them by it."""
    settings_json: Mapped[dict[str, Any]]
    demo: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[datetime]
    ids_erased_at: Mapped[datetime | None]
    seats_reopened_at: Mapped[datetime | None]
    """Failures before this no longer count against their seats."""
    screening_problem: Mapped[str | None]
    """Why the last attempt at the verdicts that take the embedding model failed, if it did."""
    screening_failed_at: Mapped[datetime | None]
    round_problem: Mapped[str | None]
    """Why the last attempt to look at a goal's answers or to draw its next round failed, if it did."""
    round_failed_at: Mapped[datetime | None]
    quoted_place_cost: Mapped[float | None]
    """What a place cost on Prolific when the study was unlinked, so that unlinking frees no budget."""

    @property
    def settings(self) -> Settings:
        return stored_settings.cached(self.revision, lambda: self.settings_json)

    @property
    def design(self) -> Design:
        return stored_designs.cached(self.revision, self.id, self._connection)

    def _connection(self) -> Connection:
        session = object_session(self)
        if session is None:
            raise DetachedInstanceError(f"The study “{self.name}” is outside its transaction")
        return session.connection()


class StoredDocument(Base):
    """A sampled document, as pages show it."""

    __tablename__ = "documents"

    study_id: Mapped[StudyId] = mapped_column(primary_key=True)
    id: Mapped[str] = mapped_column(primary_key=True)
    title: Mapped[str]
    text: Mapped[str]


class ConsentText(Base):
    """Every wording that a study's participants may have agreed to."""

    __tablename__ = "consent_texts"

    study_id: Mapped[StudyId] = mapped_column(primary_key=True)
    version: Mapped[str] = mapped_column(primary_key=True)
    text: Mapped[str]


class Source(StrEnum):
    PROLIFIC = "prolific"
    INVITATION = "invitation"
    IMPORT = "import"
    PREVIEW = "preview"


class Progress(StrEnum):
    ACTIVE = "active"
    FINISHED = "finished"
    DECLINED = "declined"
    ABANDONED = "abandoned"


class Participant(Base):
    """Change `progress`, `verdict`, `payment` and `unlisted` only through `ciphe.service.people.states`."""

    __tablename__ = "participants"
    __table_args__ = (Index(None, "study_id", "seat"),)

    id: Mapped[Id]
    study_id: Mapped[StudyId]
    pseudonym: Mapped[str] = mapped_column(unique=True)
    secret: Mapped[str]
    """Held in their browser's cookie."""
    source: Mapped[Source]
    simulated: Mapped[bool] = mapped_column(default=False)
    """Played by the demo, or imported as simulated."""
    rater_model: Mapped[str | None]
    """The name of the model whose answers these are, if they are no person's."""
    import_id: Mapped[int | None] = mapped_column(ForeignKey("imports.id"))
    responses: Mapped[dict[str, Any]] = mapped_column(default=dict, server_default="{}")
    """For someone imported: their pages' numbers, by a keyed hash of the response's id."""

    progress: Mapped[Progress] = mapped_column(default=Progress.ACTIVE)
    verdict: Mapped[Verdict | None]
    payment: Mapped[SubmissionStatus | None]
    unlisted: Mapped[bool] = mapped_column(default=False)
    """Never listed by Prolific, and absent from a full list that was taken after they arrived."""
    counted: Mapped[bool] = mapped_column(default=False, server_default=false())
    """An admin has accepted them although they were unlisted, and no list undoes that."""
    withdrawn_at: Mapped[datetime | None]

    findings: Mapped[list[Finding]] = mapped_column(Findings, default=list)
    rules_version: Mapped[int | None] = mapped_column(default=RULES_VERSION)
    """Of the screening rules behind `findings`; `None` while those wait for the embedding model."""
    decided_by: Mapped[str | None]
    """The admin whose verdict stands, if any."""

    seat: Mapped[int | None]
    """The id of their seat. It stays when they leave: a seat's holders are its ledger."""
    condition: Mapped[str | None]
    pages: Mapped[list[int]] = mapped_column(default=list)
    """The ids of their samples, in the order shown."""
    pages_saved: Mapped[int] = mapped_column(default=0)
    attempt: Mapped[int] = mapped_column(default=1)
    retake: Mapped[list[int]] = mapped_column(default=list)
    """The pages, counted from 1, that they are asked to answer again; empty once they have."""

    consent_version: Mapped[str | None]
    counts_typing: Mapped[bool] = mapped_column(default=False, server_default=false())
    """Whether the text that they agreed to says that keys and pasting are counted."""
    arrived_at: Mapped[datetime]
    """When they answered the consent question."""
    started_at: Mapped[datetime | None]
    """When they left the instructions."""
    last_seen_at: Mapped[datetime]
    hold_until: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]

    study: Mapped[Study] = relationship()


class Identity(Base):
    """The one table that holds outside ids, so that they can be erased.

    A row stands for a Prolific submission (whether or not its owner ever arrived), an invitation, or a
    person in an imported file.
    """

    __tablename__ = "identities"
    __table_args__ = (UniqueConstraint("study_id", "submission"), Index(None, "study_id", "person"))

    id: Mapped[Id]
    study_id: Mapped[StudyId]
    participant_id: Mapped[int | None] = mapped_column(
        ForeignKey("participants.id", ondelete="SET NULL"), unique=True
    )
    person: Mapped[str]
    """Prolific's participant id, the invitee's name, or the id in the imported file."""
    submission: Mapped[str | None]
    prolific_study: Mapped[str | None]
    """The Prolific study of the submission: as their link said, until the sync has listed it."""
    status: Mapped[SubmissionStatus | None]
    """`None` until Prolific has listed the submission."""
    code: Mapped[str | None]
    started_at: Mapped[datetime | None]
    completed_at: Mapped[datetime | None]
    return_requested: Mapped[bool] = mapped_column(default=False)

    invitation: Mapped[str | None] = mapped_column(unique=True)
    """The secret part of a personal link."""
    invited_condition: Mapped[str | None]

    participant: Mapped[Participant | None] = relationship()


class StoredJudgment(Base):
    """One saved page. Of a participant's attempts at a page, the last counts."""

    __tablename__ = "judgments"
    __table_args__ = (UniqueConstraint("participant_id", "page", "attempt"),)

    id: Mapped[Id]
    participant_id: Mapped[int] = mapped_column(ForeignKey("participants.id", ondelete="CASCADE"))
    page: Mapped[int]
    attempt: Mapped[int] = mapped_column(default=1)

    condition: Mapped[str | None]
    clustering: Mapped[str | None]
    cluster: Mapped[str]
    sample: Mapped[str | None]
    control: Mapped[bool] = mapped_column(default=False)
    intruders: Mapped[list[str]] = mapped_column(default=list)
    shown: Mapped[list[str]]

    excluded: Mapped[list[str]]
    name: Mapped[str | None]
    category: Mapped[str | None]
    comment: Mapped[str | None]
    ratings: Mapped[dict[str, Any]]
    seconds: Mapped[float | None]
    simulated: Mapped[bool] = mapped_column(default=False)
    rater_model: Mapped[str | None]
    keys: Mapped[int | None]
    pasted: Mapped[int | None]
    saved_at: Mapped[datetime]

    import_id: Mapped[int | None] = mapped_column(ForeignKey("imports.id"), index=True)
    file: Mapped[str | None]
    row: Mapped[int | None]
    adaptive: Mapped[bool] = mapped_column(server_default=false())
    """Imported from a study with a goal."""


class Event(Base):
    """One change to a study or participant: who, when and why. Never holds an outside id."""

    __tablename__ = "events"

    id: Mapped[Id]
    study_id: Mapped[StudyId] = mapped_column(index=True)
    participant_id: Mapped[int | None] = mapped_column(
        ForeignKey("participants.id", ondelete="CASCADE"), index=True
    )
    at: Mapped[datetime]
    actor: Mapped[str]
    subject: Mapped[str]
    """What changed: "progress", "verdict", "payment", "state" and so on."""
    value: Mapped[str]
    reason: Mapped[str]


class ServerValue(Base):
    """The little that servers must share besides studies, such as the key that signs cookies."""

    __tablename__ = "server_values"

    name: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[str]
