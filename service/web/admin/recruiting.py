"""Pausing, closing and restarting a study's recruitment."""

from flask import g
from sqlalchemy.orm import Session

from service import studies
from service.recruitment import controls
from service.storage.models import Study, StudyState
from service.web.admin import forms
from service.web.admin.prolific import prolific
from service.web.admin.routing import study_form
from service.web.admin.settings import settings

_read_state = forms.reader(state=forms.choice(StudyState, "Choose a state", required=True))


@study_form("/settings/state", on=settings)
def set_state(session: Session, study: Study) -> str:
    state = _read_state()["state"]
    studies.set_state(session, study, state, g.admin)
    return f"The study is {state}." + ("" if state == StudyState.OPEN else " Anyone at work can finish.")


@study_form("/prolific/resume", on=prolific)
def resume(session: Session, study: Study) -> str:
    controls.resume(session, study, g.admin)
    return "The study restarts on Prolific within half a minute."
