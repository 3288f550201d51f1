"""`ciphe admin`."""

import sys

import click

from ciphe.service.admins import accounts
from ciphe.service.cli import main
from ciphe.service.cli.output import say
from ciphe.service.cli.store import transaction


@main.group()
def admin() -> None:
    """Manage the accounts of the dashboard, and tokens for the HTTP API."""


@admin.command()
@click.argument("name")
def add(name: str) -> None:
    """Add an admin. The password is asked for, or read from standard input."""
    hashed = accounts.hashed(_new_password())
    with transaction(write=True) as session:
        name = accounts.add(session, name, hashed).name
    say(f"Added {name}.")


@admin.command()
@click.argument("name")
def password(name: str) -> None:
    """Set an admin's password, and log them out everywhere."""
    hashed = accounts.hashed(_new_password())
    with transaction(write=True) as session:
        accounts.set_password(session, accounts.get(session, name), hashed)
    say(f"Changed the password of {name}.")


@admin.command()
@click.argument("name")
@click.option("--label", default="default", show_default=True, help="Tells an admin's tokens apart.")
@click.option("--revoke", is_flag=True, help="End the token with that label, and make no new one.")
def token(name: str, label: str, revoke: bool) -> None:
    """Print a new API token for an admin. It replaces any with the same label."""
    if revoke:
        with transaction(write=True) as session:
            accounts.revoke_token(session, accounts.get(session, name), label)
        say("Revoked the token.")
        return
    with transaction(write=True) as session:
        issued = accounts.issue_token(session, accounts.get(session, name), label)
    click.echo(issued)
    say("Keep it safe: it cannot be shown again.")


@admin.command()
@click.argument("name")
def remove(name: str) -> None:
    """Remove an admin, with their logins and tokens."""
    with transaction(write=True) as session:
        accounts.remove(session, accounts.get(session, name))
    say(f"Removed {name}.")


def _new_password() -> str:
    """Read a password. It is never an option, since those end up in the shell's history and in `ps`."""
    if sys.stdin.isatty():
        return str(click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    return sys.stdin.readline().rstrip("\r\n")
