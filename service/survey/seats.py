"""Who gets which seat."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Sequence, Set
from datetime import datetime, timedelta
from enum import Enum, auto
from itertools import chain
from typing import NamedTuple

from sqlalchemy import ColumnElement, Select, case, exists, false, func, select, update
from sqlalchemy.orm import Session

from ciphe.adapters.prolific.status import REFILLED, SubmissionStatus
from ciphe.sampling import page_order
from ciphe.service import clock
from ciphe.service.errors import Conflict
from ciphe.service.people import failures, states
from ciphe.service.people.states import FILLS_SEAT, REAL
from ciphe.service.storage.database import config_of
from ciphe.service.storage.goal_models import StoredLook
from ciphe.service.storage.models import Identity, Participant, Progress, Source, Study
from ciphe.service.study import studies

SYNC_WAIT = timedelta(seconds=30)
INVITED_HOLD = timedelta(days=1)
"""How long a round of a goal waits for an invited person. A fixed design waits for ever."""


class Holders(NamedTuple):
    finished: int
    """Those who fill the seat. More than one is over quota."""
    live: int


class Claim(Enum):
    SEATED = auto()
    WAITING = auto()
    FULL = auto()


def holders(session: Session, study: Study) -> dict[int, Holders]:
    """Return the seats that are filled or held, by id. All others are open."""
    counts = func.count(case((FILLS_SEAT, 1))), func.count(case((states.is_live(), 1)))
    rows = session.connection().execute(_held(study).add_columns(*counts).group_by(Participant.seat))
    return {seat: Holders(finished, live) for seat, finished, live in rows if seat is not None}


def _held(study: Study) -> Select[int | None]:
    return select(Participant.seat).where(_seated(study), FILLS_SEAT | states.is_live())


def _seated(study: Study) -> ColumnElement[bool]:
    return (Participant.study_id == study.id) & Participant.seat.is_not(None) & REAL


def offered(session: Session, study: Study) -> Set[int]:
    """Return the seats that take people, filled or not: all but those of the rounds that a look has closed.

    What an emptied seat of such a round would ask may be settled by now, so it is never filled again.
    """
    if study.settings.goal is None:
        return study.design.seats.keys()
    closed = session.scalar(select(func.max(StoredLook.round)).filter_by(study_id=study.id)) or 0
    return {seat for number, each in study.design.rounds.items() if number > closed for seat in each.seats}


def _unfilled(session: Session, study: Study) -> Set[int]:
    filled = select(Participant.seat).where(_seated(study), FILLS_SEAT)
    return offered(session, study) - set(session.connection().scalars(filled).all())


def unfilled(session: Session, study: Study) -> int:
    return len(_unfilled(session, study))


def any_open(session: Session, study: Study) -> bool:
    """Whether a newcomer would get a seat of their own."""
    taken = holders(session, study).keys() | blocked(session, study).keys()
    return bool(offered(session, study) - taken)


def blocked(session: Session, study: Study) -> dict[int, list[Participant]]:
    """Return the unfilled seats that keep failing people, and so take no more, with those people."""
    failing = failures.by_failing_seat(session, study)
    if not failing:
        return {}
    return {seat: failing[seat] for seat in sorted(failing.keys() & _unfilled(session, study))}


def reopen(session: Session, study: Study, actor: str) -> int:
    """Let the blocked seats take people again, and return how many there were. Raises Conflict if none."""
    studies.lock(session, study)
    if not (seats := blocked(session, study)):
        raise Conflict(f"The study “{study.name}” has no blocked seat.")
    study.seats_reopened_at = clock.now()
    studies.record(session, study, "seats", "reopened", actor, ", ".join(str(seat + 1) for seat in seats))
    studies.request_sync(session, study)
    return len(seats)


def wanted(session: Session, study: Study) -> int:
    """Count the seats to recruit for: those that are neither filled nor blocked."""
    return unfilled(session, study) - len(blocked(session, study))


def is_full(session: Session, study: Study) -> bool:
    """Whether no seat of a fixed design wants anyone."""
    # Seats are taken from the lowest id up. Until the highest has had a holder, there is no need to count.
    last = exists().where(Participant.study_id == study.id, Participant.seat == max(study.design.seats))
    return bool(session.scalar(select(last))) and not wanted(session, study)


def claim(session: Session, participant: Participant, identity: Identity) -> Claim:
    """Seat someone who has consented. The caller holds the study's lock, and calls again while they wait."""
    study = participant.study
    conditions = [identity.invited_condition] if identity.invited_condition else study.settings.conditions
    closed = blocked(session, study).keys()
    # Between rounds, someone whom Prolific has sent is still owed work, and gets that of the last round.
    current = offered(session, study) or study.design.rounds[max(study.design.rounds)].seats.keys()
    by_condition = {each: study.design.seats_by_condition[each].intersection(current) for each in conditions}

    # Only one of the records with a Prolific id can count, so they need only one seat.
    if participant.source == Source.PROLIFIC:
        same_id = (
            _held(study)
            .join(Identity)
            .where(Identity.study_id == study.id, Identity.person == identity.person)
        )
        if (theirs := session.scalar(same_id.limit(1))) is not None:
            return _seat(session, participant, theirs, "shared with another arrival under the same id")

    # Every condition has the same number of seats, so the least filled has the most open.
    taken = set(session.connection().scalars(_held(study)).all()) | closed
    if free := max((its_seats - taken for its_seats in by_condition.values()), key=len):
        return _seat(session, participant, min(free), "an open seat")

    # Prolific sends a replacement seconds after a return, often before we have heard of the return.
    if _awaits_sync(session, participant):
        return Claim.WAITING

    # A hold can have ended since the query above.
    held = defaultdict(lambda: Holders(0, 0), holders(session, study))
    eligible = sorted(chain(*by_condition.values()))
    if shared := [i for i in eligible if not held[i].finished and i not in closed]:
        idle = _last_seen(session, study)
        seat = min(shared, key=lambda i: (held[i].live, idle.get(i, clock.now())))
        return _seat(session, participant, seat, "shared, as no seat was open")

    if not participant.unlisted and (doubtful := sorted(in_doubt(session, study).intersection(eligible))):
        seat = _least_crowded(study, held, doubtful)
        return _seat(session, participant, seat, "shared, as Prolific has not confirmed its finishers")

    if holds_a_place(identity):
        # They are owed the work, even if only blocked seats are left to give it.
        usable = [i for i in eligible if i not in closed] or eligible
        return _seat(session, participant, _least_crowded(study, held, usable), "over quota")

    states.set_progress(session, participant, Progress.ABANDONED, states.SERVICE, "the study was full")
    return Claim.FULL


def holds_a_place(identity: Identity | None) -> bool:
    """Whether Prolific has confirmed that it sent this person, and expects to pay them."""
    return identity is not None and identity.status not in (None, SubmissionStatus.UNKNOWN, *REFILLED)


def in_doubt(session: Session, study: Study) -> set[int]:
    """Return the seats that are filled or blocked only by people whom the sync has yet to confirm."""
    finished = select(Participant.seat).where(_seated(study), Participant.progress == Progress.FINISHED)
    awaited = (
        select(Participant.id)
        .join(Identity)
        .where(Identity.study_id == study.id, awaits_list(session, study))
    )
    doubted = set(session.scalars(finished.where(Participant.id.in_(awaited))))
    settled = set(session.scalars(finished.where(FILLS_SEAT, Participant.id.not_in(awaited))))
    return {seat for seat in doubted - settled if seat is not None}


def awaits_list(session: Session, study: Study) -> ColumnElement[bool]:
    """Whether the next list that the sync reads will confirm or unlist someone. Needs `Identity` joined."""
    synced = synced_study(session, study)
    return states.UNCONFIRMED & Identity.prolific_study.is_not_distinct_from(synced) if synced else false()


def synced_study(session: Session, study: Study) -> str | None:
    """Return the id of the Prolific study whose submissions the sync reads, if there is one."""
    link = studies.prolific_link(session, study)
    return link.prolific_id if link and config_of(session).prolific_token else None


def can_sync(session: Session, study: Study) -> bool:
    return synced_study(session, study) is not None


def _awaits_sync(session: Session, participant: Participant) -> bool:
    link = studies.prolific_link(session, participant.study)
    if link is None or participant.source != Source.PROLIFIC or not can_sync(session, participant.study):
        return False
    arrived = participant.arrived_at
    if (link.listed_at and link.listed_at >= arrived) or clock.now() - arrived >= SYNC_WAIT:
        return False
    if link.sync_requested_at is None or link.sync_requested_at < arrived:
        studies.request_sync(session, participant.study)
    return True


def _last_seen(session: Session, study: Study) -> dict[int | None, datetime]:
    rows = session.execute(
        select(Participant.seat, func.max(Participant.last_seen_at))
        .where(Participant.study_id == study.id, REAL, states.is_live())
        .group_by(Participant.seat)
    )
    return {seat: seen for seat, seen in rows}  # noqa: C416  (A result is not a mapping.)


def _least_crowded(study: Study, held: dict[int, Holders], eligible: Sequence[int]) -> int:
    seats = study.design.seats
    people: Counter[str] = Counter()
    for seat, its_holders in held.items():
        people[seats[seat].condition] += sum(its_holders)
    return min(eligible, key=lambda i: (sum(held[i]), people[seats[i].condition]))


def _seat(session: Session, participant: Participant, seat: int, reason: str) -> Claim:
    participant.seat = seat
    deal_pages(participant, seat)
    if participant.source == Source.PROLIFIC:
        participant.hold_until = clock.now() + hold_time(session, participant.study)
    elif participant.study.settings.goal:
        participant.hold_until = clock.now() + INVITED_HOLD
    if participant.progress != Progress.ACTIVE:
        states.set_progress(session, participant, Progress.ACTIVE, states.SERVICE, "a seat became free")
    states.record(session, participant, "seat", str(seat + 1), states.SERVICE, reason)
    return Claim.SEATED


def deal_pages(participant: Participant, seat: int) -> None:
    study = participant.study
    work = study.design.seats[seat]
    participant.condition = work.condition
    participant.pages = page_order(work, study.design.samples, study.settings.design.first, random.Random())


def hold_time(session: Session, study: Study) -> timedelta:
    """Return Prolific's maximum allowed time, or else its formula for that."""
    link = studies.prolific_link(session, study)
    estimate = studies.minutes(study)
    return timedelta(minutes=(link and link.maximum_minutes) or 2 + 2 * estimate + 2 * math.sqrt(estimate))


def limit_invited_holds(session: Session, study: Study) -> None:
    """Start the hold of those who were invited and seated before the study had a goal."""
    unlimited = (Participant.source == Source.INVITATION) & Participant.hold_until.is_(None)
    at_work = update(Participant).where(_seated(study), unlimited, Participant.progress == Progress.ACTIVE)
    session.execute(at_work.values(hold_until=clock.now() + INVITED_HOLD))


def expire_holds(session: Session) -> None:
    """Record the holds that have run out. Their seats opened at that moment, and they may still finish."""
    expired = select(Participant).where(Participant.progress == Progress.ACTIVE, states.hold_expired())
    for participant in session.scalars(expired.with_for_update(key_share=True, skip_locked=True)).all():
        states.set_progress(session, participant, Progress.ABANDONED, states.SERVICE, "the hold expired")
