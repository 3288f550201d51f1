"""The tables that tie a study to its counterpart on Prolific. Money is in pence or cents."""

from datetime import datetime
from enum import StrEnum

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from adapters.prolific.status import StudyStatus
from service.storage.base import Base, Id, StudyId


class ProlificLink(Base):
    __tablename__ = "prolific_links"

    study_id: Mapped[StudyId] = mapped_column(primary_key=True)
    prolific_id: Mapped[str | None] = mapped_column(unique=True)
    """`None` while publishing is under way."""
    created_here: Mapped[bool] = mapped_column(default=False)
    workspace_id: Mapped[str | None]
    webhook_secret: Mapped[str | None]

    # What the admin confirmed.
    currency: Mapped[str | None]
    reward: Mapped[int] = mapped_column(default=0)
    place_cost: Mapped[float] = mapped_column(default=0)
    """The reward with fees and VAT."""
    first_places: Mapped[int] = mapped_column(default=0)
    allowance: Mapped[int] = mapped_column(default=0)
    review_hours: Mapped[int] = mapped_column(default=0)
    """How long the approval of a flagged or failed participant waits."""
    restart_places: Mapped[int] = mapped_column(default=0)
    """The total with which an admin asked to restart the stopped study."""

    # What Prolific last said.
    status: Mapped[StudyStatus] = mapped_column(default=StudyStatus.UNPUBLISHED)
    places: Mapped[int] = mapped_column(default=0)
    approved: Mapped[int] = mapped_column(default=0)
    """Kept here so that the spending outlives the ids."""
    maximum_minutes: Mapped[int | None]
    """Prolific's maximum allowed time, which is how long a seat is held."""
    our_pause: Mapped[bool] = mapped_column(default=False)
    stopped: Mapped[bool] = mapped_column(default=False)
    """It ended with places to spare, so someone must have stopped it."""

    sync_requested_at: Mapped[datetime | None]
    sync_started_at: Mapped[datetime | None]
    listed_at: Mapped[datetime | None]
    """When the last complete reading of the submissions began."""
    answered_at: Mapped[datetime | None]
    error: Mapped[str | None]
    """What went wrong in the last sync."""

    @property
    def cap(self) -> int:
        return self.first_places + self.allowance

    @property
    def halted(self) -> bool:
        """Whether someone has paused or stopped the study on Prolific, which only an admin may undo."""
        paused = self.status == StudyStatus.PAUSED and not self.our_pause
        return paused or (self.stopped and self.places >= self.restart_places)


class OrderKind(StrEnum):
    APPROVAL = "approval"
    REJECTION = "rejection"
    RETURN_REQUEST = "return request"
    RETAKE_MESSAGE = "retake message"
    BONUS = "bonus"
    OWED_PAY = "owed pay"


class OrderState(StrEnum):
    WAITING = "waiting"
    IN_DOUBT = "in doubt"
    """Perhaps sent. It is never sent again unless an admin says that it did not arrive."""
    DONE = "done"
    REFUSED = "refused"


class Order(Base):
    """Something to do on Prolific about one submission. It is stored first, and the sync carries it out."""

    __tablename__ = "prolific_orders"

    id: Mapped[Id]
    study_id: Mapped[StudyId] = mapped_column(index=True)
    identity_id: Mapped[int | None] = mapped_column(
        ForeignKey("identities.id", ondelete="SET NULL"), index=True
    )
    kind: Mapped[OrderKind]
    state: Mapped[OrderState] = mapped_column(default=OrderState.WAITING)
    actor: Mapped[str]
    created_at: Mapped[datetime]

    text: Mapped[str] = mapped_column(default="")
    """The message, or the reason for a bonus."""
    category: Mapped[str | None]
    attempt: Mapped[int | None]
    """The retake that a message asks for."""
    amount: Mapped[int] = mapped_column(default=0)
    cost: Mapped[int] = mapped_column(default=0)
    """Of a bonus that was sent, with fees and VAT."""
    seen_before: Mapped[int | None]
    """How many of its kind Prolific had when it was sent. One more than that settles a doubt."""
    error: Mapped[str | None]
