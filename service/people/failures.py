"""Why people failed, and the seats that keep failing them."""

from collections import defaultdict
from enum import StrEnum

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session, load_only

from ciphe.adapters.prolific.status import SubmissionStatus
from ciphe.judgments import Verdict
from ciphe.service.people.states import REAL, STANDING, Standing
from ciphe.service.storage.models import Participant, Source, Study

DUPLICATE = "duplicate"
"""The rule that fails someone who already counts through another record."""

# With one junk participant in five, chance brings five failures in a row to one seat in 3,000.
FAILURES_TO_BLOCK = 5
ANY_FAILURES_TO_BLOCK = 8
_CARELESS = {"empty_names", "excluded_everything"}
"""A bad control brings neither about, so people who broke these rules count only towards the higher limit."""


class Cause(StrEnum):
    INSTRUCTIONS = "instruction failure"
    DUPLICATE = "had already taken part"
    REJECTED = "rejected on Prolific"
    ADMIN = "failed by an admin"
    FILE = "failed in the imported file"


def every(session: Session, study: Study, *where: ColumnElement[bool]) -> list[Participant]:
    """Return those who failed, in order of arrival."""
    p = Participant
    needed = load_only(p.pseudonym, p.condition, p.seat, p.findings, p.payment, p.decided_by)
    return list(session.scalars(select(p).options(needed).where(_failed(study), *where).order_by(p.id)))


def _failed(study: Study) -> ColumnElement[bool]:
    ours = (Participant.study_id == study.id) & REAL
    return ours & (Participant.verdict == Verdict.FAILED) & STANDING.in_([Standing.FAILED.value])


def cause(participant: Participant) -> Cause:
    """Return why someone failed."""
    if broken := _broken_rules(participant):
        return Cause.DUPLICATE if broken == {DUPLICATE} else Cause.INSTRUCTIONS
    if participant.payment == SubmissionStatus.REJECTED:
        return Cause.REJECTED
    return Cause.ADMIN if participant.decided_by else Cause.FILE


def _broken_rules(participant: Participant) -> set[str]:
    return {finding.rule for finding in participant.findings if finding.fails}


def by_failing_seat(session: Session, study: Study) -> dict[int, list[Participant]]:
    """Return the seats that have failed too many people since they were last reopened, with those people."""
    p = Participant
    counted = p.source != Source.IMPORT
    if study.seats_reopened_at:
        counted &= p.finished_at > study.seats_reopened_at
    # This runs at every arrival, so it loads only the people of seats that may be over a limit.
    suspect = select(p.seat).where(_failed(study)).group_by(p.seat).having(func.count() >= FAILURES_TO_BLOCK)
    by_seat = defaultdict(list)
    for participant in every(session, study, counted, p.seat.in_(suspect)):
        if participant.seat is not None and cause(participant) is Cause.INSTRUCTIONS:
            by_seat[participant.seat].append(participant)
    return {seat: theirs for seat, theirs in by_seat.items() if _are_too_many(theirs)}


def _are_too_many(failed: list[Participant]) -> bool:
    careful = sum(not _broken_rules(participant) & _CARELESS for participant in failed)
    return careful >= FAILURES_TO_BLOCK or len(failed) >= ANY_FAILURES_TO_BLOCK
