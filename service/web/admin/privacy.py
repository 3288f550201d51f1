"""Withdrawing a participant, and erasing a study's ids."""

from flask import g
from sqlalchemy.orm import Session

from service import participants, privacy, studies
from service.recruitment.overview import overview as recruitment
from service.storage.models import Study
from service.web.admin.forms import Question
from service.web.admin.people import participant
from service.web.admin.routing import study_form
from service.web.admin.settings import settings


@study_form("/participants/<who>/withdraw", on=participant)
def withdraw(session: Session, study: Study, who: str) -> str:
    found = participants.get(session, study, who)
    Question(
        f"Withdraw {found.pseudonym}?",
        ["Their answers are erased for good, and their seat opens. A finisher keeps their pay."],
        "Erase their answers",
        danger=True,
    ).ask()
    privacy.withdraw(session, found, g.admin)
    return "They have withdrawn, and their answers are erased."


@study_form("/settings/erase-ids", on=settings)
def erase_ids(session: Session, study: Study) -> str:
    studies.lock(session, study)
    debts = recruitment(session, study).debts()
    privacy.erase_ids(session, study, g.admin)
    Question(
        f"Erase the ids of “{study.name}”?",
        [
            "Every Prolific id, invited name and imported id is erased for good. The answers stay.",
            "After this nobody can be paid or found from here, and the study cannot be opened again.",
        ],
        "Erase the ids anyway" if debts else "Erase the ids",
        danger=True,
        warnings=debts,
    ).ask()
    return "The ids are erased."
