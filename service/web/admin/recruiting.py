"""Pausing, closing, restarting and ending a study's recruitment."""

from flask import g
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session

from ciphe.service.recruitment import decisions
from ciphe.service.storage.models import Study, StudyState
from ciphe.service.study import studies
from ciphe.service.web import context
from ciphe.service.web.admin import forms
from ciphe.service.web.admin.prolific import prolific
from ciphe.service.web.admin.routing import STUDY, done, form, study_form
from ciphe.service.web.admin.settings import settings

_read_state = forms.reader(state=forms.choice(StudyState, "Choose a state", required=True))


@study_form("/settings/state", on=settings)
def set_state(session: Session, study: Study) -> str:
    state = _read_state()["state"]
    if state == StudyState.OPEN:
        return _resume(session, study)
    studies.set_state(session, study, state, g.admin)
    link = studies.prolific_link(session, study)
    there = " It is paused on Prolific within half a minute." if link and link.status == "active" else ""
    return f"The study is {state}. Anyone at work can finish.{there}"


@study_form("/prolific/resume", on=prolific)
def resume(session: Session, study: Study) -> str:
    return _resume(session, study)


def _resume(session: Session, study: Study) -> str:
    linked = decisions.resume(session, study, g.admin, forms.ask)
    there = " If it has seats to fill, it restarts on Prolific within half a minute."
    return f"The study is open.{there if linked else ''}"


@study_form("/prolific/stop", on=prolific)
def stop(session: Session, study: Study) -> str:
    decisions.stop(session, study, g.admin, forms.ask)
    return "The study is closed. It stops on Prolific within half a minute."


@form(f"{STUDY}/prolific/unlink", on=prolific)
def unlink(name: str) -> ResponseReturnValue:
    from ciphe.service.recruitment import unlinking  # Only a worker that needs it loads `requests`.

    unlinking.unlink(context.database(), context.config().prolific_client(), name, g.admin, forms.ask)
    return done("The study is no longer linked to Prolific.", prolific, name=name)
