"""Recruitment on Prolific: publishing, the allowance, and orders about single submissions."""

from typing import TYPE_CHECKING

from flask import g, request
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session

from ciphe import instrument
from ciphe.adapters.prolific import policy
from ciphe.service.recruitment import decisions, money, orders, submissions
from ciphe.service.recruitment.overview import overview as recruitment
from ciphe.service.storage.models import Study
from ciphe.service.storage.prolific_models import OrderKind
from ciphe.service.study import studies
from ciphe.service.study.status import status
from ciphe.service.web import context
from ciphe.service.web.admin import forms
from ciphe.service.web.admin.forms import Question
from ciphe.service.web.admin.routing import STUDY, done, form, show, study_form, study_page
from ciphe.service.web.admin.template_filters import count

if TYPE_CHECKING:
    from ciphe.service.recruitment.quotes import Quote

SUBMISSION = "/prolific/submissions/<who>"
ORDERED = "It goes to Prolific within half a minute."

_read_study = forms.reader(prolific_study=forms.text("Give the study's id, or its address on Prolific"))
_read_allowance = forms.reader(
    allowance=forms.whole("the allowance", 0, decisions.MOST_ALLOWANCE, required=True)
)
_read_hours = forms.reader(hours=forms.whole("the hours", 0, 10_000, required=True))
_read_who = forms.reader(who=forms.text("Say who was paid"))
_read_order = forms.reader(order=forms.whole("the order", 1, 2**31 - 1, required=True))


@study_page("/prolific")
def prolific(session: Session, study: Study) -> ResponseReturnValue:
    return show(
        "prolific",
        session,
        study,
        status=status(session, study),
        prolific=recruitment(session, study),
        has_token=bool(context.config().prolific_token),
        minutes=studies.minutes(study),
        missing_terms=instrument.missing_terms(study.settings.survey),
    )


@form(f"{STUDY}/prolific/publish", on=prolific)
def publish(name: str) -> ResponseReturnValue:
    from ciphe.service.recruitment import quotes

    _accept(quotes.to_publish(context.database(), context.config().prolific_client(), name), "Publish")
    return done(
        "The study is published. Replacements and approvals now run by themselves.", prolific, name=name
    )


@form(f"{STUDY}/prolific/link", on=prolific)
def link(name: str) -> ResponseReturnValue:
    from ciphe.service.recruitment import quotes

    _accept(
        quotes.to_link(
            context.database(), context.config().prolific_client(), name, _read_study()["prolific_study"]
        ),
        "Link",
    )
    return done("The study is linked. Replacements and approvals now run by themselves.", prolific, name=name)


@form(f"{STUDY}/prolific/webhooks", on=prolific)
def enable_webhooks(name: str) -> ResponseReturnValue:
    from ciphe.service.recruitment import webhooks

    return done(
        webhooks.enable(context.database(), context.config().prolific_client(), name, g.admin),
        prolific,
        name=name,
    )


def _accept(quote: "Quote", verb: str) -> None:
    from ciphe.service.recruitment import publishing, summaries

    Question(
        f"{verb} this study?",
        ["Any spending beyond this takes a further decision of yours."],
        f"{verb}, and spend up to {quote.written(quote.cost_at_most)}",
        facts=summaries.terms(quote),
        warnings=quote.warnings,
    ).ask()
    publishing.accept(context.database(), context.config().prolific_client(), quote, g.admin)


@study_form("/prolific/allowance", on=prolific)
def set_allowance(session: Session, study: Study) -> str:
    allowance, terms = _read_allowance()["allowance"], decisions.to_change(session, study)
    if allowance > terms.allowance:
        more = money.written((allowance - terms.allowance) * terms.place_cost, terms.currency)
        Question(
            f"Raise the allowance from {terms.allowance:,} to {allowance:,}?",
            ["Places are bought only as seats need them."],
            f"Raise it, for up to {more} more",
        ).ask()
    decisions.set_allowance(session, study, allowance, g.admin)
    return f"The allowance is {count(allowance, 'place')}."


@study_form("/prolific/review-time", on=prolific)
def set_review_hours(session: Session, study: Study) -> str:
    hours = _read_hours()["hours"]
    decisions.set_review_hours(session, study, hours, g.admin)
    return f"Flagged and failed participants are approved after {count(hours, 'hour')}, or once you decide."


@study_form("/prolific/pay-owed", on=prolific)
def pay_owed(session: Session, study: Study) -> str:
    terms = decisions.to_change(session, study)
    owed = orders.owed(session, study, None)
    Question(
        f"Pay {count(len(owed), 'person', 'people')}?",
        [f"Each gets the reward, {money.written(terms.reward, terms.currency)}, once."],
        f"Pay {money.written(len(owed) * terms.place_cost, terms.currency)}, with fees",
        warnings=orders.paid_before(session, *owed),
    ).ask()
    orders.pay_owed(session, study, g.admin)
    return f"The pay is ordered. {ORDERED}"


@study_form("/prolific/record-paid", on=prolific)
def record_paid(session: Session, study: Study) -> str:
    who = _read_who()["who"]
    orders.record_paid(session, study, who, g.admin)
    lines = ["Nothing is sent to Prolific. They are no longer listed as owed, and that cannot be undone."]
    Question(f"Have you paid {who} yourself?", lines, "Record them as paid").ask()
    return f"{who} is on record as paid."


@study_form("/prolific/settle", on=prolific)
def settle(session: Session, study: Study) -> str:
    number, again = _read_order()["order"], "again" in request.form
    warnings = orders.before_sending_again(session, study, number) if again else []
    orders.settle(session, study, number, again=again, actor=g.admin)
    if warnings:
        button = "It never arrived: send it again"
        Question("Send this order again?", [], button, danger=True, warnings=warnings).ask()
    return f"The order is waiting again. {ORDERED}" if again else "The order is closed."


@study_page(SUBMISSION)
def submission(session: Session, study: Study, who: str) -> ResponseReturnValue:
    identity = orders.find(session, study, who)
    standing = recruitment(session, study)
    return show(
        "submission",
        session,
        study,
        identity=identity,
        pay=submissions.pay_of(session, identity),
        prolific=standing,
        orders=[order for order in standing.orders if order.submission == identity.submission],
        policy=policy,
    )


@study_form(f"{SUBMISSION}/approve", on=submission)
def approve(session: Session, study: Study, who: str) -> str:
    warnings = orders.paid_before(session, orders.find(session, study, who))
    orders.approve(session, study, who, g.admin)
    terms = decisions.linked(session, study)
    pay = f"Approve, and pay {money.written(terms.reward, terms.currency)}"
    Question("Approve this submission?", ["An approval cannot be taken back."], pay, warnings=warnings).ask()
    return f"The approval is ordered. {ORDERED}"


@study_form(f"{SUBMISSION}/bonus", on=submission)
def give_bonus(session: Session, study: Study, who: str) -> str:
    amount = money.parse(request.form.get("amount", ""))
    warnings = orders.paid_before(session, orders.find(session, study, who))
    order = orders.give_bonus(session, study, who, amount, request.form.get("bonus_reason", ""), g.admin)
    written = money.written(amount, decisions.linked(session, study).currency)
    lines = ["Prolific adds its fee. A bonus cannot be taken back."]
    if order.kind == OrderKind.OWED_PAY:
        lines.append("They are owed the reward, and this counts as that pay.")
    Question(f"Pay a bonus of {written}?", lines, f"Pay {written}", warnings=warnings).ask()
    return f"The bonus is ordered. {ORDERED}"


@study_form(f"{SUBMISSION}/return", on=submission)
def request_return(session: Session, study: Study, who: str) -> str:
    orders.request_return(session, study, who, request.form.get("return_reason", ""), g.admin)
    return f"The request is ordered. {ORDERED}"


@study_form(f"{SUBMISSION}/reject", on=submission)
def reject(session: Session, study: Study, who: str) -> str:
    category, message = (request.form.get(field, "") for field in ("category", "message"))
    orders.reject(session, study, who, category, message, g.admin)
    lines = ["They are not paid, it counts against them on Prolific, and their answers leave the scores."]
    Question("Reject this submission?", lines, "Reject it", danger=True).ask()
    return f"The rejection is ordered. {ORDERED}"
