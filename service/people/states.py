"""A participant's progress, verdict and payment. They change here alone, on record with who and why."""

from enum import StrEnum

from sqlalchemy import ColumnElement, case, or_, select
from sqlalchemy.orm import Session

from ciphe.adapters.prolific.status import KEEPS_PLACE, REFILLED, SubmissionStatus
from ciphe.judgments import Verdict
from ciphe.service import clock
from ciphe.service.storage.models import Event, Identity, Participant, Progress, Source

# Who made a change, when it was not an admin.
PARTICIPANT = "participant"
PROLIFIC = "Prolific"
SCREENING = "screening"
SERVICE = "ciphe"

_LOCKED = "locked participants"


class Standing(StrEnum):
    """The states summed up in one word. Each participant has exactly one; they are the fields of `Flow`."""

    WITHDRAWN = "withdrawn"
    DECLINED = "declined"
    UNLISTED = "unlisted"
    ACTIVE = "active"
    ABANDONED = "abandoned"
    UNSCREENED = "unscreened"
    FAILED = "failed"
    FLAGGED = "flagged"
    ACCEPTED = "accepted"


STANDING = case(
    (Participant.withdrawn_at.is_not(None), Standing.WITHDRAWN.value),
    (Participant.progress == Progress.DECLINED, Standing.DECLINED.value),
    (Participant.unlisted, Standing.UNLISTED.value),
    (Participant.progress == Progress.ACTIVE, Standing.ACTIVE.value),
    (Participant.progress == Progress.ABANDONED, Standing.ABANDONED.value),
    (Participant.verdict.is_(None), Standing.UNSCREENED.value),
    (Participant.verdict == Verdict.FAILED, Standing.FAILED.value),
    (Participant.verdict == Verdict.FLAGGED, Standing.FLAGGED.value),
    else_=Standing.ACCEPTED.value,
)
SCORED = (Standing.FLAGGED.value, Standing.ACCEPTED.value)
"""The standings that count in the scores."""
FILLS_A_SEAT = (*SCORED, Standing.UNSCREENED.value)
"""Finished and not failed. Nobody is sent to replace someone whose verdict is still to come."""
REAL = Participant.source.in_([Source.PROLIFIC, Source.INVITATION]) | (
    (Participant.source == Source.IMPORT) & ~Participant.simulated & Participant.rater_model.is_(None)
)
"""Those who can hold a seat and count in the flow. Models and simulations cannot, but for the demo's."""
IS_SCORED = REAL & STANDING.in_(SCORED)
FILLS_SEAT = REAL & STANDING.in_(FILLS_A_SEAT)
UNCONFIRMED = (
    (Participant.source == Source.PROLIFIC)
    & Identity.status.is_(None)
    & ~Participant.unlisted
    & ~Participant.counted
)
"""Those whose Prolific ids nobody has yet confirmed or denied. It needs a join with `Identity`."""


def is_live() -> ColumnElement[bool]:
    """Whether a participant is at work, with a hold that has not expired."""
    unexpired = or_(Participant.hold_until.is_(None), Participant.hold_until > clock.now())
    return STANDING.in_([Standing.ACTIVE.value]) & unexpired


def hold_expired() -> ColumnElement[bool]:
    return Participant.hold_until <= clock.now()


_MAY_FOLLOW = {
    Progress.ACTIVE: {Progress.FINISHED, Progress.ABANDONED, Progress.DECLINED},
    Progress.ABANDONED: {Progress.ACTIVE, Progress.FINISHED, Progress.DECLINED},
    Progress.DECLINED: {Progress.ACTIVE},
    Progress.FINISHED: set(),
}


def set_progress(
    session: Session, participant: Participant, progress: Progress, actor: str, reason: str
) -> bool:
    """Set their progress, and return whether it changed. A late or repeated update is ignored."""
    _lock(session, participant, "progress")
    if progress not in _MAY_FOLLOW[participant.progress]:
        return False
    participant.progress = progress
    record(session, participant, "progress", progress, actor, reason)
    return True


def set_verdict(
    session: Session, participant: Participant, verdict: Verdict | None, actor: str, reason: str
) -> None:
    participant.verdict = verdict
    record(session, participant, "verdict", verdict or Standing.UNSCREENED, actor, reason)


def set_payment(session: Session, participant: Participant, payment: SubmissionStatus, reason: str) -> None:
    """Keep what Prolific confirmed, and open the seat of someone who has left."""
    _lock(session, participant, "payment")
    if participant.payment == payment:
        return
    participant.payment = payment
    record(session, participant, "payment", payment, PROLIFIC, reason)
    if left := why_left(payment):
        set_progress(session, participant, Progress.ABANDONED, PROLIFIC, left)


def why_left(status: SubmissionStatus | None) -> str | None:
    """Say how someone who has not finished here left, if their status on Prolific shows that they did."""
    if status and status in REFILLED:
        return status.label
    return "submitted without finishing" if status in KEEPS_PLACE else None


def set_unlisted(session: Session, participant: Participant, unlisted: bool, actor: str, reason: str) -> bool:
    """Set whether Prolific's list lacks them, and return whether that changed.

    Nobody is unlisted who was counted, or did not come by a Prolific link.
    """
    unlisted = unlisted and participant.source == Source.PROLIFIC and not participant.counted
    if participant.unlisted == unlisted:
        return False
    participant.unlisted = unlisted
    record(session, participant, "listing", "unlisted" if unlisted else "listed", actor, reason)
    return True


def record(
    session: Session, participant: Participant, subject: str, value: str, actor: str, reason: str
) -> None:
    """Add to the participant's history, in the transaction that makes the change."""
    session.add(
        Event(
            study_id=participant.study_id,
            participant_id=participant.id,
            at=clock.now(),
            actor=actor,
            subject=subject,
            value=str(value),
            reason=reason,
        )
    )


def lock_all(session: Session, study_id: int) -> dict[int, Participant]:
    """Lock a study's participants and return them by id, so that changing many takes no query for each."""
    everyone = select(Participant).filter_by(study_id=study_id).with_for_update(key_share=True)
    found = {each.id: each for each in session.scalars(everyone.execution_options(populate_existing=True))}
    session.info[_LOCKED] = found
    return found


def _lock(session: Session, participant: Participant, state: str) -> None:
    if participant.id in session.info.get(_LOCKED, ()):
        return
    session.flush()
    session.refresh(participant, [state], with_for_update={"key_share": True})
