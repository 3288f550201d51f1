"""The `ciphe prolific` commands about single submissions."""

from collections.abc import Sequence

import click

from ciphe.adapters.prolific.policy import REJECTION_CATEGORIES
from ciphe.errors import CipheError
from ciphe.service.cli import store
from ciphe.service.cli.asking import change, yes_option
from ciphe.service.cli.output import say
from ciphe.service.cli.prolific import prolific, sync_now
from ciphe.service.config import Config
from ciphe.service.recruitment import money, orders, overview, summaries
from ciphe.service.storage.prolific_models import Order
from ciphe.service.study.transactions import reading


def _send(name: str, orders: Sequence[Order]) -> None:
    """Carry out stored orders at once if there is a token, and report any that are not done."""
    placed = {order.id for order in orders}
    if not Config.from_environment().prolific_token:
        say("Ordered. The server sends it to Prolific at its next sync.")
        return
    error = sync_now(name)
    with store.opened() as database, reading(database, name) as (session, study):
        left = [order for order in overview.overview(session, study).orders if order.id in placed]
    report = "\n".join(summaries.order(order, name) for order in left)
    if left and (error or any(order.state != "waiting" for order in left)):
        raise CipheError(f"{error or ''}\n{report}".strip())
    say(report or "Done.")


@prolific.command()
@click.argument("study")
@click.argument("who")
@yes_option
def approve(study: str, who: str, yes: bool) -> None:
    """Pay a submission that is not approved automatically. WHO is a pseudonym or either Prolific id."""
    _send(study, [change(study, yes, orders.approve, who, always_ask=False)])


@prolific.command()
@click.argument("study")
@click.argument("who")
@click.option("--category", type=click.Choice(REJECTION_CATEGORIES, case_sensitive=False), required=True)
@click.option("--message", required=True, help="To the participant: 100 characters or more.")
@yes_option
def reject(study: str, who: str, category: str, message: str, yes: bool) -> None:
    """Refuse to pay WHO. Misreading the instructions is not a ground that Prolific accepts."""
    _send(study, [change(study, yes, orders.reject, who, category, message)])


@prolific.command(name="request-return")
@click.argument("study")
@click.argument("who")
@click.option("--reason", required=True, help="Shown to the participant.")
def request_return(study: str, who: str, reason: str) -> None:
    """Ask WHO to return their submission, which frees its place."""
    with store.on_study(study, write=True) as (session, found):
        order = orders.request_return(session, found, who, reason, store.actor())
    _send(study, [order])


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
    _send(study, [change(study, yes, orders.give_bonus, who, money.parse(amount), reason)])


@prolific.command(name="pay-owed")
@click.argument("study")
@click.argument("who", required=False)
@yes_option
def pay_owed(study: str, who: str | None, yes: bool) -> None:
    """Pay WHO, or everyone, who finished here and is owed the reward."""
    _send(study, change(study, yes, orders.pay_owed, who=who))


@prolific.command(name="record-paid")
@click.argument("study")
@click.argument("who")
@yes_option
def record_paid(study: str, who: str, yes: bool) -> None:
    """Record that you have paid WHO, who was owed the reward, yourself. Nothing is sent to Prolific."""
    change(study, yes, orders.record_paid, who)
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
    change(study, yes, orders.settle, order, again=decision == "again")
    say("The next sync sends it again." if decision == "again" else "Closed.")
