"""Listing imports, undoing them, and clearing away those that never committed."""

from collections.abc import Collection, Mapping
from datetime import timedelta
from typing import Any

from sqlalchemy import delete, exists, select, update
from sqlalchemy.orm import Session

from ciphe.judgments import Verdict
from ciphe.service import clock
from ciphe.service.errors import Conflict, NotFound
from ciphe.service.imports import batches, prolific_exports
from ciphe.service.people import states
from ciphe.service.storage.database import Database
from ciphe.service.storage.import_models import Import, ImportedSubmission
from ciphe.service.storage.models import Event, Identity, Participant, Source, StoredJudgment, Study
from ciphe.service.study import studies

STALLED_AFTER = timedelta(hours=1)


def every(session: Session, study: Study) -> list[Import]:
    """Return the study's imports, oldest first."""
    committed = select(Import).where(Import.study_id == study.id, Import.committed_at.is_not(None))
    return list(session.scalars(committed.order_by(Import.number)))


def get(session: Session, study: Study, number: int) -> Import:
    """Raises NotFound, naming the imports that there are."""
    imports = {each.number: each for each in every(session, study)}
    if number not in imports:
        listed = ", ".join(map(str, imports)) or "none"
        raise NotFound(f"The study “{study.name}” has no import {number}. Its imports are: {listed}.")
    return imports[number]


def next_number(session: Session, study: Study) -> int:
    """Return a number that no import has had, so that an old request to undo one cannot hit another."""
    recorded = session.scalars(select(Event.value).filter_by(study_id=study.id, subject="import"))
    present = session.scalars(select(Import.number).filter_by(study_id=study.id))
    return max([0, *(int(value) for value in recorded if value.isdigit()), *present]) + 1


def undoing_order(session: Session, study: Study, numbers: Collection[int]) -> list[int]:
    """Return the imports that must be undone to be rid of these, in the order in which they can be."""
    needed = set(numbers)
    for each in every(session, study):
        if needed.intersection(each.builds_on):
            needed.add(each.number)
    return sorted(needed, reverse=True)


def undo(database: Database, study_name: str, number: int, actor: str) -> dict[str, Any]:
    """Remove what an import added, and return its summary. Raises NotFound or Conflict."""
    with database.write() as session:
        study = studies.get(session, study_name)
        drop_unfinished(session, study)
        record = get(session, study, number)
        if later := [each.number for each in every(session, study) if number in each.builds_on]:
            raise Conflict(
                f"Import {later[-1]} holds some of the same people as import {number}. Undo it first."
            )

        earlier = {int(id): state for id, state in record.earlier_states.items()}
        for participant in session.scalars(select(Participant).where(Participant.id.in_(earlier))).all():
            if not participant.withdrawn_at:
                set_state(session, participant, earlier[participant.id], f"import {number} was undone")
        record.committed_at, record.dropped_at = None, clock.now()
        set_source(session, record, Source.PENDING_IMPORT)
        studies.record(
            session, study, "import", f"{number} undone", actor, ", ".join(record.summary["files"])
        )
        studies.request_sync(session, study)
    clear_dropped(database)
    return record.summary


def set_source(session: Session, record: Import, source: Source) -> None:
    """Show or hide the participants whom an import brought, but for any who withdrew.

    Those stay, without answers, so that importing the file again cannot bring their answers back.
    """
    theirs = update(Participant).filter_by(study_id=record.study_id, import_id=record.id)
    connection = session.connection()
    connection.execute(theirs.values(source=source).filter_by(withdrawn_at=None))
    connection.execute(theirs.values(import_id=None).where(Participant.withdrawn_at.is_not(None)))


def set_state(session: Session, participant: Participant, state: Mapping[str, Any], reason: str) -> None:
    """Apply the screening and seating of someone whose pages changed. An admin's verdict stands."""
    for column in state.keys() - {"verdict"}:
        setattr(participant, column, state[column])
    if not participant.decided_by and participant.verdict != state["verdict"]:
        states.set_verdict(session, participant, Verdict(state["verdict"]), states.SCREENING, reason)


def drop_unfinished(session: Session, study: Study) -> None:
    """Take the study's lock, and stop any import that has not committed."""
    studies.lock(session, study)
    unfinished = update(Import).filter_by(study_id=study.id, committed_at=None, dropped_at=None)
    session.execute(unfinished.values(dropped_at=clock.now()))


def clear_dropped(database: Database) -> None:
    """Delete the rows of imports that were undone, stopped or have stalled. Safe to call at any time."""
    stalled = Import.committed_at.is_(None) & (Import.started_at < clock.now() - STALLED_AFTER)
    with database.read() as session:
        if not session.scalar(select(exists().where(Import.dropped_at.is_not(None) | stalled))):
            return
    with database.write() as session:
        session.execute(update(Import).where(stalled).values(dropped_at=clock.now()))
    more = True
    while more:
        with batches.turn(database) as session:
            dropped = select(Import).where(Import.dropped_at.is_not(None)).order_by(Import.id).limit(1)
            record = session.scalar(dropped.with_for_update(key_share=True))
            if more := record is not None:
                _delete_some(session, record)


def _delete_some(session: Session, record: Import) -> None:
    def some(table: Any, limit: int) -> list[int]:
        return list(session.scalars(select(table.id).filter_by(import_id=record.id).limit(limit)))

    connection = session.connection()
    if ids := some(ImportedSubmission, batches.STATUSES):
        for id in ids:
            prolific_exports.revert(session, session.get_one(ImportedSubmission, id))
    elif ids := some(StoredJudgment, 2 * batches.ROWS):
        connection.execute(delete(StoredJudgment).where(StoredJudgment.id.in_(ids)))
    elif ids := some(Participant, batches.ROWS):
        connection.execute(
            delete(Identity).where(Identity.participant_id.in_(ids), Identity.submission.is_(None))
        )
        connection.execute(delete(Participant).where(Participant.id.in_(ids)))
    else:
        session.delete(record)
