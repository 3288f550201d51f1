"""Taking ids and names out of a study's free text, where people may have written them."""

import re
from collections.abc import Callable, Iterator

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from ciphe.prolific_ids import PROLIFIC_ID
from ciphe.service.people import lookup, states
from ciphe.service.storage.admin_models import StoredScores
from ciphe.service.storage.import_models import Import
from ciphe.service.storage.models import Event, Identity, Participant, StoredJudgment, Study
from ciphe.service.storage.prolific_models import Order, OrderKind, ProlificLink

ERASED = "[erased]"
SHORTEST_NAME = 3
"""Anything shorter, like any id without a letter, is more likely to be just a word of the comment."""

_ID_OR_ADDRESS = re.compile(rf"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+|{PROLIFIC_ID}", re.IGNORECASE)
_WORD = re.compile(r"[\w\u0300-\u036f]+")  # With combining accents.
_PROGRAMS = (states.PARTICIPANT, states.PROLIFIC, states.SCREENING, states.SERVICE)


class Redactor:
    """Masks the people of one study. It must be made while the study still has its identities."""

    def __init__(self, session: Session, study: Study) -> None:
        rows = session.execute(select(Identity.person, Identity.submission).filter_by(study_id=study.id))
        self._study = study
        self._ids = {lookup.folded(id) for row in rows for id in row if id}
        names = (id for id in self._ids if len(id) >= SHORTEST_NAME and any(map(str.isalpha, id)))
        self._names = {tuple(_WORD.findall(name)) for name in names}
        self._lengths = sorted({len(words) for words in self._names}, reverse=True)

    def name(self, text: str) -> str:
        """Mask only the study's own Prolific ids and addresses: a group's name is scored as it was typed."""
        return _ID_OR_ADDRESS.sub(lambda found: ERASED if self._is_ours(found[0]) else found[0], text)

    def _is_ours(self, id: str) -> bool:
        return not self._ids.isdisjoint(lookup.stored_forms(self._study, id))

    def comment(self, text: str) -> str:
        """Mask every Prolific id and e-mail address, and the study's invited names and imported ids."""
        text = _ID_OR_ADDRESS.sub(ERASED, text)
        found = list(_WORD.finditer(text))
        words = tuple(lookup.folded(word[0]) for word in found)
        parts, done = [], 0
        for i, first in enumerate(found):
            name = next((words[i : i + n] for n in self._lengths if words[i : i + n] in self._names), None)
            if name and first.start() >= done:
                parts += [text[done : first.start()], ERASED]
                done = found[i + len(name) - 1].end()
        return "".join(parts) + text[done:]


def names_with_ids(session: Session, study: Study) -> int:
    """Count the groups' names that `redact` would change."""
    return sum(1 for _ in _changes(session, study, "name", Redactor(session, study).name))


def redact(session: Session, study: Study) -> set[str]:
    """Mask ids and names in the study's free text, and return the groups' names that this changed."""
    redactor = Redactor(session, study)
    names = _redact_answers(session, study, "name", redactor.name)
    _redact_answers(session, study, "category", redactor.name)
    _redact_answers(session, study, "comment", redactor.comment)
    _erase_reasons(session, study)
    _erase_files(session, study)
    session.execute(delete(StoredScores).filter_by(study_id=study.id))  # They are computed again.
    return names


def _changes(
    session: Session, study: Study, column: str, mask: Callable[[str], str]
) -> Iterator[tuple[int, str, str]]:
    """Yield the id of each judgment whose text the mask changes, with that text before and after."""
    text = getattr(StoredJudgment, column)
    rows = (
        select(StoredJudgment.id, text).join(Participant).where(Participant.study_id == study.id, text != "")
    )
    for id, before in session.execute(rows).all():
        if (after := mask(before)) != before:
            yield id, before, after


def _redact_answers(session: Session, study: Study, column: str, mask: Callable[[str], str]) -> set[str]:
    changes = list(_changes(session, study, column, mask))
    session.execute(update(StoredJudgment), [{"id": id, column: after} for id, _, after in changes])
    return {before for _, before, _ in changes}


def _erase_reasons(session: Session, study: Study) -> None:
    """Erase whole what admins wrote to or about people, since no search finds every form of a name."""
    by_admin = Event.participant_id.is_not(None) & Event.actor.not_in(_PROGRAMS)
    typed = by_admin | Event.subject.in_(["import", *map(str, OrderKind)])
    ours = (Event.study_id == study.id) & (Event.reason != "")
    session.execute(update(Event).where(ours, typed).values(reason=ERASED))
    for id, reason in session.execute(select(Event.id, Event.reason).where(ours)).all():
        if _ID_OR_ADDRESS.search(reason):
            session.execute(update(Event).filter_by(id=id).values(reason=_ID_OR_ADDRESS.sub(ERASED, reason)))
    session.execute(update(Order).filter_by(study_id=study.id).values(text=ERASED, error=None))
    session.execute(update(ProlificLink).filter_by(study_id=study.id).values(error=None))


def _erase_files(session: Session, study: Study) -> None:
    """Erase the names of imported files, and the hashes by which a response's id could be matched."""
    session.execute(update(Participant).filter_by(study_id=study.id).values(responses={}))
    for record in session.scalars(select(Import).filter_by(study_id=study.id)).all():
        record.summary = record.summary | {"files": [ERASED]}
        record.earlier_states = {id: state | {"responses": {}} for id, state in record.earlier_states.items()}
        session.execute(
            update(StoredJudgment).filter_by(import_id=record.id).values(file=f"import {record.number}")
        )
