"""The `ciphe prolific` commands about single submissions."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import click

from ciphe.adapters.prolific.policy import REJECTION_CATEGORIES
from ciphe.errors import CipheError
from ciphe.service.cli import store
from ciphe.service.cli.output import say
from ciphe.service.cli.prolific import confirm, prolific, sync_now, yes_option
from ciphe.service.config import Config
from ciphe.service.terminal import plain

if TYPE_CHECKING:
    from sqlalchemy.orm import Session

    from ciphe.service.storage.models import Study
    from ciphe.service.storage.prolific_models import Order


def _order(name: str, place: Callable[["Session", "Study"], Sequence["Order"]]) -> None:
    """Store orders, and with a token carry them out at once."""
    from ciphe.service.recruitment import overview, summaries

    with store.on_study(name, write=True) as (session, study):
        placed = {order.id for order in place(session, study)}
    if not Config.from_environment().prolific_token:
        say("Ordered. The server sends it to Prolific at its next sync.")
        return
    error = sync_now(name)
    with store.on_study(name) as (session, study):
        left = [order for order in overview.overview(session, study).orders if order.id in placed]
    report = "\n".join(summaries.order(order, name) for order in left)
    if left and (error or any(order.state != "waiting" for order in left)):
        raise CipheError(plain(f"{error or ''}\n{report}".strip()))
    say(report or "Done.")


def _ask(question: str, warnings: Sequence[str], yes: bool) -> None:
    for warning in warnings:
        say(f"Warning: {warning}")
    confirm(question, yes)


@prolific.command()
@click.argument("study")
@click.argument("who")
@yes_option
def approve(study: str, who: str, yes: bool) -> None:
    """Pay a submission that is not approved automatically. WHO is a pseudonym or either Prolific id."""
    from ciphe.service.recruitment import decisions, orders

    with store.on_study(study) as (session, found):
        decisions.linked(session, found)
        warnings = orders.paid_before(session, orders.find(session, found, who))
    if warnings:
        _ask(f"Pay {who} all the same?", warnings, yes)
    _order(study, lambda session, found: [orders.approve(session, found, who, store.actor())])


@prolific.command()
@click.argument("study")
@click.argument("who")
@click.option("--category", type=click.Choice(REJECTION_CATEGORIES, case_sensitive=False), required=True)
@click.option("--message", required=True, help="To the participant: 100 characters or more.")
@yes_option
def reject(study: str, who: str, category: str, message: str, yes: bool) -> None:
    """Refuse to pay WHO. Misreading the instructions is not a ground that Prolific accepts."""
    from ciphe.service.recruitment import orders

    confirm(f"A rejection counts against {who} on Prolific, and cannot be undone here. Reject?", yes)
    _order(
        study, lambda session, found: [orders.reject(session, found, who, category, message, store.actor())]
    )


@prolific.command(name="request-return")
@click.argument("study")
@click.argument("who")
@click.option("--reason", required=True, help="Shown to the participant.")
def request_return(study: str, who: str, reason: str) -> None:
    """Ask WHO to return their submission, which frees its place."""
    from ciphe.service.recruitment import orders

    _order(study, lambda session, found: [orders.request_return(session, found, who, reason, store.actor())])


@prolific.command()
@click.argument("study")
@click.argument("who")
@click.argument("amount")
@click.option("--reason", required=True, help="For the study's record. The same bonus is never paid twice.")
@yes_option
def bonus(study: str, who: str, amount: str, reason: str, yes: bool) -> None:
    """Pay WHO a bonus of AMOUNT pounds or dollars.

    If they are owed the reward, a bonus that covers it counts as that pay.
    """
    from ciphe.service.recruitment import decisions, money, orders

    pence = money.parse(amount)
    with store.on_study(study) as (session, found):
        currency = decisions.linked(session, found).currency
        warnings = orders.paid_before(session, orders.find(session, found, who))
    _ask(f"Pay {who} {money.written(pence, currency)}, plus Prolific's fee?", warnings, yes)
    _order(
        study, lambda session, found: [orders.give_bonus(session, found, who, pence, reason, store.actor())]
    )


@prolific.command(name="pay-owed")
@click.argument("study")
@click.argument("who", required=False)
@yes_option
def pay_owed(study: str, who: str | None, yes: bool) -> None:
    """Pay WHO, or everyone, who finished here and is owed the reward."""
    from ciphe.service.recruitment import decisions, money, orders

    with store.on_study(study) as (session, found):
        link = decisions.linked(session, found)
        owed = orders.owed(session, found, who)
        warnings = orders.paid_before(session, *owed)
    whom, each = who or f"the {len(owed)} who are owed", money.written(link.place_cost, link.currency)
    _ask(f"Pay {whom}, at {each} each with fees?", warnings, yes)
    _order(study, lambda session, found: orders.pay_owed(session, found, store.actor(), who))


@prolific.command(name="record-paid")
@click.argument("study")
@click.argument("who")
@yes_option
def record_paid(study: str, who: str, yes: bool) -> None:
    """Record that you have paid WHO, who was owed the reward, yourself. Nothing is sent to Prolific."""
    from ciphe.service.recruitment import orders

    confirm(f"{who} will no longer be listed as owed, and that cannot be undone. Have you paid them?", yes)
    with store.on_study(study, write=True) as (session, found):
        orders.record_paid(session, found, who, store.actor())
    say(f"{who} is on record as paid.")


@prolific.command()
@click.argument("study")
@click.argument("order", type=int)
@click.argument("decision", type=click.Choice(["again", "close"]))
@yes_option
def settle(study: str, order: int, decision: str, yes: bool) -> None:
    """Send an ORDER that is in doubt or was refused `again`, or `close` it.

    Look on Prolific first: sending a bonus again that did arrive pays it twice.
    """
    from ciphe.service.recruitment import orders

    with store.on_study(study) as (session, found):
        warnings = orders.before_sending_again(session, found, order) if decision == "again" else []
    if warnings:
        _ask("Send it again?", warnings, yes)
    with store.on_study(study, write=True) as (session, found):
        orders.settle(session, found, order, again=decision == "again", actor=store.actor())
    say("The next sync sends it again." if decision == "again" else "Closed.")
