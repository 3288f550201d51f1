"""A study's design and record, and pausing, closing and deleting it."""

from flask import g
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session

from service import studies
from service.dashboard import progress
from service.storage.models import Study, StudyState
from service.web import context
from service.web.admin import forms
from service.web.admin.forms import Question
from service.web.admin.overview import every_study
from service.web.admin.routing import STUDY, done, form, show, study_form, study_page

_read_state = forms.reader(state=forms.choice(StudyState, "Choose a state", required=True))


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


@study_form("/settings/state", on=settings)
def set_state(session: Session, study: Study) -> str:
    state = _read_state()["state"]
    studies.set_state(session, study, state, g.admin)
    return f"The study is {state}." + ("" if state == StudyState.OPEN else " Anyone at work can finish.")


@form(f"{STUDY}/settings/delete", on=settings)
def delete_study(name: str) -> ResponseReturnValue:
    with context.database().write() as session:
        studies.remove(session, studies.get(session, name))
        lines = ["Its samples are deleted, and its links and invitations stop working."]
        Question(f"Delete “{name}”?", lines, "Delete the study", danger=True).ask()
    return done(f"Deleted “{name}”.", every_study)
