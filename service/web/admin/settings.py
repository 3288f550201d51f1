"""A study's design and record, and deleting it."""

from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session

from service import studies
from service.dashboard import progress
from service.storage.models import Study
from service.web import context
from service.web.admin.forms import Question
from service.web.admin.overview import every_study
from service.web.admin.routing import STUDY, done, form, show, study_page


@study_page("/settings")
def settings(session: Session, study: Study) -> ResponseReturnValue:
    samples = [sample for sample in study.layout.samples if not sample.control]
    return show(
        "settings",
        session,
        study,
        samples=len(samples),
        clusters=len({(sample.clustering, sample.cluster) for sample in samples}),
        minutes=studies.minutes(study),
        history=progress.history(session, study, None),
    )


@form(f"{STUDY}/settings/delete", on=settings)
def delete_study(name: str) -> ResponseReturnValue:
    with context.database().write() as session:
        studies.remove(session, studies.get(session, name))
        lines = ["Its samples are deleted, and its links and invitations stop working."]
        Question(f"Delete “{name}”?", lines, "Delete the study", danger=True).ask()
    return done(f"Deleted “{name}”.", every_study)
