"""Erasure: of a participant's answers, a study's outside ids, and old previews."""

from datetime import timedelta

from sqlalchemy import delete, exists, select
from sqlalchemy.orm import Session

from service import clock, participants, states, studies
from service.errors import Conflict
from service.imports.additions import forget_profile
from service.storage.database import leave_no_copy
from service.storage.models import Identity, Participant, Progress, Source, StoredJudgment, Study, StudyState

PREVIEW_LIFE = timedelta(days=1)


def withdraw(session: Session, participant: Participant, actor: str) -> None:
    """Erase someone's answers and open their seat. Whoever had finished is still owed their pay."""
    participants.lock(session, participant)
    if participant.withdrawn_at:
        return
    session.execute(delete(StoredJudgment).filter_by(participant_id=participant.id))
    forget_profile(session, participant)
    leave_no_copy(session)
    participant.withdrawn_at = clock.now()
    participant.findings = []
    participant.retake = []
    states.record(session, participant, "withdrawal", "withdrawn", actor, "answers erased")
    states.set_progress(session, participant, Progress.ABANDONED, actor, "withdrew")
    studies.request_sync(session, participant.study)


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
