"""Commands that pause, close and restart a study's recruitment."""

import click

from ciphe.service.cli import main
from ciphe.service.cli.asking import change, yes_option
from ciphe.service.cli.output import say
from ciphe.service.cli.store import actor, on_study, opened
from ciphe.service.people import verdicts
from ciphe.service.recruitment import decisions
from ciphe.service.storage.models import StudyState
from ciphe.service.study import studies


def _add_state_command(command: str, state: str, summary: str) -> None:
    @main.command(command, help=f"{summary} Those at work can finish, and Prolific is paused.")
    @click.argument("name", metavar="STUDY")
    def set_state(name: str) -> None:
        with on_study(name, write=True) as (session, study):
            studies.set_state(session, study, StudyState(state), actor())
            link = studies.prolific_link(session, study)
        say(f"“{name}” is {state}.")
        if link and link.status == "active":
            say("The next sync pauses it on Prolific. `ciphe prolific stop` ends it there.")


_add_state_command("pause", "paused", "Take no new participants for now.")
_add_state_command("close", "closed", "Take no more participants.")


@main.command("open")
@click.argument("name", metavar="STUDY")
@yes_option
def resume(name: str, yes: bool) -> None:
    """Take participants again after a pause, close or halt, here or on Prolific.

    If that buys a place on Prolific, you are asked first, with the price.
    """
    with opened() as database:
        verdicts.settle(database, name)  # The price that is asked about depends on which seats are open.
    linked = change(name, yes, decisions.resume)
    say(f"“{name}” is open.")
    if linked:
        say("The next sync restarts it on Prolific if it has seats to fill.")
