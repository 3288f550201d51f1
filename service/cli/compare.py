"""`ciphe compare`."""

from pathlib import Path

import click

from ciphe.adapters.terminal import plain
from ciphe.comparing import display
from ciphe.service.cli import main
from ciphe.service.cli.output import (
    force_option,
    format_option_with_csv,
    print_csv,
    print_json,
    print_table,
    say,
    working,
)
from ciphe.service.config import Config
from ciphe.service.results import compared_studies
from ciphe.service.results.compared_studies import is_comparison
from ciphe.service.results.saving import check_writable, write_files


@main.command()
@click.argument("before")
@click.argument("after")
@click.option("--clustering", help="The clustering to take from both studies, if they have several.")
@click.option("--before-clustering", help="The same for BEFORE alone.")
@click.option("--after-clustering", help="The same for AFTER alone.")
@click.option("--condition", help="The condition to take from both studies, if they have several.")
@click.option("--before-condition", help="The same for BEFORE alone.")
@click.option("--after-condition", help="The same for AFTER alone.")
@format_option_with_csv
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write one offline HTML page.",
)
@force_option
def compare(
    before: str, after: str, output_format: str, output: Path | None, force: bool, **choice: str | None
) -> None:
    """Say which clusters improved, worsened, appeared or vanished between two studies.

    BEFORE and AFTER are each a stored study, an archive or a file of judgments.
    """
    if output:
        check_writable(output, force=force, inputs=[before, after], replaceable=is_comparison)
    earlier, later = (compared_studies.find(name, Config.from_environment()) for name in (before, after))
    for study in (earlier, later):
        for note in study.answers.notes:
            say(f"{study.name}: {note}")
    with working("Comparing. Matching by content needs the embedding model, which takes a while to load."):
        found = compared_studies.compare(earlier, later, **choice)
    if output:
        page = {output: found.to_html().encode()}
        write_files(page, force=force, inputs=[before, after], replaceable=is_comparison)

    if output_format == "json":
        print_json(found.to_dict())
    elif output_format == "csv":
        rows = found.to_rows()
        print_csv(list(rows[0]), (list(row.values()) for row in rows))
    else:
        click.echo(plain(f"{'Simulated answers. ' if found.simulated else ''}{found.sentence}\n"))
        print_table(display.STUDY_HEADER, display.study_cells(found), text_columns=4)
        click.echo()
        print_table(display.CLUSTER_HEADER, display.cluster_cells(found), text_columns=5)
    for remark in [*found.notes, *(f"Warning: {warning}" for warning in found.warnings)]:
        say(remark)
    if output:
        say(f"Wrote {output}")
