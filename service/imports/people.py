"""Who a study already knows, by the ids that a file could call them."""

import hmac
import ipaddress
from collections import defaultdict
from collections.abc import Hashable
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from ciphe.judgments import Judgment
from ciphe.repeats import page_of
from service import results
from service.states import REAL
from service.storage.import_models import Import
from service.storage.models import Identity, Participant, Progress, StoredJudgment, Study


class Page(NamedTuple):
    number: int
    attempt: int
    judgment: Judgment


class People:
    def __init__(self, session: Session, study: Study) -> None:
        here = (Participant.study_id == study.id) & REAL
        # Someone who left our survey unfinished may have been sent to another tool to start again.
        done = here & ((Participant.progress == Progress.FINISHED) | Participant.withdrawn_at.is_not(None))
        participants = {
            participant.id: participant for participant in session.scalars(select(Participant).where(done))
        }

        self.identities: defaultdict[str, list[Identity]] = defaultdict(list)
        self.known = {participant.pseudonym: participant for participant in participants.values()}
        """By outside id, and by the pseudonym that the study's own exports use."""
        for identity in session.scalars(select(Identity).filter_by(study_id=study.id).order_by(Identity.id)):
            self.identities[identity.person].append(identity)
            if identity.participant_id in participants:
                self.known.setdefault(identity.person, participants[identity.participant_id])

        stored = select(Participant.pseudonym, StoredJudgment.page, StoredJudgment.attempt, Import.number)
        rows = session.execute(
            stored.join_from(Participant, StoredJudgment)
            .outerjoin(Import, Import.id == StoredJudgment.import_id)
            .where(done, results.COMMITTED)
            .order_by(Participant.id, StoredJudgment.page, StoredJudgment.attempt)
        )
        self.imports: defaultdict[str, set[int]] = defaultdict(set)
        """The numbers of the imports that hold each pseudonym's answers."""
        attempts = {}
        for pseudonym, page, attempt, number in rows:
            attempts[pseudonym, page] = attempt
            if number:
                self.imports[pseudonym].add(number)
        self.pages: defaultdict[str, dict[Hashable, Page]] = defaultdict(dict)
        """By pseudonym."""
        for ((pseudonym, page), attempt), judgment in zip(
            attempts.items(), results.judgments(session, done), strict=True
        ):
            self.pages[pseudonym][page_of(judgment)] = Page(page, attempt, judgment)


def storable(person: str, study: Study) -> str:
    """Return an id as it may be kept. An e-mail or IP address is not, but is still recognised next time."""
    if "@" not in person and not _is_ip_address(person):
        return person
    return "address-" + hmac.digest(study.key.encode(), person.lower().encode(), "sha256").hex()[:16]


def _is_ip_address(text: str) -> bool:
    try:
        ipaddress.ip_address(text)
    except ValueError:
        return False
    return True
