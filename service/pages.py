"""A participant's pages: what each shows, and saving its answer."""

import hashlib
import hmac
from collections.abc import Mapping
from dataclasses import dataclass, field

from sqlalchemy import bindparam, func, select
from sqlalchemy.orm import Session, joinedload

from ciphe.design import Document, Sample
from ciphe.judgments import Rating
from service import clock, participants, states
from service.errors import NotFound
from service.storage.models import Participant, Progress, Source, StoredDocument, StoredJudgment

# Built once: these run for every page, and building a query costs more than running it.
_PARTICIPANT = (
    select(Participant)
    .options(joinedload(Participant.study, innerjoin=True))
    .where(Participant.pseudonym == bindparam("pseudonym"))
)
_LOCKED_PARTICIPANT = _PARTICIPANT.with_for_update(of=Participant, key_share=True)
_DOCUMENTS = select(StoredDocument.id, StoredDocument.title, StoredDocument.text).where(
    StoredDocument.study_id == bindparam("study"), StoredDocument.id.in_(bindparam("ids", expanding=True))
)
_SAVED = select(StoredJudgment).where(
    StoredJudgment.participant_id == bindparam("participant"),
    StoredJudgment.page == bindparam("page"),
    StoredJudgment.attempt == bindparam("attempt"),
)


@dataclass(frozen=True)
class Answer:
    """What was entered on a page."""

    excluded: frozenset[int] = frozenset()
    """Positions on the page. Ids would not do: some give away a document's cluster."""
    name: str = ""
    category: str | None = None
    comment: str = ""
    ratings: Mapping[str, Rating] = field(default_factory=dict)


def authenticate(session: Session, pseudonym: str, secret: str, *, lock: bool = False) -> Participant:
    """Return the participant whose browser holds `secret`. Raises NotFound for anyone else."""
    participant = session.scalar(_LOCKED_PARTICIPANT if lock else _PARTICIPANT, {"pseudonym": pseudonym})
    if participant is None or not hmac.compare_digest(participant.secret.encode(), secret.encode()):
        raise NotFound("There is no such participant.")
    return participant


def to_answer(participant: Participant) -> list[int]:
    """Return the pages of the present attempt, counted from 1; none once that is over."""
    if participant.withdrawn_at:
        return []
    if participant.progress == Progress.FINISHED:
        return participant.retake
    return list(range(1, len(participant.pages) + 1))


def next_page(session: Session, participant: Participant) -> int | None:
    """Return the first page that is still unanswered."""
    pages = to_answer(participant)
    saved = participant.pages_saved
    if participant.retake:
        count = select(func.count()).where(
            StoredJudgment.participant_id == participant.id, StoredJudgment.attempt == participant.attempt
        )
        saved = session.scalar(count) or 0
    return pages[saved] if saved < len(pages) else None


def is_open(session: Session, participant: Participant, page: int) -> bool:
    """Whether `page` may be answered now: pages go in order, and earlier ones can be revised."""
    furthest = next_page(session, participant)
    return furthest is not None and page <= furthest and page in to_answer(participant)


def sample(participant: Participant, page: int) -> Sample:
    return participant.study.layout.samples[participant.pages[page - 1]]


def sample_token(participant: Participant, page: int) -> str:
    """Return how a page's form names its sample, without giving away which it is."""
    return _keyed_hash(participant, f"sample {participant.pages[page - 1]} {participant.attempt}").hex()


def form_token(participant: Participant) -> str:
    """Return what their forms carry to show that no other site posted them."""
    return _keyed_hash(participant, "form").hex()


def shown(participant: Participant, page: int) -> list[str]:
    """Return the page's document ids in this participant's own order, which is the same on every visit."""
    return sorted(
        sample(participant, page).documents, key=lambda id: _keyed_hash(participant, f"{page} {id}")
    )


def _keyed_hash(participant: Participant, text: str) -> bytes:
    return hashlib.blake2b(text.encode(), key=participant.secret.encode(), digest_size=12).digest()


def documents(session: Session, participant: Participant, page: int) -> list[Document]:
    ids = shown(participant, page)
    rows = session.connection().execute(_DOCUMENTS, {"study": participant.study_id, "ids": ids})
    by_id = {row[0]: Document(*row) for row in rows}
    return [by_id[id] for id in ids]


def saved_answer(session: Session, participant: Participant, page: int) -> Answer:
    stored = _stored(session, participant, page)
    if stored is None:
        return Answer()
    return Answer(
        excluded=frozenset(stored.shown.index(id) for id in stored.excluded),
        name=stored.name or "",
        category=stored.category,
        comment=stored.comment or "",
        ratings={statement: Rating(rating) for statement, rating in stored.ratings.items()},
    )


def _stored(session: Session, participant: Participant, page: int) -> StoredJudgment | None:
    if page > participant.pages_saved:
        return None
    return session.scalar(
        _SAVED, {"participant": participant.id, "page": page, "attempt": participant.attempt}
    )


def start(participant: Participant) -> None:
    """Note that they have read the instructions, so that the first page's time leaves that out."""
    if participant.started_at is None or participant.retake:
        participant.last_seen_at = clock.now()
        participant.started_at = participant.started_at or participant.last_seen_at


def save(session: Session, participant: Participant, page: int, answer: Answer) -> None:
    """Store a locked participant's answer to an open page, and finish after the last. Safe to repeat."""
    now = clock.now()
    stored = _stored(session, participant, page) or _blank(participant, page)
    stored.excluded = [stored.shown[position] for position in sorted(answer.excluded)]
    stored.name = answer.name
    stored.category = answer.category
    stored.comment = answer.comment or None
    stored.ratings = dict(answer.ratings)
    stored.seconds = round(
        (stored.seconds or 0) + max((now - participant.last_seen_at).total_seconds(), 0), 1
    )
    stored.saved_at = now
    session.add(stored)

    participant.last_seen_at = now
    participant.pages_saved = max(participant.pages_saved, page)
    if page == to_answer(participant)[-1]:
        _finish(session, participant)


def _blank(participant: Participant, page: int) -> StoredJudgment:
    its = sample(participant, page)
    return StoredJudgment(
        participant_id=participant.id,
        page=page,
        attempt=participant.attempt,
        condition=participant.condition,
        clustering=its.clustering,
        cluster=its.cluster,
        sample=its.name,
        control=its.control,
        intruders=list(its.intruders),
        shown=shown(participant, page),
        simulated=participant.simulated,
    )


def _finish(session: Session, participant: Participant) -> None:
    if participant.retake:
        participant.retake = []
        states.record(session, participant, "retake", "done", states.PARTICIPANT, "answered the pages again")
    else:
        participant.finished_at = clock.now()
        states.set_progress(
            session, participant, Progress.FINISHED, states.PARTICIPANT, "saved the last page"
        )
    if participant.source != Source.PREVIEW:
        session.flush()
        participants.screen(session, participant)
