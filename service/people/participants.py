"""Finding participants, screening them, and what admins decide about them."""

import secrets
from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import Select, bindparam, func, select
from sqlalchemy.orm import Session

from ciphe import screening
from ciphe.design import Document
from ciphe.errors import CipheError
from ciphe.judgments import Judgment, Verdict
from ciphe.screening import Finding
from ciphe.screening.naming import CHARACTERS_READ
from ciphe.service import clock
from ciphe.service.errors import Conflict, NotFound
from ciphe.service.people import lookup, states
from ciphe.service.people.failures import DUPLICATE
from ciphe.service.people.states import FILLS_SEAT, REAL
from ciphe.service.results import stored_answers
from ciphe.service.storage.models import Event, Identity, Participant, Progress, Source, StoredDocument, Study
from ciphe.service.study import studies

# These run with every last page, so they are built once.
_PERSON = select(Identity.person).filter_by(participant_id=bindparam("participant")).scalar_subquery()
_OTHER_RECORDS = select(Participant).where(
    Participant.id.in_(
        select(Identity.participant_id).filter_by(study_id=bindparam("study"), person=_PERSON)
    ),
    Participant.id != bindparam("participant"),
    REAL,
    ~Participant.unlisted,
)
_SEATED_RECORDS = _OTHER_RECORDS.where(FILLS_SEAT)
_OPENINGS = select(
    StoredDocument.id, StoredDocument.title, func.substr(StoredDocument.text, 1, CHARACTERS_READ)
).where(
    StoredDocument.study_id == bindparam("study"), StoredDocument.id.in_(bindparam("ids", expanding=True))
)


def new_columns() -> dict[str, Any]:
    """Return what every new participant starts with."""
    now = clock.now()
    return {
        "pseudonym": f"p-{secrets.token_hex(5)}",
        "secret": secrets.token_hex(16),
        "arrived_at": now,
        "last_seen_at": now,
    }


def get(session: Session, study: Study, who: str) -> Participant:
    """Find a participant by pseudonym, Prolific id, submission id or invited name. Raises NotFound."""
    ours = select(Participant).where(Participant.study_id == study.id, REAL)
    participant = session.scalar(ours.filter_by(pseudonym=who)) or session.scalar(
        ours.join(Identity)
        .where(Identity.id.in_(lookup.identities(session, study, who)))
        # Of several records with one id or name, the likeliest to be meant.
        .order_by(
            Participant.unlisted,
            Participant.withdrawn_at.is_not(None),
            Participant.progress == Progress.DECLINED,
            Participant.payment.is_(None),
            Participant.pages_saved.desc(),
            Participant.id,
        )
    )
    if participant is None:
        raise NotFound(f"The study “{study.name}” has no participant “{who}”.")
    return participant


def identity(session: Session, participant: Participant) -> Identity | None:
    return session.scalar(select(Identity).filter_by(participant_id=participant.id))


def other_records(session: Session, participant: Participant) -> list[Participant]:
    """Return the same person's other records, as when they began here and were imported from another tool.

    Leaves out any that is unlisted or came by another Prolific link, since it may have borrowed the id.
    """
    others = _others(session, participant, _OTHER_RECORDS)
    return [other for other in others if not other.source == participant.source == Source.PROLIFIC]


def _others(session: Session, participant: Participant, query: Select[Participant]) -> list[Participant]:
    keys = {"participant": participant.id, "study": participant.study_id}
    return [] if participant.unlisted else list(session.scalars(query, keys))


def set_unlisted(session: Session, participant: Participant, unlisted: bool, actor: str, reason: str) -> None:
    """Unlist or list someone, and settle anew which of the records with their id counts."""
    if not states.set_unlisted(session, participant, unlisted, actor, reason):
        return
    keys = {"participant": participant.id, "study": participant.study_id}
    for record in [participant, *session.scalars(_OTHER_RECORDS, keys)]:
        lock(session, record)
        screened_here = record.source == Source.PROLIFIC and record.progress == Progress.FINISHED
        if screened_here and not record.decided_by and not record.withdrawn_at:
            was_duplicate = any(finding.rule == DUPLICATE for finding in record.findings)
            if was_duplicate != bool(_others(session, record, _SEATED_RECORDS)):
                screen(session, record)


def lock(session: Session, participant: Participant) -> None:
    """Lock a participant's row until the transaction ends, and read it afresh."""
    session.flush()
    session.refresh(participant, with_for_update={"key_share": True})


def finish(session: Session, participant: Participant) -> None:
    """End the survey or a retake, now that its last page is saved."""
    if participant.retake:
        participant.retake = []
        states.record(session, participant, "retake", "done", states.PARTICIPANT, "answered the pages again")
    else:
        participant.finished_at = clock.now()
        states.set_progress(
            session, participant, Progress.FINISHED, states.PARTICIPANT, "saved the last page"
        )
    if participant.source != Source.PREVIEW:
        screen(session, participant)


def screen(session: Session, participant: Participant) -> None:
    """Screen someone who has finished the survey or a retake, or leave that to `verdicts`."""
    others = _others(session, participant, _SEATED_RECORDS)
    known = [Finding(DUPLICATE, f"Already counts as {other.pseudonym}", fails=True) for other in others]
    if participant.decided_by and participant.verdict == Verdict.FAILED:
        # Only the admin who failed them can tell whether the retake is any better.
        known.append(Finding("retake", "Answered pages again after an admin had failed them"))
        participant.decided_by = None
    participant.findings = known

    judgments = stored_answers.judgments_of(session, participant)
    documents = {} if others else _openings(session, participant.study_id, judgments)
    found = screening.screen_without_model(judgments, participant.study.settings.screening, documents)
    if found is not None:
        conclude(session, participant, found, give_verdict=not participant.decided_by)
        return
    participant.rules_version = None
    if participant.verdict and not participant.decided_by:
        states.set_verdict(session, participant, None, states.SCREENING, "the answers have changed")


def conclude(
    session: Session, participant: Participant, found: Sequence[Finding], *, give_verdict: bool
) -> None:
    """Add what the screening rules found to a participant's findings."""
    every = [*found, *participant.findings]
    participant.findings = every
    participant.rules_version = screening.RULES_VERSION
    if give_verdict:
        rules = ", ".join(finding.rule.replace("_", " ") for finding in every) or "nothing amiss"
        states.set_verdict(session, participant, screening.verdict(every), states.SCREENING, rules)


def _openings(session: Session, study_id: int, judgments: Iterable[Judgment]) -> dict[str, Document]:
    """Return the documents that were shown, each with as much text as is read without the model."""
    shown = list({id for judgment in judgments for id in judgment.shown})
    rows = session.connection().execute(_OPENINGS, {"study": study_id, "ids": shown})
    return {row[0]: Document(*row) for row in rows}


def decide(
    session: Session,
    participant: Participant,
    verdict: Verdict,
    actor: str,
    reason: str,
    seen: int | None = None,
) -> None:
    """Accept or fail someone, or flag them again. Any verdict can be reversed. Raises Conflict.

    Accepting someone unlisted counts them for good. `seen` is the `verdict_version` that the admin was shown.
    """
    if not (reason := reason.strip()):
        raise CipheError("Give a reason: it goes into the study's record.")
    require_answers(session, participant)
    last = _last_ruling(session, participant)
    if last and seen not in (None, last.id):
        if (last.actor, last.value, last.reason) == (actor, verdict, reason):  # A second click.
            return
        raise Conflict(
            f"Since you looked, {participant.pseudonym} was marked {last.value} by {last.actor} "
            f"({last.reason}). Your verdict was not recorded. Give it again if it stands."
        )
    if participant.unlisted:
        if verdict != Verdict.ACCEPTED:
            raise Conflict(
                f"Prolific does not list {participant.pseudonym}, so they are already left out and unpaid. "
                "If you know that they are real, accept them, which counts them."
            )
        participant.counted = True
        states.set_unlisted(session, participant, False, actor, "counted without Prolific's confirmation")
    _give(session, participant, verdict, actor, reason)


def _give(session: Session, participant: Participant, verdict: Verdict, actor: str, reason: str) -> None:
    participant.decided_by = None if verdict == Verdict.FLAGGED else actor
    states.set_verdict(session, participant, verdict, actor, reason)
    studies.request_sync(session, participant.study)


def verdict_version(session: Session, participant: Participant) -> int:
    """Return a number that changes whenever their verdict or their listing does."""
    last = _last_ruling(session, participant)
    return last.id if last else 0


def _last_ruling(session: Session, participant: Participant) -> Event | None:
    rulings = select(Event).where(
        Event.participant_id == participant.id, Event.subject.in_(["verdict", "listing"])
    )
    return session.scalar(rulings.order_by(Event.id.desc()).limit(1))


def fail_as_rejected(session: Session, participant: Participant, actor: str) -> None:
    """Fail a finisher whom we refuse to pay, so that their answers go unused. Needs the study's lock."""
    lock(session, participant)
    failed_for_good = participant.decided_by and participant.verdict == Verdict.FAILED
    if participant.progress == Progress.FINISHED and not participant.withdrawn_at and not failed_for_good:
        _give(session, participant, Verdict.FAILED, actor, "rejected on Prolific")


def require_answers(session: Session, participant: Participant) -> None:
    """Lock the study and a participant. Raises Conflict unless they have finished and not withdrawn."""
    studies.lock(session, participant.study)
    lock(session, participant)
    if participant.withdrawn_at:
        raise Conflict(f"{participant.pseudonym} has withdrawn, and their answers are erased.")
    if participant.progress != Progress.FINISHED:
        raise Conflict(f"{participant.pseudonym} has not finished.")
