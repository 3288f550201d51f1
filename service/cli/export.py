"""`ciphe export`."""

from pathlib import Path

import click

from ciphe.service.cli import main
from ciphe.service.cli.output import force_option, say
from ciphe.service.cli.store import actor, opened
from ciphe.service.results import exports


@main.command()
@click.argument("study_name", metavar="STUDY")
@click.option("--to", "kind", type=click.Choice(exports.KINDS), required=True)
@click.option("-o", "--output", type=click.Path(path_type=Path), required=True)
@click.option("--without-titles", is_flag=True, help="Keep only the documents' ids in an archive.")
@force_option
def export(study_name: str, kind: str, output: Path, without_titles: bool, force: bool) -> None:
    """Write a study's answers, or its survey for another tool.

    \b
    judgments     Those that count in the scores: CSV if the name ends in .csv, else JSON Lines.
    archive       A pseudonymous ZIP with a codebook, which `ciphe score` and `ciphe report` read.
    qualtrics     A survey with set-up steps, in a folder, or in a ZIP if the name ends in .zip.
    label-studio  A labeling config and tasks with set-up steps, likewise.

    Without --force, the only file that it overwrites is an earlier export of answers that the study holds.
    """
    with opened() as database:
        paths, cautions = exports.write(
            database, study_name, kind, output, actor(), titles=not without_titles, force=force
        )
    for caution in cautions:
        say(caution)
    if output.is_dir():
        say(f"Wrote {len(paths)} files in {output}. Start with SETUP.md.")
    else:
        say(f"Wrote {', '.join(map(str, paths[:5]))}{' and more' if len(paths) > 5 else ''}.")
