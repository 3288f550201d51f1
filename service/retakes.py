"""Asking someone who has finished to answer some pages again."""

from collections.abc import Iterable

from sqlalchemy.orm import Session

from ciphe.errors import CipheError
from service import participants, states, studies
from service.errors import Conflict
from service.storage.models import Participant, Source


def ask(session: Session, participant: Participant, pages: Iterable[int], actor: str, reason: str) -> None:
    """Reopen `pages`, counted from 1. Both versions are kept, and the later counts. Raises Conflict."""
    participants.require_answers(session, participant)
    if participant.source == Source.IMPORT:
        raise Conflict("These answers were imported, so there is no survey to send this person back to.")
    if participants.identity(session, participant) is None:
        raise Conflict("This study's ids were erased, so this person can no longer come back.")
    wanted = sorted(set(pages))
    if not wanted or not all(1 <= page <= len(participant.pages) for page in wanted):
        raise CipheError(f"Choose the pages to retake, from 1 to {len(participant.pages)}.")
    participant.attempt += 1
    participant.retake = wanted
    states.record(session, participant, "retake", ", ".join(map(str, wanted)), actor, reason.strip())
    studies.request_sync(session, participant.study)
