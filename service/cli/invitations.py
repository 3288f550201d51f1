"""Commands about personal links."""

from collections.abc import Sequence

import click

from service.cli import main
from service.cli.output import format_option, print_records
from service.cli.store import on_study


@main.command()
@click.argument("name", metavar="STUDY")
@click.argument("people", metavar="[NAME]...", nargs=-1)
@click.option("--condition", help="Their instruction set.  [default: the least filled]")
@format_option
def invite(name: str, people: Sequence[str], condition: str | None, output_format: str) -> None:
    """Print a personal link for each NAME, or all the links made so far."""
    from service import links
    from service.survey import invitations

    with on_study(name, write=True) as (session, study):
        invited = [invitations.invite(session, study, person, condition) for person in people]
        base = links.base(session)
        rows = [
            {
                "name": identity.person,
                "progress": identity.participant.progress.value if identity.participant else "invited",
                "link": links.invitation(base, identity),
            }
            for identity in invited or invitations.every(session, study)
        ]
    print_records(rows, output_format, "Nobody has been invited yet.", text_columns=3)
