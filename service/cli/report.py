"""`ciphe report`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from ciphe.errors import InputError
from service.cli import main
from service.cli.output import say, working
from service.cli.score import score

_SHARED = ("sources", "version", "pool", "mapping", "model", "lambda_", "common_n")


@main.command(params=[parameter for parameter in score.params if parameter.name in _SHARED])
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    default="report.html",
    show_default=True,
)
@click.option(
    "--export",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="Also write the figures as SVG and PDF, and the tables as CSV and LaTeX, into this folder.",
)
def report(
    sources: Sequence[str], output: Path, folder: Path | None, mapping: Path | None, **scoring: Any
) -> None:
    """Write one offline HTML report on a stored study, or on files of answers."""
    # A slip such as `-o answers.jsonl` must not destroy answers.
    if output.is_file() and output.suffix.lower() not in (".html", ".htm"):
        raise InputError(
            "this file exists and is not a report. Choose a name that ends in .html", str(output)
        )
    if not output.parent.is_dir():
        raise InputError("there is no such folder", str(output.parent))

    from ciphe.report.analysis import Analysis
    from ciphe.report.page import to_html
    from service.cli.sources import load
    from service.reports import export

    answers = load(sources, mapping)
    with working("Writing the report. New names need the embedding model, which takes a while to load."):
        analysis = Analysis.of(answers, **{key: value for key, value in scoring.items() if value is not None})
        output.write_text(to_html(analysis), encoding="utf-8")
        if folder:
            export(analysis, folder)
    say(f"Wrote {output}" + (f", and its figures and tables in {folder}" if folder else ""))
    if not analysis.clusters:
        say("No judgment counts in the scores yet.")
