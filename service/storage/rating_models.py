"""The tables of the language models that `ciphe rate` asked. They are no participants, and hold no seat."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, UniqueConstraint, exists, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from ciphe.model_raters import ReplyKind
from ciphe.service.storage.base import Base, Id, StudyId


class StoredRater(Base):
    """A model under fixed settings. Neither its key nor its address is kept."""

    __tablename__ = "model_raters"
    __table_args__ = (UniqueConstraint("study_id", "name"),)

    id: Mapped[Id]
    study_id: Mapped[StudyId]
    name: Mapped[str]
    model: Mapped[str]
    served_model: Mapped[str | None]
    temperature: Mapped[float]
    reply_tokens: Mapped[int]
    by_schema: Mapped[bool]
    prompts: Mapped[dict[str, Any]]
    """The system message, by condition."""


class StoredReply(Base):
    """One reply. Of a rater's replies to a page and repeat, the last counts."""

    __tablename__ = "model_replies"

    id: Mapped[Id]
    rater_id: Mapped[int] = mapped_column(ForeignKey("model_raters.id", ondelete="CASCADE"), index=True)
    page: Mapped[str]
    """The digest from `pages_of`. A reply to a page that the study no longer has is kept, and not used."""
    repeat: Mapped[int]
    kind: Mapped[ReplyKind]
    answer: Mapped[dict[str, Any]]
    """The fields of its judgment; empty unless it was answered."""
    input_tokens: Mapped[int | None]
    output_tokens: Mapped[int | None]
    saved_at: Mapped[datetime]


def replied(session: Session, study_id: int) -> list[StoredRater]:
    """Return the raters that have a reply. One whose calls all failed is bound to no settings yet."""
    has_reply = exists().where(StoredReply.rater_id == StoredRater.id, StoredReply.kind != ReplyKind.FAILED)
    found = select(StoredRater).filter_by(study_id=study_id).where(has_reply)
    return list(session.scalars(found.order_by(StoredRater.id)))
