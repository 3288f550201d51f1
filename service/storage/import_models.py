"""The tables of imported files."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from ciphe.adapters.prolific.status import SubmissionStatus
from ciphe.service.storage.base import Base, Id, StudyId


class Import(Base):
    """Files that were added to a study together, and can be undone together."""

    __tablename__ = "imports"
    __table_args__ = (UniqueConstraint("study_id", "number"),)

    id: Mapped[Id]
    study_id: Mapped[StudyId]
    number: Mapped[int]
    """Counted from 1 in each study."""
    actor: Mapped[str]
    committed_at: Mapped[datetime]

    summary: Mapped[dict[str, Any]] = mapped_column(default=dict)
    """What was added and skipped."""
    builds_on: Mapped[list[int]] = mapped_column(default=list)
    """The numbers of earlier imports that hold some of its rows or people, and cannot be undone before it."""
    titles: Mapped[dict[str, Any]] = mapped_column(default=dict, deferred=True)
    """Of documents that the study does not have."""
    earlier_states: Mapped[dict[str, Any]] = mapped_column(default=dict, deferred=True)
    """Of the participants to whom it added pages, by their id, for undoing."""
    model_ratings: Mapped[list[Any] | None] = mapped_column(deferred=True)
    """The `cells` of each graded rating that it added."""


class ImportedSubmission(Base):
    """What a row of Prolific's export added. Its ids are in the identity."""

    __tablename__ = "imported_submissions"

    id: Mapped[Id]
    import_id: Mapped[int] = mapped_column(ForeignKey("imports.id", ondelete="CASCADE"), index=True)
    identity_id: Mapped[int | None] = mapped_column(
        ForeignKey("identities.id", ondelete="SET NULL"), index=True
    )
    participant_id: Mapped[int | None] = mapped_column(
        ForeignKey("participants.id", ondelete="SET NULL"), index=True
    )
    """Keeps the table of demography whole once ids are erased."""
    profile: Mapped[dict[str, Any]]
    """Broad demographic groups. Of several, the last that is known under each heading counts."""

    status: Mapped[SubmissionStatus | None]
    """`None` if it left the status as it was."""
    earlier_status: Mapped[SubmissionStatus | None]
    earlier_unlisted: Mapped[bool | None]
    """Whether their owner was unlisted before. `None` if the row left that as it was."""
    introduced: Mapped[bool]
    """Whether the study first heard of the submission from this row."""
