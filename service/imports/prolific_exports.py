"""Taking statuses and demography from Prolific's export, and unlisting those who are absent from it."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from ciphe.adapters.formats import Contents, SubmissionRow
from ciphe.adapters.prolific.status import KEEPS_PLACE, REFILLED, SubmissionStatus
from ciphe.demography import Profile
from ciphe.errors import InputError
from ciphe.judgments import Verdict
from ciphe.service.imports.known_people import People
from ciphe.service.people import participants, states
from ciphe.service.recruitment import listings
from ciphe.service.storage.import_models import Import, ImportedSubmission
from ciphe.service.storage.models import Event, Identity, Participant, Progress, Source, Study
from ciphe.service.survey import seats
from ciphe.wording import counted

# An older export must not take a submission back to an earlier stage. Nothing follows an approval.
_STAGES = {
    SubmissionStatus.UNKNOWN: -1,
    SubmissionStatus.RESERVED: 0,
    SubmissionStatus.ACTIVE: 1,
    SubmissionStatus.AWAITING_REVIEW: 2,
    **dict.fromkeys(REFILLED, 3),
    SubmissionStatus.PARTIALLY_APPROVED: 4,
    SubmissionStatus.APPROVED: 5,
}
_UNDONE = "the import of Prolific's export was undone"


class Update(NamedTuple):
    row: SubmissionRow
    status: SubmissionStatus | None
    """`None` leaves it as it is."""
    profile: Profile
    absent: bool = False
    """The export should list this submission and does not, so `row` is not one of its own."""


def plan(
    session: Session,
    study: Study,
    contents: Contents,
    people: People,
    newcomers: Collection[str],
    notes: list[str],
) -> list[Update]:
    """Return what is new in the export, and add to `notes`. Raises `InputError` for another study's."""
    identities = {i.submission: i for theirs in people.identities.values() for i in theirs if i.submission}
    met = {person for person, theirs in people.identities.items() if any(i.participant_id for i in theirs)}
    matched = sum(
        row.participant_id in met or row.participant_id in newcomers for row in contents.submissions
    )
    recruited = any(known.source == Source.PROLIFIC for known in people.known.values())
    if recruited and not matched:
        cause = f"none of its submissions belongs to “{study.name}”. Is it the export of another study?"
        raise InputError(cause, contents.submissions[0].file)
    notes.append(
        f"{matched:,} of Prolific's {len(contents.submissions):,} submissions match a participant here."
    )
    synced = seats.synced_study(session, study)
    if synced:
        notes.append(
            "The linked study's statuses were left as they are, since they come from Prolific itself."
        )

    stored, profiles = _stored_profiles(session, study), contents.profiles
    updates, listed, borrowed = [], {}, []
    for row in sorted(contents.submissions, key=lambda row: claim_to_answers(_payment(row)), reverse=True):
        identity = identities.get(row.id)
        if identity and identity.person != row.participant_id:
            borrowed.append(identity)
            continue
        if identity:
            listed[identity] = row
        left_to_sync = synced and not (
            identity and identity.participant and identity.prolific_study != synced
        )
        earlier, status = identity.status if identity else None, _payment(row)
        stale = earlier is not None and _STAGES[status] < _STAGES[earlier]
        known = people.known.get(row.participant_id)
        profile = {} if known and known.withdrawn_at else profiles[row.participant_id]
        if identity and profile.items() <= stored[identity.id].items():
            profile = {}
        update = Update(row, None if left_to_sync or stale or status == earlier else status, profile)
        if update.status or update.profile:
            updates.append(update)
    return updates + _absences(session, study, contents.submissions, listed, borrowed, notes)


def _absences(
    session: Session,
    study: Study,
    rows: Sequence[SubmissionRow],
    listed: Mapping[Identity, SubmissionRow],
    borrowed: Collection[Identity],
    notes: list[str],
) -> list[Update]:
    """Return an update for each person who is shown to have no submission, and add to `notes`."""
    taken = _taken_after(study, rows, listed)
    absent, later = [], 0
    for identity in listings.missing(session, study, listed):
        if not identity.submission or not (participant := identity.participant):
            continue
        if identity in borrowed or (taken and participant.arrived_at < taken):
            unknown = SubmissionStatus.UNKNOWN
            row = SubmissionRow(identity.submission, identity.person, unknown, None, None, None, {}, "", 0)
            absent.append(Update(row, None, {}, absent=True))
        elif participant.progress == Progress.FINISHED:
            later += 1
    if absent:
        notes.append(
            f"Unlisted: {counted(len(absent), 'participant')} who came before the export was taken, but "
            "whom it lacks. They leave the scores and the list to pay, until a later export lists them."
        )
    if later:
        notes.append(
            f"Still counted: {counted(later, 'finisher')} whom the export lacks, but who may have come "
            f"after it was taken. If it is up to date, leave them out with `ciphe unlist {study.name}`, "
            "or on the dashboard's Participants page."
        )
    return absent


def _taken_after(
    study: Study, rows: Sequence[SubmissionRow], listed: Mapping[Identity, SubmissionRow]
) -> datetime | None:
    """Return the time of the last event that the export knows of, since it has no date of its own."""
    times = [time for row in rows for time in (row.started_at, row.completed_at, row.reviewed_at)]
    # A spreadsheet may have spoilt those, but whoever has submitted our code had finished here.
    codes = (None, study.settings.prolific.completion_code)
    times += [
        identity.participant.finished_at
        for identity, row in listed.items()
        if identity.participant and identity.participant.source == Source.PROLIFIC
        if row.status in KEEPS_PLACE and row.code in codes
    ]
    return max(filter(None, times), default=None)


def claim_to_answers(status: SubmissionStatus | None) -> tuple[bool, bool]:
    """Rank which submission is tied to a person's answers: one that kept its place, then a rejected one."""
    return status not in (None, SubmissionStatus.UNKNOWN, *REFILLED), status == SubmissionStatus.REJECTED


def earlier_imports(session: Session, study: Study) -> set[int]:
    """Return the numbers of the imports that held submissions."""
    imports = session.scalars(
        select(Import).where(Import.study_id == study.id, Import.committed_at.is_not(None))
    )
    return {each.number for each in imports if each.summary["submissions"]}


def stage(session: Session, record: Import, updates: Sequence[Update]) -> None:
    """Store the rows, and an identity for each. Neither shows in any result until the import commits."""
    persons = Identity.person.in_([update.row.participant_id for update in updates])
    submitted = Identity.submission.in_([update.row.id for update in updates])
    found = [
        identity
        for match in (persons, submitted)  # Apart, so that each uses its index.
        for identity in session.scalars(select(Identity).where(Identity.study_id == record.study_id, match))
    ]
    by_submission = {identity.submission: identity for identity in found}
    imported = {i.person: i for i in found if i.submission is None and i.invitation is None}
    staged = []
    for row, status, profile, absent in updates:
        identity = by_submission.get(row.id) or imported.pop(row.participant_id, None)
        identity = identity or Identity(study_id=record.study_id, person=row.participant_id)
        participant = identity.participant if status or absent else None
        values = {
            "earlier_unlisted": participant.unlisted if participant else None,
            "status": status,
            "earlier_status": identity.status,
            "introduced": identity.submission is None,
        }
        identity.submission = row.id
        session.add(identity)
        staged.append((identity, values | {"import_id": record.id, "profile": dict(profile)}))
    session.flush()
    rows = [values | {"identity_id": i.id, "participant_id": i.participant_id} for i, values in staged]
    session.connection().execute(insert(ImportedSubmission), rows)


def apply(session: Session, study_id: int, updates: Sequence[Update]) -> None:
    """Set the statuses of a committed import, and unlist the absent."""
    changes = {update.row.id: update for update in updates if update.status or update.absent}
    for identity in session.scalars(
        select(Identity).where(Identity.study_id == study_id, Identity.submission.in_(changes))
    ).all():
        row, status, *_ = changes[str(identity.submission)]
        if status:
            identity.code, identity.started_at, identity.completed_at = (
                row.code,
                row.started_at,
                row.completed_at,
            )
            listings.confirm(session, identity, status, "Prolific's export was imported")
        else:
            listings.unlist(session, identity, "absent from Prolific's export")


def revert(session: Session, row: ImportedSubmission) -> None:
    """Take a row back, except for what the study has since learnt in another way."""
    identity = session.get(Identity, row.identity_id) if row.identity_id else None
    session.delete(row)
    if identity is None:
        return
    if row.status and identity.status == row.status:
        if row.status == SubmissionStatus.REJECTED and identity.participant:
            _restore_verdict(session, identity.participant)
        _restore_status(session, identity, row.earlier_status)
    if row.earlier_unlisted is not None and identity.participant and identity.status is None:
        participants.set_unlisted(
            session, identity.participant, row.earlier_unlisted, states.SERVICE, _UNDONE
        )
    if row.introduced and identity.status is None:
        if identity.participant is None:
            session.delete(identity)
        elif identity.participant.source != Source.PROLIFIC:
            identity.submission = identity.code = identity.started_at = identity.completed_at = None


def _restore_verdict(session: Session, participant: Participant) -> None:
    """Give back the verdict from before a rejection, unless an admin has decided since."""
    if participant.decided_by != states.PROLIFIC:
        return
    verdicts = select(Event).filter_by(participant_id=participant.id, subject="verdict")
    earlier = session.scalar(verdicts.order_by(Event.id.desc()).offset(1).limit(1))
    if earlier is None or earlier.value == states.Standing.UNSCREENED:
        participant.decided_by = None
        participants.screen(session, participant)
        return
    decided = earlier.actor != states.SCREENING and earlier.value != Verdict.FLAGGED
    participant.decided_by = earlier.actor if decided else None
    states.set_verdict(session, participant, Verdict(earlier.value), earlier.actor, _UNDONE)


def _restore_status(session: Session, identity: Identity, status: SubmissionStatus | None) -> None:
    identity.status = status
    if identity.participant and status:
        states.set_payment(session, identity.participant, status, _UNDONE)
    elif identity.participant:
        identity.participant.payment = None
        states.record(session, identity.participant, "payment", "none", states.SERVICE, _UNDONE)


def _payment(row: SubmissionRow) -> SubmissionStatus:
    return row.status


def _stored_profiles(session: Session, study: Study) -> defaultdict[int | None, dict[str, str]]:
    rows = session.execute(
        select(ImportedSubmission.identity_id, ImportedSubmission.profile)
        .join(Import)
        .where(Import.study_id == study.id, Import.committed_at.is_not(None))
        .order_by(ImportedSubmission.id)
    )
    profiles: defaultdict[int | None, dict[str, str]] = defaultdict(dict)
    for identity, groups in rows:
        profiles[identity].update(groups)
    return profiles
