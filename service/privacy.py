"""Erasure: of a participant's answers, a study's outside ids, and old previews."""

import logging
from datetime import timedelta

from sqlalchemy import delete, exists, select
from sqlalchemy.orm import Session

from ciphe.errors import CipheError
from service import clock, participants, states, studies
from service.errors import Conflict
from service.imports.additions import forget_profile
from service.storage.database import leave_no_copy
from service.storage.models import Identity, Participant, Progress, Source, StoredJudgment, Study, StudyState

PREVIEW_LIFE = timedelta(days=1)

log = logging.getLogger("ciphe.privacy")


def withdraw(session: Session, participant: Participant, actor: str) -> None:
    """Erase someone's answers and open their seat. Whoever had finished is still owed their pay."""
    for record in [participant, *participants.other_records(session, participant)]:
        participants.lock(session, record)
        if not record.withdrawn_at:
            _erase_answers(session, record, actor)


def _erase_answers(session: Session, participant: Participant, actor: str) -> None:
    theirs = delete(StoredJudgment).filter_by(participant_id=participant.id)
    names = {name for name in session.scalars(theirs.returning(StoredJudgment.name)) if name}
    leave_no_copy(session)
    participant.withdrawn_at = clock.now()
    participant.findings = []
    participant.retake = []
    if participant.source != Source.PREVIEW:
        forget_profile(session, participant)
        forget_vectors(session, names)
        states.record(session, participant, "withdrawal", "withdrawn", actor, "answers erased")
        studies.request_sync(session, participant.study)
    states.set_progress(session, participant, Progress.ABANDONED, actor, "withdrew")


def forget_vectors(session: Session, names: set[str]) -> None:
    """Erase the embeddings of names that nobody else has given."""
    from ciphe import embeddings  # Only a worker that needs it loads NumPy.

    still_given = select(StoredJudgment.name).where(StoredJudgment.name.in_(names)).distinct()
    try:
        embeddings.forget(names.difference(session.scalars(still_given)))
    except CipheError as error:  # A damaged cache must not keep the answers themselves from being erased.
        log.error("%s", error)


def erase_ids(session: Session, study: Study, actor: str) -> None:
    """Erase a closed study's Prolific ids and invited names for good. Raises Conflict."""
    studies.lock(session, study)
    if study.state != StudyState.CLOSED:
        raise Conflict("Close the study first: without the ids, it cannot tell who has already taken part.")
    working = exists().where(
        Participant.study_id == study.id, Participant.source == Source.PROLIFIC, states.is_live()
    )
    if session.scalar(select(working)):
        raise Conflict("Some participants are still at work, and could not be paid without their ids.")
    session.execute(delete(Identity).filter_by(study_id=study.id))
    leave_no_copy(session)
    study.ids_erased_at = study.ids_erased_at or clock.now()
    studies.record(session, study, "ids", "erased", actor, "")


def forget_previews(session: Session) -> None:
    old = Participant.arrived_at < clock.now() - PREVIEW_LIFE
    session.execute(delete(Participant).where(Participant.source == Source.PREVIEW, old))
