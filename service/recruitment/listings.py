"""Applying a list of Prolific's submissions to the people of a study."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session, joinedload

from adapters.prolific import values
from service import participants, states
from service.storage.models import Identity, Payment, Source, Study

COPIED = ("person", "status", "code", "started_at", "completed_at", "return_requested")


def copy(submission: values.Submission) -> tuple[Any, ...]:
    return (
        submission.participant_id,
        Payment[submission.status.name],
        submission.code,
        submission.started_at,
        submission.completed_at,
        submission.return_requested,
    )


def store(
    session: Session, study: Study, keys: Sequence[str], listed: Mapping[str, values.Submission]
) -> None:
    query = select(Identity).where(Identity.study_id == study.id, Identity.submission.in_(keys))
    known = {
        each.submission: each for each in session.scalars(query.options(joinedload(Identity.participant)))
    }
    for key in keys:
        identity, submission = known.get(key), listed.get(key)
        if identity and (submission is None or submission.participant_id != identity.person):
            _disown(session, identity)
            if submission:  # They came with someone else's submission. Leave it to its owner.
                identity.submission = None
                session.flush()
                identity = None
        if submission is None:
            continue
        identity = identity or Identity(study_id=study.id, submission=key)
        for name, value in zip(COPIED, copy(submission), strict=True):
            setattr(identity, name, value)
        session.add(identity)
        if (participant := identity.participant) and identity.status:
            if identity.status == Payment.REJECTED and participant.payment != Payment.REJECTED:
                participants.fail_as_rejected(session, participant, states.PROLIFIC)
            states.set_unlisted(session, participant, False)
            states.set_payment(session, participant, identity.status, "listed by Prolific")


def _disown(session: Session, identity: Identity) -> None:
    identity.status = None
    if identity.participant and identity.participant.source == Source.PROLIFIC:
        states.set_unlisted(session, identity.participant, True)
