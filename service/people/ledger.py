"""The replacement ledger: each seat's holders and why they left, and the quotas and flow that they total."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Set
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from ciphe import screening
from ciphe.adapters.prolific.status import SubmissionStatus
from ciphe.answers import Flow
from ciphe.judgments import Verdict
from ciphe.service.people import failures, states
from ciphe.service.people.failures import Cause
from ciphe.service.people.states import FILLS_A_SEAT, REAL, SCORED, STANDING, Standing
from ciphe.service.storage.models import ConsentText, Participant, Progress, Source, Study
from ciphe.service.survey import seats

_SCREENED = (*SCORED, Standing.FAILED.value)


@dataclass(frozen=True)
class Quota:
    """One condition. Each seat is filled, active (someone is at work on it) or open."""

    condition: str
    seats: int
    filled: int
    active: int
    open: int
    failed: int
    """Instruction failures."""
    replaced: int
    """Of those, the ones whose seat has been filled again."""


class Holder(NamedTuple):
    """One person's turn in a seat, and how it ended."""

    pseudonym: str
    standing: Standing
    left: str | None
    """Why they do not fill the seat; `None` if they do, or are still at work."""
    replaced_by: str | None
    over_quota: bool


class SeatHistory(NamedTuple):
    seat: int
    """Its id plus 1, which is how people see it."""
    condition: str
    holders: list[Holder]


class Seating(NamedTuple):
    """Who holds each seat and who has failed, from which quotas and the flow are both counted."""

    held: Mapping[int, seats.Holders]
    failed: list[Participant]
    offered: Set[int]


def seating(session: Session, study: Study) -> Seating:
    return Seating(
        seats.holders(session, study), failures.every(session, study), seats.offered(session, study)
    )


def quotas(study: Study, seated: Seating) -> list[Quota]:
    held = seated.held
    every = {id: study.design.seats[id] for id in {*seated.offered, *held}}
    failing = [each for each in seated.failed if failures.cause(each) is Cause.INSTRUCTIONS]
    total = Counter(seat.condition for seat in every.values())
    filled = Counter(every[i].condition for i, holders in held.items() if holders.finished)
    active = Counter(every[i].condition for i, holders in held.items() if not holders.finished)
    failed = Counter(each.condition for each in failing)
    replaced = Counter(each.condition for each in failing if _is_replaced(each, held))
    return [
        Quota(c, total[c], filled[c], active[c], total[c] - filled[c] - active[c], failed[c], replaced[c])
        for c in study.settings.conditions
    ]


def _is_replaced(failed: Participant, held: Mapping[int, seats.Holders]) -> bool:
    return failed.seat is not None and failed.seat in held and held[failed.seat].finished > 0


def flow(session: Session, study: Study, seated: Seating | None = None) -> Flow:
    """Return the participant flow that a paper reports. Pass `seated` if it has been read already."""
    p = Participant
    ours = (p.study_id == study.id) & REAL
    standings = select(STANDING.label("standing"), p.source, p.rules_version).where(ours).subquery()
    counts: Counter[str] = Counter()
    by_rules: Counter[int | None] = Counter()
    imported = 0
    for standing, source, rules, count in session.execute(
        select(standings, func.count()).group_by(*standings.c)
    ):
        counts[standing] += count
        imported += count if source == Source.IMPORT else 0
        by_rules[rules] += count if standing in _SCREENED else 0

    noted = (p.verdict != Verdict.ACCEPTED) | (func.json_array_length(p.findings) > 0)
    screened_here = STANDING.in_(_SCREENED) & (p.rules_version != screening.GIVEN)
    verdicts = session.execute(select(p.verdict, p.findings).where(ours, screened_here, noted)).all()
    flagged_for = Counter(f.rule for verdict, found in verdicts if verdict == Verdict.FLAGGED for f in found)

    held, failed, _ = seated or seating(session, study)
    return Flow(
        **counts,
        replaced=sum(_is_replaced(each, held) for each in failed),
        over_quota=sum(max(holders.finished - 1, 0) for holders in held.values()),
        failed_screening=sum(failures.cause(each) is Cause.INSTRUCTIONS for each in failed),
        imported=imported,
        earlier_rules=by_rules[screening.FIRST_RULES],
        given_verdicts=by_rules[screening.GIVEN],
        overruled=sum(verdict != screening.verdict(found) for verdict, found in verdicts),
        flagged_for=dict(sorted(flagged_for.items())),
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


def histories(session: Session, study: Study) -> list[SeatHistory]:
    """Return every seat that anyone has held, with its holders in order of arrival."""
    p = Participant
    revoked = ((p.source == Source.INVITATION) & states.hold_expired().is_not(True)).label("revoked")
    rows = session.execute(
        select(
            p.seat, p.pseudonym, STANDING.label("standing"), p.payment, p.arrived_at, p.finished_at, revoked
        )
        .where(p.study_id == study.id, REAL, p.seat.is_not(None))
        .order_by(p.seat, p.arrived_at, p.id)
    )
    by_seat = defaultdict(list)
    for row in rows:
        by_seat[row.seat].append(row)

    causes = {each.pseudonym: failures.cause(each).value for each in failures.every(session, study)}
    ledger = []
    for seat, people in by_seat.items():
        finishers = [row for row in people if row.standing in FILLS_A_SEAT]
        first = min(finishers, key=lambda row: row.finished_at or row.arrived_at, default=None)
        holders = []
        for row in people:
            left = causes.get(row.pseudonym) or _why_left(Standing(row.standing), row.revoked, row.payment)
            replaced_by = first.pseudonym if left and first else None
            over_quota = row.standing in FILLS_A_SEAT and row is not first
            holders.append(Holder(row.pseudonym, Standing(row.standing), left, replaced_by, over_quota))
        ledger.append(SeatHistory(seat + 1, study.design.seats[seat].condition, holders))
    return ledger


def _why_left(standing: Standing, revoked: bool, payment: SubmissionStatus | None) -> str | None:
    if standing != Standing.ABANDONED:
        return {
            Standing.WITHDRAWN: "withdrew",
            Standing.UNLISTED: "not listed by Prolific",
        }.get(standing)
    if left := states.why_left(payment):
        return left
    return "invitation revoked" if revoked else "hold expired"
