"""Where Prolific's submissions and our participants stand with each other. Each group is defined once."""

from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, Select, case, func, select
from sqlalchemy.orm import Session

from adapters.prolific import status
from service import clock
from service.recruitment.places import Count
from service.states import REAL
from service.storage.models import Identity, Participant, Payment, Progress, Study
from service.storage.prolific_models import Order, OrderKind, OrderState
from service.survey import seats

TIME_TO_RETURN = timedelta(minutes=10)
"""Whoever declines consent holds a place until they return it, which most do at once."""


def _among(statuses: frozenset[status.SubmissionStatus]) -> ColumnElement[bool]:
    return Identity.status.in_([Payment[each.name] for each in statuses])


def ordered(
    kinds: list[OrderKind], states: list[OrderState], *where: ColumnElement[bool]
) -> ColumnElement[bool]:
    """Whether there is such an order about the submission."""
    orders = select(Order.id).where(
        Order.identity_id == Identity.id, Order.kind.in_(kinds), Order.state.in_(states), *where
    )
    return orders.exists()


WORKING = _among(status.WORKING)
PAID = _among(status.PAID)
KEEPS_PLACE = _among(status.KEEPS_PLACE)
AWAITING = Identity.status == Payment.AWAITING_REVIEW

HAS_FINISHED = Participant.progress.is_not_distinct_from(Progress.FINISHED)
FINISHER = HAS_FINISHED & REAL & ~Participant.unlisted
LAPSED = FINISHER & _among(status.LAPSED)
MADE_GOOD = ordered([OrderKind.OWED_PAY], [OrderState.DONE])
PAID_BY_BONUS = ordered([OrderKind.OWED_PAY], [OrderState.IN_DOUBT, OrderState.DONE], Order.cost > 0)
OWED = LAPSED & ~MADE_GOOD
UNPAID = FINISHER & (Identity.status.is_(None) | WORKING | AWAITING | (Identity.status == Payment.UNKNOWN))
UNFINISHED = AWAITING & ~HAS_FINISHED


def of(study: Study, *columns: Any) -> Select[*tuple[Any, ...]]:
    """Select from a study's submissions, each with its participant if its owner ever came."""
    return (
        select(*columns)
        .select_from(Identity)
        .outerjoin(Participant, Participant.id == Identity.participant_id)
        .where(Identity.study_id == study.id, Identity.submission.is_not(None))
    )


def tally(session: Session, study: Study, *groups: ColumnElement[bool]) -> list[int]:
    return list(session.execute(of(study, *(func.count(case((group, 1))) for group in groups))).one())


def count(session: Session, study: Study, *, linked: bool) -> Count:
    """Without a link, nothing confirms a submission, so every finisher is taken to hold a place."""
    just_now = Identity.completed_at.is_not(None) & (Identity.completed_at > clock.now() - TIME_TO_RETURN)
    returning = UNFINISHED & Identity.return_requested & just_now
    rejecting = ordered([OrderKind.REJECTION], [OrderState.WAITING])
    finishing = FINISHER & (WORKING if linked else WORKING | Identity.status.is_(None))
    submitted, working, lapsed = tally(
        session, study, KEEPS_PLACE & ~returning & ~rejecting, finishing, LAPSED | PAID_BY_BONUS
    )
    return Count(submitted, working, seats.wanted(session, study), lapsed)
