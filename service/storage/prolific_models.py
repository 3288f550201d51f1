"""The tables that tie a study to its counterpart on Prolific."""

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from service.storage.base import Base, StudyId


class ProlificLink(Base):
    __tablename__ = "prolific_links"

    study_id: Mapped[StudyId] = mapped_column(primary_key=True)
    prolific_id: Mapped[str | None] = mapped_column(unique=True)
    maximum_minutes: Mapped[int | None]
    """Prolific's maximum allowed time, which is how long a seat is held."""
    sync_requested_at: Mapped[datetime | None]
    listed_at: Mapped[datetime | None]
    """When the last complete reading of the submissions began."""
