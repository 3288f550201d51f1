"""SQL conditions on submissions and their participants: who holds a place, and who has been paid."""

from datetime import timedelta
from enum import StrEnum
from typing import Any

from sqlalchemy import ColumnElement, Select, case, func, select
from sqlalchemy.orm import Session

from ciphe.adapters.prolific import status
from ciphe.adapters.prolific.status import REFILLED, SubmissionStatus
from ciphe.judgments import Verdict
from ciphe.service import clock
from ciphe.service.people.states import REAL
from ciphe.service.recruitment.places import Count
from ciphe.service.storage.models import Event, Identity, Participant, Progress, Source, Study
from ciphe.service.storage.prolific_models import Order, OrderKind, OrderState, ProlificLink
from ciphe.service.survey import seats

TIME_TO_RETURN = timedelta(minutes=10)
"""Whoever declines consent holds a place until they return it, which most do at once."""


def ordered(
    kinds: list[OrderKind], states: list[OrderState], *where: ColumnElement[bool]
) -> ColumnElement[bool]:
    """Whether there is such an order about the submission."""
    orders = select(Order.id).where(
        Order.identity_id == Identity.id, Order.kind.in_(kinds), Order.state.in_(states), *where
    )
    return orders.correlate_except(Order).exists()


def _on_record(*where: ColumnElement[bool]) -> ColumnElement[bool]:
    """Whether the participant's history has such a change."""
    changes = select(Event.id).where(Event.participant_id == Participant.id, *where)
    return changes.correlate_except(Event).exists()


WORKING = Identity.status.in_(status.WORKING)
KEEPS_PLACE = Identity.status.in_(status.KEEPS_PLACE)
PAID = Identity.status.in_(status.PAID)
AWAITING = Identity.status == SubmissionStatus.AWAITING_REVIEW

HAS_FINISHED = Participant.progress.is_not_distinct_from(Progress.FINISHED)
FINISHER = HAS_FINISHED & REAL & ~Participant.unlisted
UNFINISHED = AWAITING & ~HAS_FINISHED


class Pay(StrEnum):
    """Whether a finisher has been paid, and if not, why."""

    PAID = "paid"
    PAID_BY_BONUS = "paid_by_bonus"
    AWAITING_APPROVAL = "awaiting_approval"
    """The sync approves them once they submit. Without a token, the admin does."""
    HELD = "held"
    """An admin asked for a return or a rejection, which has not happened."""
    OWED = "owed"
    """The sync cannot approve them: they gave up their place, or are not in the linked study."""
    REJECTED = "rejected"


PAYMENTS = [OrderKind.BONUS, OrderKind.OWED_PAY]
REFUSALS = [OrderKind.REJECTION, OrderKind.RETURN_REQUEST]

_USABLE = Participant.verdict.is_not(None) & (Participant.verdict != Verdict.FAILED)
OVERRULED = _USABLE & _on_record(Event.subject == "verdict", Event.at > Order.created_at)
"""Whether a verdict since an order has taken the answers into the scores, so that they must be paid for."""

PAY_SENT = ordered([OrderKind.OWED_PAY], [OrderState.IN_DOUBT, OrderState.DONE])
_BONUS_SENT = ordered([OrderKind.OWED_PAY], [OrderState.IN_DOUBT, OrderState.DONE], Order.cost > 0)
# The history, unlike an order, is still tied to the participant once the ids are erased.
_OWED_PAY_DONE = ordered([OrderKind.OWED_PAY], [OrderState.DONE]) | _on_record(
    Event.subject == OrderKind.OWED_PAY.value, Event.value.endswith(OrderState.DONE.value)
)
_STATUS = func.coalesce(Identity.status, Participant.payment)
# A rejection fails a finisher, unless they had withdrawn. A usable verdict has therefore come since.
_REJECTION_OVERRULED = _USABLE & (Participant.withdrawn_at.is_(None) | Participant.decided_by.is_not(None))
_LINKED = select(ProlificLink.prolific_id).where(ProlificLink.study_id == Identity.study_id).scalar_subquery()
IN_LINKED_STUDY = _LINKED.is_(None) | Identity.prolific_study.is_not_distinct_from(_LINKED)
"""False for a pilot's submissions, once another Prolific study is linked."""
_COUNTED_UNLISTED = Participant.counted & _STATUS.is_(None)
_FROM_PROLIFIC = (
    (Participant.source == Source.PROLIFIC) | Identity.submission.is_not(None) | _STATUS.is_not(None)
)

PAY = case(
    (~(FINISHER & _FROM_PROLIFIC) | Participant.id.is_(None), None),
    (_STATUS.in_(status.PAID), Pay.PAID.value),
    (ordered([OrderKind.OWED_PAY], [OrderState.DONE], Order.cost > 0), Pay.PAID_BY_BONUS.value),
    (_OWED_PAY_DONE, Pay.PAID.value),
    ((_STATUS == SubmissionStatus.REJECTED) & ~_REJECTION_OVERRULED, Pay.REJECTED.value),
    (_STATUS.in_(REFILLED) | PAY_SENT, Pay.OWED.value),
    (ordered(REFUSALS, list(OrderState), ~OVERRULED), Pay.HELD.value),
    (_COUNTED_UNLISTED | ~IN_LINKED_STUDY, Pay.OWED.value),
    else_=Pay.AWAITING_APPROVAL.value,
)
"""The `Pay` of a finisher from Prolific, and null for anyone else. It needs Participant and Identity."""
UNSETTLED = PAY.in_([Pay.AWAITING_APPROVAL.value, Pay.HELD.value, Pay.OWED.value])


def shown_payment(payment: SubmissionStatus | None, pay: str | None) -> SubmissionStatus | Pay | None:
    """Return Prolific's status, unless that hides that the person was paid in another way."""
    paid_otherwise = pay in (Pay.PAID, Pay.PAID_BY_BONUS) and payment not in status.PAID
    return Pay(str(pay)) if paid_otherwise else payment


def people(study: Study, *columns: Any) -> Select[*tuple[Any, ...]]:
    """Select from a study's participants, each with their identity unless that was erased."""
    return (
        select(*columns).select_from(Participant).outerjoin(Identity).where(Participant.study_id == study.id)
    )


def pay_of(session: Session, identity: Identity) -> Pay | None:
    """Return `PAY` for one submission."""
    theirs = select(PAY).select_from(Identity).outerjoin(Participant).where(Identity.id == identity.id)
    found = session.scalar(theirs)
    return Pay(found) if found else None


def of(study: Study, *columns: Any) -> Select[*tuple[Any, ...]]:
    """Select from a study's submissions, each with its participant if its owner ever came."""
    return (
        select(*columns)
        .select_from(Identity)
        .outerjoin(Participant, Participant.id == Identity.participant_id)
        .where(Identity.study_id == study.id, Identity.submission.is_not(None))
    )


def tally(session: Session, study: Study, *groups: ColumnElement[bool]) -> list[int]:
    """Count the submissions in each group, leaving out a pilot's."""
    counts = of(study, *(func.count(case((group, 1))) for group in groups)).where(IN_LINKED_STUDY)
    return list(session.execute(counts).one())


def count(session: Session, study: Study, *, linked: bool) -> Count:
    """Count what decides how many places the study needs.

    Without a link, nothing confirms a submission, so every finisher is taken to hold a place.
    """
    just_now = Identity.completed_at.is_not(None) & (Identity.completed_at > clock.now() - TIME_TO_RETURN)
    returning = UNFINISHED & Identity.return_requested & just_now
    rejecting = ordered([OrderKind.REJECTION], [OrderState.WAITING], ~OVERRULED)
    placeless = Identity.status.in_(REFILLED) | _COUNTED_UNLISTED
    on_top = (placeless & (PAY != Pay.REJECTED)) | _BONUS_SENT
    unconfirmed = Identity.status.is_(None) & ~Participant.counted
    finishing = FINISHER & (WORKING if linked else WORKING | unconfirmed)
    submitted, working, lapsed = tally(
        session, study, KEEPS_PLACE & ~returning & ~rejecting, finishing, on_top
    )
    return Count(submitted, working, seats.wanted(session, study), lapsed)
