"""Asking someone who has finished to answer some pages again."""

from collections.abc import Iterable

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from ciphe.errors import CipheError
from ciphe.service.errors import Conflict
from ciphe.service.people import participants, states
from ciphe.service.recruitment import orders
from ciphe.service.storage.models import Event, Identity, Participant, Source, StoredJudgment
from ciphe.service.storage.prolific_models import Order, OrderKind, OrderState
from ciphe.service.study import studies


def ask(session: Session, participant: Participant, pages: Iterable[int], actor: str, reason: str) -> None:
    """Reopen `pages`, counted from 1, beside any that are open already. Raises Conflict.

    Both versions are kept, and the later counts.
    """
    participants.require_answers(session, participant)
    if participant.source == Source.IMPORT:
        raise Conflict("These answers were imported, so there is no survey to send this person back to.")
    if participants.identity(session, participant) is None:
        raise Conflict("This study's ids were erased, so this person can no longer come back.")
    wanted = sorted(set(pages))
    if not wanted or not all(1 <= page <= len(participant.pages) for page in wanted):
        raise CipheError(f"Choose the pages to retake, from 1 to {len(participant.pages)}.")
    # What they have answered again so far stays answered, unless it is asked for once more.
    session.execute(
        update(StoredJudgment)
        .filter_by(participant_id=participant.id, attempt=participant.attempt)
        .where(StoredJudgment.page.in_(set(participant.retake).difference(wanted)))
        .values(attempt=participant.attempt + 1)
    )
    participant.attempt += 1
    participant.retake = sorted({*participant.retake, *wanted})
    states.record(session, participant, "retake", ", ".join(map(str, wanted)), actor, reason.strip())
    _drop_unsent_messages(session, participant, actor)
    studies.request_sync(session, participant.study)


def cancel(session: Session, participant: Participant, actor: str, reason: str = "") -> None:
    """Take back a retake. Pages that were already answered again still count. Raises Conflict."""
    participants.require_answers(session, participant)
    if not participant.retake:
        raise Conflict(f"{participant.pseudonym} has no retake to cancel.")
    _end_early(session, participant, "cancelled", actor, reason.strip())


def decline(session: Session, participant: Participant) -> None:
    """End a locked participant's retake at their own wish, with the same effect as `cancel`."""
    _end_early(session, participant, "declined", states.PARTICIPANT, "")


def _end_early(session: Session, participant: Participant, outcome: str, actor: str, reason: str) -> None:
    # Screening unchanged answers would reopen an admin's verdict for nothing.
    changed = _has_new_answers(session, participant)
    participant.retake = []
    states.record(session, participant, "retake", outcome, actor, reason)
    _drop_unsent_messages(session, participant, actor)
    if changed:
        participants.screen(session, participant)


def _has_new_answers(session: Session, participant: Participant) -> bool:
    """Whether a page was saved since they last ended the survey or a retake."""
    retake_ended = select(func.max(Event.at)).where(
        Event.participant_id == participant.id,
        Event.subject == "retake",
        Event.value.in_(["done", "cancelled", "declined"]),
    )
    since = session.scalar(retake_ended) or participant.finished_at
    newer = (
        select(StoredJudgment).filter_by(participant_id=participant.id).where(StoredJudgment.saved_at > since)
    )
    return bool(session.scalar(select(newer.exists())))


def _drop_unsent_messages(session: Session, participant: Participant, actor: str) -> None:
    unsent = (
        select(Order)
        .join(Identity, Identity.id == Order.identity_id)
        .where(
            Identity.participant_id == participant.id,
            Order.kind == OrderKind.RETAKE_MESSAGE,
            Order.state.in_([OrderState.WAITING, OrderState.REFUSED]),
        )
    )
    for order in session.scalars(unsent).all():
        orders.move(session, order, OrderState.DONE, actor, "dropped")
