"""A participant's own pages, from the instructions to the completion code."""

import hmac
import zlib
from collections.abc import Callable
from functools import wraps
from typing import Any

from flask import Blueprint, redirect, render_template, request
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session

from ciphe import instrument
from ciphe.judgments import Rating
from service import arrivals, links, pages, privacy, states
from service.arrivals import Refusal
from service.errors import NotFound
from service.pages import Answer
from service.seats import Claim
from service.storage.models import Participant, Progress, Source, Study
from service.web import context
from service.web.guards import declare
from service.web.survey import forms

COOKIE = "participant"
SCALE = [(rating.value, rating.label) for rating in Rating]
WAIT_REFRESH_SECONDS = 2

blueprint = Blueprint("session", __name__, url_prefix="/survey/<pseudonym>")


def as_participant(view: Callable[..., ResponseReturnValue]) -> Callable[..., ResponseReturnValue]:
    """Run a view for the participant whose cookie this is, in a transaction that commits before replying."""

    @wraps(view)
    def guarded(pseudonym: str, **arguments: Any) -> ResponseReturnValue:
        posting = request.method == "POST"
        token = request.form.get("token", "")  # Read first, so that a slow sender holds no lock.
        with context.database().write() if posting else context.database().read() as session:
            participant = pages.authenticate(
                session, pseudonym, request.cookies.get(COOKIE, ""), lock=posting
            )
            if posting and not hmac.compare_digest(token.encode(), pages.form_token(participant).encode()):
                raise NotFound("The form is not this participant's.")
            return view(session, participant, **arguments)

    return declare(guarded, "participant")


def frame(study: Study, source: Source) -> dict[str, Any]:
    """Return what every survey page shows around its content."""
    survey = study.settings.survey
    return {
        "title": instrument.title(survey),
        "survey": survey,
        "contact": survey.contact,
        "preview": source == Source.PREVIEW,
        "demo": study.demo,
    }


def _render(template: str, participant: Participant, **values: Any) -> str:
    return render_template(
        f"survey/{template}.html",
        **frame(participant.study, participant.source),
        participant=participant,
        home=_address(participant),
        token=pages.form_token(participant),
        from_prolific=participant.source == Source.PROLIFIC,
        **values,
    )


def _address(participant: Participant, page: int | str = "") -> str:
    return f"/survey/{participant.pseudonym}/{page}"


def _go(participant: Participant, page: int | str = "") -> ResponseReturnValue:
    return redirect(_address(participant, page), 303)


def _condition(participant: Participant) -> instrument.Condition:
    return instrument.condition(participant.study.settings, participant.condition or "")


@blueprint.get("/")
@as_participant
def resume(session: Session, participant: Participant) -> ResponseReturnValue:
    """Show or lead to wherever this participant has got to."""
    codes = participant.study.settings.prolific
    if participant.progress == Progress.DECLINED:
        code = codes.no_consent_code
        return _render("declined", participant, code=code, link=links.completion(code))
    if participant.progress == Progress.FINISHED and not participant.retake:
        code = codes.completion_code if participant.source == Source.PROLIFIC else None
        return _render(
            "finished", participant, code=code, link=links.completion(code), late="late" in request.args
        )
    if participant.withdrawn_at:
        return _render("withdrawn", participant)
    if not participant.pages:
        return _wait(participant)
    if participant.started_at is None or participant.retake:
        return _go(participant, "instructions")
    return _go(participant, pages.next_page(session, participant) or "")


def _wait(participant: Participant) -> ResponseReturnValue:
    with context.database().write() as session:
        claim = arrivals.retry_claim(session, session.get_one(Participant, participant.id))
    if claim == Claim.SEATED:
        return _go(participant, "instructions")
    if claim == Claim.FULL:
        raise arrivals.TurnedAway(Refusal.FULL, participant.study)
    return _render("waiting", participant), {"Refresh": str(WAIT_REFRESH_SECONDS)}


@blueprint.route("/instructions", methods=["GET", "POST"])
@as_participant
def instructions(session: Session, participant: Participant) -> ResponseReturnValue:
    upcoming = pages.next_page(session, participant)
    if upcoming is None:
        return _go(participant)
    if request.method == "POST":
        pages.start(participant)
        return _go(participant, upcoming)
    return _render("instructions", participant, condition=_condition(participant))


@blueprint.get("/<int(max=100000):page>")
@as_participant
def show_page(session: Session, participant: Participant, page: int) -> ResponseReturnValue:
    if not pages.is_open(session, participant, page):
        return _go(participant)
    return _page(session, participant, page, pages.saved_answer(session, participant, page), {})


@blueprint.post("/<int(max=100000):page>")
@as_participant
def save_page(session: Session, participant: Participant, page: int) -> ResponseReturnValue:
    if not 1 <= page <= len(participant.pages):
        return _go(participant)
    answer, errors = forms.read(
        request.form, _condition(participant), len(pages.sample(participant, page).documents)
    )
    if not pages.is_open(session, participant, page) or request.form.get("sample") != pages.sample_token(
        participant, page
    ):
        # A second click changes nothing; an old tab may, and its owner must hear that it did not count.
        return _go(participant, "" if answer == pages.saved_answer(session, participant, page) else "?late")
    if errors:
        return _page(session, participant, page, answer, errors), 422
    pages.save(session, participant, page, answer)
    return _go(participant, next((later for later in pages.to_answer(participant) if later > page), ""))


def _page(
    session: Session, participant: Participant, page: int, answer: Answer, errors: dict[str, str]
) -> str:
    order = pages.to_answer(participant)
    position = order.index(page)
    return _render(
        "page",
        participant,
        condition=_condition(participant),
        documents=pages.documents(session, participant, page),
        sample=pages.sample_token(participant, page),
        answer=answer,
        # A draft is restored only over the saved answer that it was made from.
        version=zlib.crc32(
            repr(pages.saved_answer(session, participant, page) if errors else answer).encode()
        ),
        errors=errors,
        number=position + 1,
        total=len(order),
        previous=order[position - 1] if position else "instructions",
        scale=SCALE,
        forms=forms,
    )


@blueprint.route("/withdraw", methods=["GET", "POST"])
@as_participant
def withdraw(session: Session, participant: Participant) -> ResponseReturnValue:
    if participant.withdrawn_at or participant.progress == Progress.DECLINED:
        return _go(participant)
    if request.method == "POST":
        privacy.withdraw(session, participant, states.PARTICIPANT)
        return _go(participant)
    return _render("withdraw", participant, finished=participant.progress == Progress.FINISHED)
