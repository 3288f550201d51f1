"""A participant's own pages, from the instructions to the completion code."""

import hmac
from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any

from flask import Blueprint, get_template_attribute, render_template, request
from flask.typing import ResponseReturnValue
from markupsafe import Markup
from sqlalchemy import Connection

from ciphe import instrument
from ciphe.judgments import Rating
from ciphe.service.erasure import privacy
from ciphe.service.errors import NotFound
from ciphe.service.people import retakes, states
from ciphe.service.storage.database import erasure_pending, session_on
from ciphe.service.storage.models import Participant, Progress, Source
from ciphe.service.study import links
from ciphe.service.survey import arrivals, pages
from ciphe.service.survey.arrivals import Refusal
from ciphe.service.survey.pages import Answer, Sitting
from ciphe.service.survey.seats import Claim
from ciphe.service.web import context
from ciphe.service.web.guards import declare
from ciphe.service.web.survey import forms
from ciphe.settings import Settings

COOKIE = "participant"
WAIT_REFRESH_SECONDS = 2
UNLISTED_REFRESH_SECONDS = 15

blueprint = Blueprint("session", __name__, url_prefix="/survey/<pseudonym>")


def as_participant(view: Callable[..., ResponseReturnValue]) -> Callable[..., ResponseReturnValue]:
    """Run a view for the participant whose cookie this is, in a transaction that commits before replying."""

    @wraps(view)
    def guarded(pseudonym: str, **arguments: Any) -> ResponseReturnValue:
        posting = request.method == "POST"
        token = request.form.get("token", "") if posting else ""  # First, so a slow sender holds no lock.
        with context.database().transaction(write=posting) as connection:
            sitting = pages.authenticate(connection, pseudonym, request.cookies.get(COOKIE, ""), lock=posting)
            if posting and not hmac.compare_digest(token.encode(), sitting.form_token.encode()):
                raise NotFound("The form is not this participant's.")
            return view(connection, sitting, **arguments)

    return declare(guarded, "participant")


def frame(settings: Settings, source: Source, demo: bool) -> dict[str, Any]:
    """Return what every survey page shows around its content."""
    return {
        "survey": settings.survey,
        "contact": settings.survey.contact,
        "preview": source == Source.PREVIEW,
        "from_prolific": source == Source.PROLIFIC,
        "demo": demo,
    }


def _render(template: str, sitting: Sitting, **values: Any) -> str:
    return render_template(
        f"survey/{template}.html",
        **frame(sitting.settings, sitting.source, sitting.demo),
        participant=sitting,
        home=_address(sitting),
        token=sitting.form_token,
        **values,
    )


def _address(sitting: Sitting, page: int | str = "") -> str:
    return f"/survey/{sitting.pseudonym}/{page}"


def _go(sitting: Sitting, page: int | str = "") -> ResponseReturnValue:
    return "", 303, {"Location": _address(sitting, page)}


def _condition(sitting: Sitting) -> instrument.Condition:
    return instrument.condition(sitting.settings, sitting.condition or "")


@blueprint.get("/")
@as_participant
def resume(connection: Connection, sitting: Sitting) -> ResponseReturnValue:
    """Show or lead to wherever this participant has got to."""
    if sitting.progress == Progress.DECLINED:
        code = sitting.settings.prolific.no_consent_code
        return _render("declined", sitting, code=code, link=links.completion(context.config(), code))
    erasing = False
    if sitting.withdrawn_at:
        with session_on(connection) as session:
            erasing = erasure_pending(session)
    if sitting.progress == Progress.FINISHED and not sitting.retake:
        headers = {"Refresh": str(UNLISTED_REFRESH_SECONDS)} if sitting.unlisted else {}
        link = links.completion(context.config(), sitting.completion_code)
        return _render("finished", sitting, link=link, erasing=erasing), headers
    if sitting.withdrawn_at:
        return _render("withdrawn", sitting, erasing=erasing)
    if not sitting.pages:
        return _wait(sitting)
    if sitting.retake and "late" in request.args:
        return _go(sitting, "instructions?late")
    if sitting.started_at is None or sitting.retake:
        return _go(sitting, "instructions")
    return _go(sitting, pages.next_page(connection, sitting) or "")


def _wait(sitting: Sitting) -> ResponseReturnValue:
    with context.database().write() as session:
        participant = session.get_one(Participant, sitting.id)
        claim = arrivals.retry_claim(session, participant)
    if claim == Claim.SEATED:
        return _go(sitting, "instructions")
    if claim == Claim.FULL:
        raise arrivals.TurnedAway(Refusal.FULL, participant.study)
    return _render("waiting", sitting), {"Refresh": str(WAIT_REFRESH_SECONDS)}


@blueprint.route("/instructions", methods=["GET", "POST"])
@as_participant
def instructions(connection: Connection, sitting: Sitting) -> ResponseReturnValue:
    upcoming = pages.next_page(connection, sitting)
    if upcoming is None:
        return _go(sitting)
    if request.method == "POST":
        pages.start(connection, sitting)
        return _go(sitting, upcoming)
    link = links.completion(context.config(), sitting.completion_code)
    return _render("instructions", sitting, condition=_condition(sitting), link=link)


@blueprint.post("/decline-retake")
@as_participant
def decline_retake(connection: Connection, sitting: Sitting) -> ResponseReturnValue:
    if sitting.retake:
        with session_on(connection) as session:
            retakes.decline(session, session.get_one(Participant, sitting.id))
    return _go(sitting)


@blueprint.get("/<int(max=100000):page>")
@as_participant
def show_page(connection: Connection, sitting: Sitting, page: int) -> ResponseReturnValue:
    if not pages.is_open(sitting, page):
        return _go(sitting)
    return _page(connection, sitting, page, pages.saved_answer(connection, sitting, page), {})


@blueprint.post("/<int(max=100000):page>")
@as_participant
def save_page(connection: Connection, sitting: Sitting, page: int) -> ResponseReturnValue:
    if not 1 <= page <= len(sitting.pages):
        return _go(sitting)
    answer, errors = forms.read(request.form, _condition(sitting), len(sitting.sample(page).documents))
    if not pages.is_open(sitting, page) or request.form.get("sample") != sitting.sample_token(page):
        # A second click changes nothing; an old tab may, and its owner must hear that it did not count.
        return _go(sitting, "" if answer == pages.saved_answer(connection, sitting, page) else "?late")
    if errors:
        return _page(connection, sitting, page, answer, errors), 422
    if "back" in request.form:
        pages.save(connection, sitting, page, answer, finish=False)
        return _go(sitting, _previous(sitting, page))
    return _go(sitting, _save_and_go_on(connection, sitting, page, answer))


def _save_and_go_on(connection: Connection, sitting: Sitting, page: int, answer: Answer) -> int | str:
    """Save a page and return where that leads. Nobody finishes while another page has unsaved changes."""
    if others := [each for each in pages.unanswered(connection, sitting) if each != page]:
        pages.save(connection, sitting, page, answer, finish=False)
        return next((later for later in sitting.to_answer if later > page), others[0])
    drafts = request.form.get("drafts", "").split()
    changed = [each for each in pages.left_unsaved(connection, sitting, drafts) if each != page]
    pages.save(connection, sitting, page, answer, finish=not changed)
    return changed[0] if changed else ""


def _previous(sitting: Sitting, page: int) -> int | str:
    return max((earlier for earlier in sitting.to_answer if earlier < page), default="instructions")


def _page(connection: Connection, sitting: Sitting, page: int, answer: Answer, errors: dict[str, str]) -> str:
    condition, unanswered = _condition(sitting), pages.unanswered(connection, sitting)
    saved = pages.saved_answer(connection, sitting, page) if errors else answer
    return _render(
        "page",
        sitting,
        condition=condition,
        documents=pages.documents(connection, sitting, page),
        sample=sitting.sample_token(page),
        answer=answer,
        draft=sitting.draft_name(page, saved),
        errors=errors,
        number=page,
        total=len(sitting.pages),
        left=len(unanswered),
        revising=page not in unanswered,
        finishing=unanswered in ([], [page]),
        previous=_previous(sitting, page),
        ratings=[
            _rating(key, statement, answer.ratings.get(key), forms.rating_field(key) in errors)
            for key, statement in condition.statements.items()
        ],
        forms=forms,
    )


@lru_cache(maxsize=1024)
def _rating(key: str, statement: str, chosen: Rating | None, missing: bool) -> Markup:
    """The ratings are half of a page's markup, and the same for everyone."""
    macro = get_template_attribute("survey/controls.html", "rating")
    return Markup(macro(forms.rating_field(key), statement, Rating, chosen, missing))


@blueprint.route("/withdraw", methods=["GET", "POST"])
@as_participant
def withdraw(connection: Connection, sitting: Sitting) -> ResponseReturnValue:
    if sitting.withdrawn_at or sitting.progress == Progress.DECLINED:
        return _go(sitting)
    if request.method == "POST":
        with session_on(connection) as session:
            privacy.withdraw(session, session.get_one(Participant, sitting.id), states.PARTICIPANT)
        return _go(sitting)
    return _render("withdraw", sitting, finished=sitting.progress == Progress.FINISHED)
