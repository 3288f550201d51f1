"""Commands that pause, close and restart a study's recruitment."""

import click

from service.cli import main
from service.cli.output import say
from service.cli.prolific import prolific
from service.cli.store import actor, on_study


def _state_command(command: str, state: str, summary: str) -> None:
    @main.command(command, help=summary)
    @click.argument("name", metavar="STUDY")
    def set_state(name: str) -> None:
        from service import studies
        from service.storage.models import StudyState

        with on_study(name, write=True) as (session, study):
            studies.set_state(session, study, StudyState(state), actor())
        say(f"“{name}” is {state}.")


_state_command("pause", "paused", "Take no new participants for now. Those at work can finish.")
_state_command("close", "closed", "Take no more participants. Those at work can finish.")
_state_command("open", "open", "Take participants again after a pause or close.")


@prolific.command()
@click.argument("study")
def resume(study: str) -> None:
    """Recruit again after the study was paused or stopped, here or on Prolific."""
    from service.recruitment import controls

    with on_study(study, write=True) as (session, found):
        controls.resume(session, found, actor())
    say("The next sync restarts the study if it has seats to fill.")
