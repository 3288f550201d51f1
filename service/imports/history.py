"""Listing and undoing imports."""

from collections.abc import Collection, Mapping
from typing import Any

from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from ciphe.judgments import Verdict
from ciphe.service.errors import Conflict, NotFound
from ciphe.service.goals.advancing import advance
from ciphe.service.imports import prolific_exports
from ciphe.service.people import states
from ciphe.service.storage.database import Database
from ciphe.service.storage.import_models import Import
from ciphe.service.storage.models import Event, Identity, Participant, StoredJudgment, Study
from ciphe.service.study import studies
from ciphe.service.study.transactions import writing


def every(session: Session, study: Study) -> list[Import]:
    """Return the study's imports, oldest first."""
    return list(session.scalars(select(Import).filter_by(study_id=study.id).order_by(Import.number)))


def get(session: Session, study: Study, number: int) -> Import:
    """Return an import by its number. Raises NotFound, naming the imports that there are."""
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


def last_change(session: Session, study: Study) -> int | None:
    """Return the id of the event of the study's last import or undo."""
    return session.scalar(select(func.max(Event.id)).filter_by(study_id=study.id, subject="import"))


def undoing_order(session: Session, study: Study, numbers: Collection[int]) -> list[int]:
    """Return the imports that must be undone to be rid of these, in the order in which they can be."""
    needed = set(numbers)
    for each in every(session, study):
        if needed.intersection(each.builds_on):
            needed.add(each.number)
    return sorted(needed, reverse=True)


def undo(database: Database, study_name: str, number: int, actor: str) -> dict[str, Any]:
    """Remove what an import added, and return its summary. Raises NotFound or Conflict."""
    with writing(database, study_name) as (session, study):
        studies.lock(session, study)
        record = get(session, study, number)
        if later := [each.number for each in every(session, study) if number in each.builds_on]:
            shared = "ratings or people" if record.summary.get("ratings") else "people"
            raise Conflict(
                f"Import {later[-1]} holds some of the same {shared} as import {number}. Undo it first."
            )

        if record.earlier_states or record.summary["submissions"]:
            people = states.lock_all(session, study.id)
            for id, state in record.earlier_states.items():
                if not people[int(id)].withdrawn_at:
                    set_state(session, people[int(id)], state, f"import {number} was undone")
            prolific_exports.take_back(session, record)
        _delete(session, record)
        studies.record(
            session, study, "import", f"{number} undone", actor, ", ".join(record.summary["files"])
        )
        studies.request_sync(session, study)
    advance(database, study_name)
    return record.summary


def _delete(session: Session, record: Import) -> None:
    """Delete an import with its judgments and the participants whom it brought.

    Any who withdrew stay, without answers, so that importing the file again cannot bring their answers back.
    """
    session.flush()
    connection = session.connection()
    theirs = (Participant.study_id == record.study_id) & (Participant.import_id == record.id)
    withdrawn = update(Participant).where(theirs, Participant.withdrawn_at.is_not(None))
    connection.execute(withdrawn.values(import_id=None))
    connection.execute(delete(StoredJudgment).filter_by(import_id=record.id))
    ids = select(Participant.id).where(theirs)
    connection.execute(delete(Identity).filter_by(submission=None).where(Identity.participant_id.in_(ids)))
    connection.execute(delete(Participant).where(theirs))
    session.delete(record)


def set_state(session: Session, participant: Participant, state: Mapping[str, Any], reason: str) -> None:
    """Apply the screening and seating of someone whose pages changed. An admin's verdict stands."""
    for column in state.keys() - {"verdict"}:
        setattr(participant, column, state[column])
    if not participant.decided_by and participant.verdict != state["verdict"]:
        states.set_verdict(session, participant, Verdict(state["verdict"]), states.SCREENING, reason)
