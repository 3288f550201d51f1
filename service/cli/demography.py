"""`ciphe demography`."""

from collections.abc import Sequence
from pathlib import Path

import click

from ciphe.demography import table_rows
from ciphe.errors import CipheError
from ciphe.service.cli import main
from ciphe.service.cli.output import format_option_with_csv, print_csv, print_json, print_table
from ciphe.service.cli.sources import load, same_study_option


@main.command()
@click.argument("sources", metavar="STUDY|FILE...", nargs=-1, required=True)
@click.option(
    "--mapping", type=click.Path(path_type=Path), help="How to read a survey that was built by hand."
)
@format_option_with_csv
@same_study_option
def demography(
    sources: Sequence[str], mapping: Path | None, same_study: bool | None, output_format: str
) -> None:
    """Count the scored participants by continent, age and education, as the paper's Table 4 does.

    It needs Prolific's demographic export, imported into the study or given among the files.
    """
    answers = load(sources, mapping, same_study)
    if not answers.demography:
        raise CipheError(
            "Nothing is known of the scored participants. Import Prolific's demographic export with "
            "`ciphe import`, or give it together with the files of answers."
        )
    rows = table_rows(answers)
    if output_format == "json":
        print_json([row._asdict() for row in rows])
    elif output_format == "csv":
        print_csv(rows[0]._fields, rows)
    else:
        cells = ((row.heading, row.group, row.n, f"{row.share:.0%}") for row in rows)
        print_table(["", "Group", "N", "Percentage"], cells, text_columns=2)
