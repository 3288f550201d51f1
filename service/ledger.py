"""The replacement ledger: each seat's holders and why they left, and the quotas and flow that they total."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from ciphe.answers import Flow
from service.states import FILLS_A_SEAT, REAL, STANDING, Standing
from service.storage.models import GAVE_UP_PLACE, ConsentText, Participant, Payment, Progress, Source, Study
from service.survey import seats


@dataclass(frozen=True)
class Quota:
    """One condition. Each seat is filled, active (someone is at work on it) or open."""

    condition: str
    seats: int
    filled: int
    active: int
    open: int
    failed: int
    replaced: int


class Holder(NamedTuple):
    pseudonym: str
    standing: Standing
    arrived_at: datetime
    left: str | None
    """Why they do not fill the seat; `None` if they do, or are still at work."""
    replaced_by: str | None
    over_quota: bool


class SeatHistory(NamedTuple):
    seat: int
    """Counted from 1."""
    condition: str
    holders: list[Holder]


def quotas(session: Session, study: Study) -> list[Quota]:
    every = study.layout.seats
    held = seats.holders(session, study)
    failures = _failures(session, study)
    total = Counter(seat.condition for seat in every)
    filled = Counter(every[i].condition for i, holders in held.items() if holders.finished)
    active = Counter(every[i].condition for i, holders in held.items() if not holders.finished)
    failed = Counter(condition for condition, _ in failures)
    replaced = Counter(condition for condition, seat in failures if seat in held and held[seat].finished)
    return [
        Quota(c, total[c], filled[c], active[c], total[c] - filled[c] - active[c], failed[c], replaced[c])
        for c in study.settings.conditions
    ]


def flow(session: Session, study: Study) -> Flow:
    """Return the participant flow that a paper reports."""
    standings = select(STANDING.label("standing")).where(Participant.study_id == study.id, REAL).subquery()
    counts = session.execute(select(standings.c.standing, func.count()).group_by(standings.c.standing))
    held = seats.holders(session, study)
    people = select(func.count()).where(Participant.study_id == study.id, REAL)
    by_screening = STANDING.in_([Standing.FAILED.value]) & Participant.decided_by.is_(None)
    return Flow(
        **dict(counts.all()),
        failed_screening=session.scalar(people.where(by_screening)),
        imported=session.scalar(people.where(Participant.source == Source.IMPORT)),
        replaced=sum(seat in held and held[seat].finished > 0 for _, seat in _failures(session, study)),
        over_quota=sum(max(holders.finished - 1, 0) for holders in held.values()),
    )


def consent_texts(session: Session, study: Study) -> list[str]:
    """Return the wordings that participants agreed to, in the order of their first use."""
    agreed = (
        select(ConsentText.text)
        .join(Participant, Participant.consent_version == ConsentText.version)
        .where(ConsentText.study_id == study.id, Participant.study_id == study.id, REAL)
        .where(Participant.progress != Progress.DECLINED)
        .group_by(ConsentText.text)
        .order_by(func.min(Participant.arrived_at))
    )
    return list(session.scalars(agreed))


def _failures(session: Session, study: Study) -> list[tuple[str | None, int | None]]:
    query = select(Participant.condition, Participant.seat).where(
        Participant.study_id == study.id, REAL, STANDING.in_([Standing.FAILED.value])
    )
    return list(session.execute(query))


def histories(session: Session, study: Study) -> list[SeatHistory]:
    """Return every seat that anyone has held, with its holders in order of arrival."""
    p = Participant
    rows = session.execute(
        select(p.seat, p.pseudonym, STANDING.label("standing"), p.payment, p.arrived_at, p.finished_at)
        .where(p.study_id == study.id, REAL, p.seat.is_not(None))
        .order_by(p.seat, p.arrived_at, p.id)
    )
    by_seat = defaultdict(list)
    for row in rows:
        by_seat[row.seat].append(row)

    ledger = []
    for seat, people in by_seat.items():
        finishers = [row for row in people if row.standing in FILLS_A_SEAT]
        first = min(finishers, key=lambda row: row.finished_at or row.arrived_at, default=None)
        holders = []
        for row in people:
            left = _why_left(Standing(row.standing), row.payment)
            replaced_by = first.pseudonym if left and first else None
            over_quota = row.standing in FILLS_A_SEAT and row is not first
            holders.append(
                Holder(row.pseudonym, Standing(row.standing), row.arrived_at, left, replaced_by, over_quota)
            )
        ledger.append(SeatHistory(seat + 1, study.layout.seats[seat].condition, holders))
    return ledger


def _why_left(standing: Standing, payment: Payment | None) -> str | None:
    if standing != Standing.ABANDONED:
        return {
            Standing.FAILED: "instruction failure",
            Standing.WITHDRAWN: "withdrew",
            Standing.UNLISTED: "not listed by Prolific",
        }.get(standing)
    if payment in GAVE_UP_PLACE:
        return str(payment).replace("_", " ")
    if payment in (Payment.AWAITING_REVIEW, Payment.APPROVED, Payment.PARTIALLY_APPROVED):
        return "submitted without finishing"
    return "hold expired"
