"""Commands that pause, close, restart and end a study's recruitment."""

import click

from ciphe.service.cli import main
from ciphe.service.cli.asking import change, confirmed, yes_option
from ciphe.service.cli.output import say, working
from ciphe.service.cli.prolific import connected, prolific
from ciphe.service.cli.store import actor, on_study
from ciphe.service.questions import Confirm


def _add_state_command(command: str, state: str, summary: str) -> None:
    @main.command(command, help=f"{summary} Those at work can finish, and Prolific is paused.")
    @click.argument("name", metavar="STUDY")
    def set_state(name: str) -> None:
        from ciphe.service.storage.models import StudyState
        from ciphe.service.study import studies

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
    from ciphe.service.recruitment import decisions

    linked = change(name, yes, decisions.resume)
    say(f"“{name}” is open.")
    if linked:
        say("The next sync restarts it on Prolific if it has seats to fill.")


prolific.add_command(resume, "resume")


@prolific.command()
@click.argument("name", metavar="STUDY")
@yes_option
def stop(name: str, yes: bool) -> None:
    """Close STUDY and end it on Prolific, which may be final. `ciphe close` only pauses it there."""
    from ciphe.service.recruitment import decisions

    change(name, yes, decisions.stop)
    say(f"“{name}” is closed. The next sync stops it on Prolific.")


@prolific.command()
@click.argument("name", metavar="STUDY")
@yes_option
def unlink(name: str, yes: bool) -> None:
    """Part a paused or closed STUDY from its study on Prolific, to run it by hand or link another."""
    from ciphe.service.recruitment import unlinking

    def attempt(confirm: Confirm) -> None:
        with connected() as (database, client), working("Reading the study from Prolific"):
            unlinking.unlink(database, client, name, actor(), confirm)

    confirmed(attempt, yes)
    say(f"“{name}” is no longer linked to Prolific.")
