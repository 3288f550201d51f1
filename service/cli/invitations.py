"""Commands about personal links."""

from collections.abc import Sequence

import click

from ciphe.service.cli import main
from ciphe.service.cli.asking import change, yes_option
from ciphe.service.cli.output import format_option, print_records, say
from ciphe.service.cli.store import actor, on_study
from ciphe.service.people import invitations
from ciphe.service.study import links


@main.command()
@click.argument("name", metavar="STUDY")
@click.argument("people", metavar="[NAME]...", nargs=-1)
@click.option("--condition", help="Their instruction set.  [default: the least filled]")
@format_option
def invite(name: str, people: Sequence[str], condition: str | None, output_format: str) -> None:
    """Print a personal link for each NAME, or all the links made so far.

    Someone who has withdrawn, or whose invitation was revoked, gets a new link.
    """
    with on_study(name, write=True) as (session, study):
        invited = [invitations.invite(session, study, person, condition, actor()) for person in people]
        base = links.base(session)
        rows = [
            {
                "name": identity.person,
                "progress": invitations.progress(identity),
                "link": identity.invitation and links.invitation(base, identity),
            }
            for identity in invited or invitations.every(session, study)
        ]
    print_records(rows, output_format, "Nobody has been invited yet.", text_columns=3)


@main.command()
@click.argument("name", metavar="STUDY")
@click.argument("person", metavar="NAME")
@yes_option
def revoke(name: str, person: str, yes: bool) -> None:
    """Revoke an invitation, so that its link stops working. No answer is erased."""
    change(name, yes, invitations.revoke, person)
    say("The invitation is revoked.")
