"""Lists of participants."""

from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, func, select, true
from sqlalchemy.orm import Session

from ciphe.adapters.prolific.status import SubmissionStatus
from ciphe.judgments import Verdict
from ciphe.screening import Finding
from ciphe.service.people import lookup, states
from ciphe.service.people.states import REAL, STANDING, Standing
from ciphe.service.recruitment import submissions
from ciphe.service.recruitment.submissions import Pay
from ciphe.service.storage.models import Identity, Participant, Progress, Source, Study


class Person(NamedTuple):
    """A participant with their ids, standing and pay, as every list and page shows them."""

    pseudonym: str
    person: str | None
    """Their Prolific id, invited name or imported id, until the study's ids are erased."""
    submission: str | None
    source: Source
    simulated: bool
    standing: Standing
    progress: Progress
    verdict: Verdict | None
    payment: SubmissionStatus | Pay | None
    pay: Pay | None
    decided_by: str | None
    findings: list[Finding]
    screened: bool
    """Whether `findings` is complete."""
    condition: str | None
    seat: int | None
    """Counted from 1."""
    pages: int
    pages_saved: int
    retake: list[int]
    arrived_at: datetime
    last_seen_at: datetime
    finished_at: datetime | None

    @property
    def evidence(self) -> str:
        return "; ".join(finding.evidence for finding in self.findings)


class Listing(NamedTuple):
    people: list[Person]
    total: int


def search(
    session: Session,
    study: Study,
    *,
    standing: Standing | None = None,
    condition: str | None = None,
    q: str | None = None,
    offset: int = 0,
    limit: int | None,
) -> Listing:
    """Return those who match, newest first.

    `q` is any part of a pseudonym, an id or an invited name, in any letter case, or a whole imported address.
    """
    where: ColumnElement[bool] = true()
    if standing:
        where &= STANDING.in_([standing.value])
    if condition:
        where &= Participant.condition == condition
    if q:
        found = _matching(session, study, where, q)
        shown = Participant.id.in_(found[offset:][:limit])
        return Listing(_list(session, study, shown, 0, None).people, len(found))
    return _list(session, study, where, offset, limit)


def _matching(session: Session, study: Study, where: ColumnElement[bool], q: str) -> list[int]:
    """Return the ids of the participants whom `q` matches, newest first."""
    rows = session.execute(
        submissions.people(study, Participant.id, Participant.pseudonym, Identity.person, Identity.submission)
        .where(REAL, where)
        .order_by(Participant.id.desc())
    )
    parts = lookup.stored_forms(study, q)
    return [id for id, *names in rows if any(p in lookup.folded(n) for n in names if n for p in parts)]


def working(session: Session, study: Study, limit: int) -> Listing:
    return _list(session, study, states.is_live(), 0, limit)


def retaking(session: Session, study: Study, limit: int) -> Listing:
    asked = (Participant.attempt > 1) & (func.json_array_length(Participant.retake) > 0)
    return _list(session, study, asked, 0, limit)


def one(session: Session, participant: Participant) -> Person:
    return _list(session, participant.study, Participant.id == participant.id, 0, 1).people[0]


def simulated(session: Session, study: Study) -> set[str]:
    """Return the pseudonyms to mark as simulated."""
    return set(session.scalars(select(Participant.pseudonym).filter_by(study_id=study.id, simulated=True)))


def _list(
    session: Session, study: Study, where: ColumnElement[bool], offset: int, limit: int | None
) -> Listing:
    columns = Participant, Identity.person, Identity.submission, STANDING, submissions.PAY
    rows = submissions.people(study, *columns).where(REAL, where)
    total = session.scalar(rows.with_only_columns(func.count(Participant.id))) or 0
    page = session.execute(rows.order_by(Participant.id.desc()).offset(offset).limit(limit))
    return Listing([_person(*row) for row in page], total)


def _person(
    p: Participant, person: str | None, submission: str | None, standing: str, pay: str | None
) -> Person:
    derived: dict[str, Any] = {
        "person": person,
        "submission": submission,
        "standing": Standing(standing),
        "payment": submissions.shown_payment(p.payment, pay),
        "pay": Pay(pay) if pay else None,
        "findings": p.findings,
        "screened": p.finished_at is not None and p.rules_version is not None,
        "seat": None if p.seat is None else p.seat + 1,
        "pages": len(p.pages) or p.pages_saved,  # Imported people were dealt no pages.
    }
    return Person(**{name: getattr(p, name) for name in Person._fields if name not in derived}, **derived)
