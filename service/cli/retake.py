"""The commands for retakes."""

from collections.abc import Sequence

import click

from ciphe.service.cli import main
from ciphe.service.cli.output import say
from ciphe.service.cli.participants import participant_argument, study_argument
from ciphe.service.cli.store import actor, on_study
from ciphe.service.people import participants, retakes
from ciphe.service.storage.models import Source
from ciphe.service.survey import seats


@main.command()
@study_argument
@participant_argument
@click.argument("pages", metavar="PAGE...", type=int, nargs=-1, required=True)
@click.option("--reason", required=True, help="Goes into the study's record.")
def retake(name: str, who: str, pages: Sequence[int], reason: str) -> None:
    """Ask a participant to answer some pages again. A second request adds to the first."""
    with on_study(name, write=True) as (session, study):
        participant = participants.get(session, study, who)
        retakes.ask(session, participant, pages, actor(), reason)
        messaged = participant.source == Source.PROLIFIC and seats.can_sync(session, study)
    say("They get a message on Prolific." if messaged else "Ask them to open their study link again.")


@main.command("cancel-retake")
@study_argument
@participant_argument
@click.option("--reason", default="", help="Goes into the study's record.")
def cancel_retake(name: str, who: str, reason: str) -> None:
    """Take back a retake. Pages that were already answered again still count."""
    with on_study(name, write=True) as (session, study):
        participant = participants.get(session, study, who)
        retakes.cancel(session, participant, actor(), reason)
    say(f"The retake of {participant.pseudonym} is cancelled.")
