"""Commands that create and run studies."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ciphe.errors import InputError
from ciphe.service.cli import main
from ciphe.service.cli.output import format_option, print_json, print_records, print_table, say, working
from ciphe.service.cli.store import actor, on_study, opened, transaction
from ciphe.service.terminal import plain

if TYPE_CHECKING:
    from ciphe.service.study.setting_changes import Change


@main.command()
@click.argument("study_file", metavar="STUDY.toml", type=click.Path(path_type=Path))
@click.option("--yes", is_flag=True, help="Do not ask before an update that comes with a warning.")
@format_option
def create(study_file: Path, yes: bool, output_format: str) -> None:
    """Check, sample and store a study, and print its links.

    Run it again after editing the file, and it says what it changed. The links stay the same, and the design
    can change until the first real participant.
    """
    from ciphe.adapters.study_file import read_study
    from ciphe.service.study import creating, transactions
    from ciphe.service.study.status import status

    def confirm(preview: creating.Creation) -> bool:
        spinner.close()
        for warning in preview.warnings:
            say(warning)
        if preview.warnings and not yes and sys.stdin.isatty():  # A script cannot answer, and loses nothing.
            click.confirm("Update the study?", abort=True, err=True)
        return True

    with ExitStack() as spinner:
        spinner.enter_context(working("Reading and sampling the documents"))
        settings, corpus = read_study(study_file)
        with opened() as database:
            try:
                made = creating.create(database, settings, corpus, actor(), confirm=confirm)
            except InputError as error:
                error.file = str(study_file)
                raise
            with transactions.reading(database, settings.name) as (session, study):
                stored = status(session, study)

    if made.replaces:
        _say_changes(made.changes)
    say(
        f"Stored “{settings.name}”: {made.samples:,} samples of {made.clusters_judged:,} clusters, for "
        f"{made.seats:,} participants at about {made.minutes} minutes each."
    )
    for note in [*made.coverage, *made.notes]:
        say(note)
    if output_format == "json":
        print_json(stored)
    else:
        print_links(stored)


def _say_changes(changes: Sequence["Change"]) -> None:
    def line(text: str) -> str:
        return text.strip().replace("\n", "\n" + " " * 9) or "(not set)"

    say("Changed:" if changes else "Nothing has changed.")
    for key, old, new in changes:
        say(f"  {key}\n    was  {line(old)}\n    now  {line(new)}")


@main.command("status")
@click.argument("name", metavar="STUDY")
@format_option
def show_status(name: str, output_format: str) -> None:
    """Show how full each quota is, and the study's links."""
    from ciphe.service.study.status import status

    with on_study(name) as (session, study):
        found = status(session, study)
    if output_format == "json":
        print_json(found)
    else:
        print_quotas(found)
        click.echo()
        print_links(found)


def print_quotas(status: Mapping[str, Any]) -> None:
    simulated = ", with simulated participants" if status["demo"] else ""
    click.echo(f"“{status['study']}” is {status['state']}{simulated}.\n")
    quotas = status["conditions"]
    print_table([key.capitalize() for key in quotas[0]], (quota.values() for quota in quotas))
    if otherwise := status["flow"]["failed"] - status["flow"]["failed_screening"]:
        click.echo(f"\nLeft out for a reason other than the instructions: {otherwise}. The ledger says why.")
    if advice := status["blocked_advice"]:
        name = status["study"]
        click.echo(f"\n{advice} See `ciphe ledger {name}`, `ciphe verdict` and `ciphe reopen {name}`.")
    if reminder := status["retention_reminder"]:
        click.echo(f"\n{reminder}")
    if unscreened := status["flow"]["unscreened"]:
        click.echo(f"\nFinished and waiting for a verdict: {unscreened}.")
    if flagged := status["flow"]["flagged"]:
        click.echo(
            f"\nFlagged and undecided: {flagged}. List them with `ciphe participants {status['study']}`."
        )


def print_links(status: Mapping[str, Any]) -> None:
    lines = {
        "Link for Prolific": status["prolific_url"],
        "Completion code": status["completion_code"],
        "No-consent code": status["no_consent_code"],
        **{f"Preview {condition}": link for condition, link in status["previews"].items()},
    }
    width = max(map(len, lines))
    for label, value in lines.items():
        click.echo(plain(f"{label:{width}}  {value}"))
    if "://127.0.0.1" in status["prolific_url"]:
        say("These links work on this machine, while `ciphe serve` runs. To recruit, set CIPHE_PUBLIC_URL.")


@main.command("studies")
@format_option
def list_studies(output_format: str) -> None:
    """List the stored studies."""
    from ciphe.service.study import progress, studies

    with transaction() as session:
        totals = progress.totals(session)
        rows = [
            {
                "study": study.name,
                "state": study.state.value,
                "created": study.created_at.date().isoformat(),
                "seats": totals[study.id].seats,
                "filled": totals[study.id].filled,
            }
            for study in studies.every(session)
        ]
    print_records(rows, output_format, "No study has been created yet.", text_columns=3)


@main.command()
@click.argument("name", metavar="STUDY")
def reopen(name: str) -> None:
    """Take participants again on seats that were blocked for failing too many."""
    from ciphe.service.survey import seats
    from ciphe.wording import counted

    with on_study(name, write=True) as (session, study):
        reopened = seats.reopen(session, study, actor())
    say(f"Reopened {counted(reopened, 'seat')}.")


@main.command()
@click.argument("name", metavar="STUDY")
def delete(name: str) -> None:
    """Delete a study that has had no participants."""
    from ciphe.service.study import studies

    with on_study(name, write=True) as (session, study):
        studies.remove(session, study)
    say(f"Deleted “{name}”.")
