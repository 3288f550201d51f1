"""Why people failed, and the seats that keep failing them."""

from collections import defaultdict
from collections.abc import Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from ciphe.adapters.prolific.status import SubmissionStatus
from ciphe.judgments import Verdict
from ciphe.screening import Finding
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


class Failure(NamedTuple):
    """Why one participant failed, and what that says of their seat."""

    pseudonym: str
    condition: str | None
    seat: int | None
    cause: Cause
    counts_against_seat: bool
    careless: bool


def every(session: Session, study: Study) -> list[Failure]:
    """Return a study's failures, in order of arrival."""
    p = Participant
    rows = session.execute(
        select(p.pseudonym, p.condition, p.seat, p.findings, p.payment, p.decided_by, p.source, p.finished_at)
        .where(p.study_id == study.id, p.verdict == Verdict.FAILED, REAL)
        .where(STANDING.in_([Standing.FAILED.value]))
        .order_by(p.id)
    )
    return [_failure(row, study) for row in rows]


def _failure(row: Any, study: Study) -> Failure:
    broken = {finding.rule for finding in map(Finding._make, row.findings) if finding.fails}
    if broken - {DUPLICATE}:
        cause = Cause.INSTRUCTIONS
    elif broken:
        cause = Cause.DUPLICATE
    elif row.payment == SubmissionStatus.REJECTED:
        cause = Cause.REJECTED
    else:
        cause = Cause.ADMIN if row.decided_by else Cause.FILE
    recent = study.seats_reopened_at is None or row.finished_at > study.seats_reopened_at
    against_seat = cause is Cause.INSTRUCTIONS and row.source != Source.IMPORT and recent
    return Failure(row.pseudonym, row.condition, row.seat, cause, against_seat, bool(broken & _CARELESS))


def by_failing_seat(failures: Sequence[Failure]) -> dict[int, list[Failure]]:
    """Return the seats that have failed too many people since they were last reopened, with those people."""
    by_seat = defaultdict(list)
    for failure in failures:
        if failure.seat is not None and failure.counts_against_seat:
            by_seat[failure.seat].append(failure)
    return {
        seat: theirs
        for seat, theirs in by_seat.items()
        if len(theirs) >= ANY_FAILURES_TO_BLOCK or sum(not f.careless for f in theirs) >= FAILURES_TO_BLOCK
    }
