"""The `ciphe prolific` commands about single submissions."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import click

from adapters.prolific.policy import REJECTION_CATEGORIES
from ciphe.errors import CipheError
from service.cli import store
from service.cli.output import plain, say
from service.cli.prolific import confirm, prolific, sync_now, yes_option

if TYPE_CHECKING:
    from sqlalchemy.orm import Session

    from service.storage.models import Study
    from service.storage.prolific_models import Order


def _order(name: str, place: Callable[["Session", "Study"], Sequence["Order"]]) -> None:
    """Store orders, and with a token carry them out at once."""
    from service import config
    from service.recruitment import overview, wording

    with store.on_study(name, write=True) as (session, study):
        placed = {order.id for order in place(session, study)}
    if not config.has_prolific_token():
        say("Ordered. The server sends it to Prolific at its next sync.")
        return
    error = sync_now(name)
    with store.on_study(name) as (session, study):
        left = [order for order in overview.overview(session, study).orders if order.id in placed]
    report = "\n".join(wording.order(order, name) for order in left)
    if left and (error or any(order.state != "waiting" for order in left)):
        raise CipheError(plain(f"{error or ''}\n{report}".strip()))
    say(report or "Done.")


@prolific.command()
@click.argument("study")
@click.argument("who")
def approve(study: str, who: str) -> None:
    """Pay a submission that is not approved automatically. WHO is a pseudonym or either Prolific id."""
    from service.recruitment import orders

    _order(study, lambda session, found: [orders.approve(session, found, who, store.actor())])


@prolific.command()
@click.argument("study")
@click.argument("who")
@click.option("--category", type=click.Choice(REJECTION_CATEGORIES, case_sensitive=False), required=True)
@click.option("--message", required=True, help="To the participant: 100 characters or more.")
@yes_option
def reject(study: str, who: str, category: str, message: str, yes: bool) -> None:
    """Refuse to pay WHO. Misreading the instructions is not a ground that Prolific accepts."""
    from service.recruitment import orders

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
    from service.recruitment import orders

    _order(study, lambda session, found: [orders.request_return(session, found, who, reason, store.actor())])


@prolific.command()
@click.argument("study")
@click.argument("who")
@click.argument("amount")
@click.option("--reason", required=True, help="For the study's record. The same bonus is never paid twice.")
@yes_option
def bonus(study: str, who: str, amount: str, reason: str, yes: bool) -> None:
    """Pay WHO a bonus of AMOUNT pounds or dollars."""
    from service.recruitment import controls, money, orders

    pence = money.parse(amount)
    with store.on_study(study) as (session, found):
        currency = controls.linked(session, found).currency
    confirm(f"Pay {who} {money.written(pence, currency)}, plus Prolific's fee?", yes)
    _order(
        study, lambda session, found: [orders.give_bonus(session, found, who, pence, reason, store.actor())]
    )


@prolific.command(name="pay-owed")
@click.argument("study")
@click.argument("who", required=False)
@yes_option
def pay_owed(study: str, who: str | None, yes: bool) -> None:
    """Pay WHO, or everyone, who finished but timed out or returned on Prolific."""
    from service.recruitment import orders, overview

    with store.on_study(study) as (session, found):
        standing = overview.overview(session, found)
    whom = who or f"the {len(standing.owed)} who are owed"
    if standing.owed:
        confirm(f"Pay {whom}, at {standing.money.written(standing.money.place_cost)} each with fees?", yes)
    _order(study, lambda session, found: orders.pay_owed(session, found, store.actor(), who))


@prolific.command()
@click.argument("study")
@click.argument("order", type=int)
@click.argument("decision", type=click.Choice(["again", "close"]))
def settle(study: str, order: int, decision: str) -> None:
    """Send an ORDER that is in doubt or was refused `again`, or `close` it.

    Look on Prolific first: sending a bonus again that did arrive pays it twice.
    """
    from service.recruitment import orders

    with store.on_study(study, write=True) as (session, found):
        orders.settle(session, found, order, again=decision == "again", actor=store.actor())
    say("The next sync sends it again." if decision == "again" else "Closed.")
