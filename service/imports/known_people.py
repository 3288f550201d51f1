"""Who a study already knows, by the ids that a file could call them."""

from collections import defaultdict
from collections.abc import Hashable
from pathlib import PureWindowsPath
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from ciphe.adapters.formats import Contents
from ciphe.judgments import Judgment
from ciphe.repeats import page_of
from ciphe.service.results import stored_answers
from ciphe.service.storage.import_models import Import
from ciphe.service.storage.models import Identity, Participant, Progress, StoredJudgment, Study


def _mark(rater: Judgment | Participant) -> str:
    """Return what goes before a model's or simulation's id, so that it is never taken for a person's."""
    if rater.rater_model:
        return f"model:{rater.rater_model}:"
    return "simulated:" if rater.simulated else ""


class Page(NamedTuple):
    """A judgment with its place among its participant's stored pages."""

    number: int
    attempt: int
    judgment: Judgment
    import_number: int | None = None


class People:
    """Those who have finished a study or withdrawn from it, with their ids and stored pages."""

    def __init__(self, session: Session, study: Study) -> None:
        here = (Participant.study_id == study.id) & stored_answers.RATERS
        # Someone who left our survey unfinished may have been sent to another tool to start again.
        done = here & ((Participant.progress == Progress.FINISHED) | Participant.withdrawn_at.is_not(None))
        participants = {
            participant.id: participant for participant in session.scalars(select(Participant).where(done))
        }

        self.identities: defaultdict[str, list[Identity]] = defaultdict(list)
        self.known = {
            mark + p.pseudonym: p for p in participants.values() for mark in ("", "simulated:", _mark(p))
        }
        """By outside id, and by the pseudonym that the study's own exports use."""
        for identity in session.scalars(select(Identity).filter_by(study_id=study.id).order_by(Identity.id)):
            self.identities[identity.person].append(identity)
            if identity.participant_id in participants:
                self.known.setdefault(identity.person, participants[identity.participant_id])

        stored = select(Participant.pseudonym, StoredJudgment.page, StoredJudgment.attempt, Import.number)
        rows = session.execute(
            stored.join_from(Participant, StoredJudgment)
            .outerjoin(Import, Import.id == StoredJudgment.import_id)
            .where(done)
            .order_by(Participant.id, StoredJudgment.page, StoredJudgment.attempt)
        )
        self.imports: defaultdict[str, set[int]] = defaultdict(set)
        """The numbers of the imports that hold each pseudonym's answers."""
        attempts = {}
        for pseudonym, page, attempt, number in rows:
            attempts[pseudonym, page] = attempt, number
            if number:
                self.imports[pseudonym].add(number)
        self.pages: defaultdict[str, dict[Hashable, Page]] = defaultdict(dict)
        """By pseudonym."""
        for ((pseudonym, page), (attempt, number)), judgment in zip(
            attempts.items(), stored_answers.judgments(session, done), strict=True
        ):
            self.pages[pseudonym][page_of(judgment)] = Page(page, attempt, judgment, number)

    def person(self, judgment: Judgment, contents: Contents) -> str:
        """Return the id under which the judgment's participant is stored, or would be."""
        mark = _mark(judgment)
        person = mark + contents.prolific_ids.get(judgment.participant, judgment.participant)
        former = contents.former_ids.get(judgment.participant)
        return (
            mark + former if former and person not in self.known and mark + former in self.known else person
        )


def short_name(file: str) -> str:
    """Return a file's name without its folders, which may say who the researcher is."""
    return PureWindowsPath(file.encode(errors="replace").decode().replace("\0", "")).name
