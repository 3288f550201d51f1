"""From a link to a participant: who has come, whether they may start, and their consent."""

import random
import re
from dataclasses import dataclass
from enum import StrEnum

from sqlalchemy import select
from sqlalchemy.orm import Session

from ciphe import instrument
from ciphe.errors import CipheError
from service import clock, participants, states, studies
from service.storage.models import (
    GAVE_UP_PLACE,
    ConsentText,
    Identity,
    Participant,
    Progress,
    Source,
    Study,
    StudyState,
)
from service.survey import seats

_PROLIFIC_ID = re.compile(r"[0-9a-f]{24}")


class Refusal(StrEnum):
    BROKEN_LINK = "broken_link"
    PLACEHOLDER = "placeholder"
    WRONG_STUDY = "wrong_study"
    OTHER_SUBMISSION = "other_submission"
    GAVE_UP = "gave_up"
    FULL = "full"
    PAUSED = "paused"
    CLOSED = "closed"


class TurnedAway(CipheError):
    def __init__(self, refusal: Refusal, study: Study | None = None) -> None:
        super().__init__(refusal)
        self.refusal = refusal
        self.contact = study.settings.survey.contact if study else None


@dataclass(frozen=True)
class Arrival:
    """Someone who has opened a valid link."""

    study: Study
    source: Source
    identity: Identity | None = None
    """Not stored until they answer the consent question; a preview has none."""
    preview_condition: str | None = None

    @property
    def participant(self) -> Participant | None:
        return self.identity.participant if self.identity else None

    @property
    def has_consented(self) -> bool:
        return self.participant is not None and self.participant.progress != Progress.DECLINED


def from_prolific(
    session: Session, key: str, person: str, prolific_study: str, submission: str, *, lock: bool
) -> Arrival:
    """Check the three parameters of a Prolific link. Raises TurnedAway."""
    study = _study(session, key)
    ids = person, prolific_study, submission = [
        v.strip().lower() for v in (person, prolific_study, submission)
    ]
    if any("{" in value or "%" in value for value in ids):
        raise TurnedAway(Refusal.PLACEHOLDER, study)
    if not all(ids):
        raise TurnedAway(Refusal.BROKEN_LINK, study)
    if not (_PROLIFIC_ID.fullmatch(person) and _PROLIFIC_ID.fullmatch(submission)):
        return Arrival(study, Source.PREVIEW)  # Prolific's own preview sends dummy ids.

    if lock:
        studies.lock(session, study)
    link = studies.prolific_link(session, study)
    if link and link.prolific_id and link.prolific_id != prolific_study:
        raise TurnedAway(Refusal.WRONG_STUDY, study)

    identity = session.scalar(select(Identity).filter_by(study_id=study.id, submission=submission))
    if identity and identity.person != person:
        raise TurnedAway(Refusal.OTHER_SUBMISSION, study)
    identity = identity or Identity(study_id=study.id, person=person, submission=submission)
    if identity.participant is None and _has_taken_part(session, study, person):
        raise TurnedAway(Refusal.OTHER_SUBMISSION, study)
    return _admitted(session, Arrival(study, Source.PROLIFIC, identity))


def from_invitation(session: Session, invitation: str, *, lock: bool) -> Arrival:
    """Raises TurnedAway."""
    identity = session.scalar(select(Identity).filter_by(invitation=invitation))
    if identity is None:
        raise TurnedAway(Refusal.BROKEN_LINK)
    study = session.get_one(Study, identity.study_id)
    if lock:
        studies.lock(session, study)
        session.refresh(identity)
    return _admitted(session, Arrival(study, Source.INVITATION, identity))


def for_preview(session: Session, key: str, condition: str) -> Arrival:
    """Raises TurnedAway."""
    study = _study(session, key)
    if condition not in study.settings.conditions:
        raise TurnedAway(Refusal.BROKEN_LINK, study)
    return Arrival(study, Source.PREVIEW, preview_condition=condition)


def _study(session: Session, key: str) -> Study:
    study = session.scalar(select(Study).filter_by(key=key))
    if study is None:
        raise TurnedAway(Refusal.BROKEN_LINK)
    return study


def _has_taken_part(session: Session, study: Study, person: str) -> bool:
    """Someone unlisted does not count, or a stranger could lock a person out by using their id first."""
    earlier = (
        select(Identity.id)
        .join(Identity.participant)
        .where(Identity.study_id == study.id, Identity.person == person, ~Participant.unlisted)
    )
    return session.scalar(earlier.limit(1)) is not None


def _admitted(session: Session, arrival: Arrival) -> Arrival:
    study, identity, participant = arrival.study, arrival.identity, arrival.participant
    if participant and (participant.seat is not None or participant.withdrawn_at):
        return arrival
    if identity and identity.status in GAVE_UP_PLACE:
        raise TurnedAway(Refusal.GAVE_UP, study)
    if seats.holds_a_place(identity):
        return arrival  # They are owed the work, whatever has happened since Prolific sent them.
    if study.state != StudyState.OPEN:
        raise TurnedAway(Refusal(study.state), study)
    may_be_confirmed = arrival.source == Source.PROLIFIC and seats.can_sync(session, study)
    if not may_be_confirmed and seats.is_full(session, study):
        raise TurnedAway(Refusal.FULL, study)
    return arrival


def answer_consent(session: Session, arrival: Arrival, agreed: bool, version: str) -> Participant:
    """Record the answer to the consent text of that `version`, and claim a seat if it was yes.

    The arrival must have been checked with `lock`. Repeating an answer changes nothing.
    """
    participant = arrival.participant
    progress = Progress.ACTIVE if agreed else Progress.DECLINED
    reason = f"{'agreed to' if agreed else 'declined'} consent text {version}"
    if participant is None:
        participant = _enrol(session, arrival, progress)
        states.record(session, participant, "progress", progress, states.PARTICIPANT, reason)
    elif arrival.has_consented or not agreed:
        return participant
    else:
        participant.arrived_at = participant.last_seen_at = clock.now()
        states.set_progress(session, participant, progress, states.PARTICIPANT, reason)
    participant.consent_version = version
    participant.counts_typing = True
    if arrival.identity:
        # The default wording changes between releases, so a running study may not have this one yet.
        text = instrument.consent(arrival.study.settings.survey)
        session.merge(ConsentText(study_id=arrival.study.id, version=version, text=text))

    if agreed and arrival.identity:
        seats.claim(session, participant, arrival.identity)
    elif agreed:
        _deal_preview(participant, arrival.preview_condition)
    return participant


def _enrol(session: Session, arrival: Arrival, progress: Progress) -> Participant:
    participant = Participant(
        study=arrival.study,
        source=arrival.source,
        progress=progress,
        **participants.new_columns(),
    )
    session.add(participant)
    if identity := arrival.identity:
        identity.participant = participant
        participant.payment = identity.status
        session.add(identity)
    session.flush()
    return participant


def _deal_preview(participant: Participant, condition: str | None) -> None:
    every = participant.study.layout.seats
    seats.deal_pages(
        participant, random.choice([i for i, s in enumerate(every) if condition in (None, s.condition)])
    )


def retry_claim(session: Session, participant: Participant) -> seats.Claim:
    """Try again to seat someone who consented when no seat was open. Raises TurnedAway."""
    studies.lock(session, participant.study)
    session.refresh(participant)
    if participant.pages:
        return seats.Claim.SEATED
    identity = participants.identity(session, participant)
    if identity is None:
        raise TurnedAway(Refusal.CLOSED, participant.study)
    if participant.progress == Progress.ABANDONED:
        _admitted(session, Arrival(participant.study, participant.source, identity))
    return seats.claim(session, participant, identity)
