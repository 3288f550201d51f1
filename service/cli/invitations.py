"""Commands about personal links."""

from collections.abc import Sequence

import click

from ciphe.errors import CipheError
from ciphe.service.cli import main
from ciphe.service.cli.output import format_option, print_records, say
from ciphe.service.cli.store import actor, on_study


@main.command()
@click.argument("name", metavar="STUDY")
@click.argument("people", metavar="[NAME]...", nargs=-1)
@click.option("--condition", help="Their instruction set.  [default: the least filled]")
@format_option
def invite(name: str, people: Sequence[str], condition: str | None, output_format: str) -> None:
    """Print a personal link for each NAME, or all the links made so far.

    Someone who has withdrawn, or whose invitation was revoked, gets a new link.
    """
    from ciphe.service.people import invitations
    from ciphe.service.study import links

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
@click.option("--yes", is_flag=True, help="Do not ask.")
def revoke(name: str, person: str, yes: bool) -> None:
    """Revoke an invitation, so that its link stops working. No answer is erased."""
    from ciphe.service.people import invitations
    from ciphe.service.study import studies

    with on_study(name) as (session, study):
        effect = invitations.effect_of_revoking(invitations.get(session, study, person))
    say(effect)
    if not yes:
        click.confirm("Revoke the invitation?", abort=True, err=True)
    with on_study(name, write=True) as (session, study):
        studies.lock(session, study)
        identity = invitations.get(session, study, person)
        if invitations.effect_of_revoking(identity) != effect:
            raise CipheError(
                "Nothing was revoked, because they got further meanwhile. Run the command again."
            )
        invitations.revoke(session, identity, actor())
    say("The invitation is revoked.")
