"""Commands that erase answers and ids."""

import click

from service.cli import main
from service.cli.output import say
from service.cli.store import actor, on_study


@main.command()
@click.argument("name", metavar="STUDY")
@click.argument("who", metavar="PARTICIPANT")
@click.confirmation_option(prompt="Erase this participant's answers for good?")
def withdraw(name: str, who: str) -> None:
    """Erase a participant's answers at their request. Their pay stands."""
    from service import participants, privacy

    with on_study(name, write=True) as (session, study):
        participant = participants.get(session, study, who)
        privacy.withdraw(session, participant, actor())
    say(f"The answers of {participant.pseudonym} are erased.")


@main.command("erase-ids")
@click.argument("name", metavar="STUDY")
@click.option("--yes", is_flag=True, help="Do not ask.")
def erase_ids(name: str, yes: bool) -> None:
    """Erase a closed study's Prolific ids and invited names for good."""
    from service import privacy
    from service.recruitment.overview import overview

    with on_study(name) as (session, study):
        for debt in overview(session, study).debts():
            say(debt)
    if not yes:
        click.confirm(
            "After this nobody can be paid or found from here. Erase the ids?", abort=True, err=True
        )
    with on_study(name, write=True) as (session, study):
        privacy.erase_ids(session, study, actor())
    say("The ids are erased.")
