"""`ciphe export`."""

from functools import partial
from pathlib import Path

import click

from ciphe.errors import CipheError
from ciphe.service.cli import main
from ciphe.service.cli.output import force_option, say, write_files
from ciphe.service.cli.store import actor, on_study


@main.command()
@click.argument("study_name", metavar="STUDY")
@click.option(
    "--to", "kind", type=click.Choice(["judgments", "qualtrics", "label-studio", "archive"]), required=True
)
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
    from ciphe.service.results import earlier_outputs, exports, survey_cautions
    from ciphe.service.study import studies

    suffix = output.suffix.lower()
    superseded = None
    with on_study(study_name) as (session, study):
        if kind in ("judgments", "archive"):
            if suffix in (".xlsx", ".xls", ".tsv"):
                raise CipheError(
                    f"ciphe writes no {suffix} files. Spreadsheets open `--to judgments -o NAME.csv`."
                )
            answers = exports.answers(session, study)
            if kind == "archive":
                files = {output: exports.archive(answers, titles=not without_titles)}
            else:
                files = {output: exports.judgments(answers, csv=suffix == ".csv")}
            erased = earlier_outputs.withdrawn(session, study)
            superseded = partial(earlier_outputs.is_superseded, kind=kind, answers=answers, erased=erased)
            for caution in exports.cautions(answers) if answers else ["Nobody has finished yet."]:
                say(caution)
        elif suffix == ".zip":
            files = {output: exports.survey_zip(session, study, kind)}
        else:
            files = _placed(exports.survey(session, study, kind), output)
        if kind == "qualtrics":
            for caution in survey_cautions.qualtrics(session, study):
                say(caution)

    write_files(files, force=force, replaceable=superseded)
    if kind in exports.SURVEY_WRITERS:
        with on_study(study_name, write=True) as (session, study):
            studies.note_download(session, study, kind, actor())
    if output.is_dir():
        say(f"Wrote {len(files)} files in {output}. Start with SETUP.md.")
    else:
        say(f"Wrote {', '.join(map(str, list(files)[:5]))}{' and more' if len(files) > 5 else ''}.")


def _placed(files: dict[str, str], output: Path) -> dict[Path, bytes]:
    """`output` is a folder, unless it is named like one of the files: then the others go beside it."""
    main_file = next((name for name in files if Path(name).suffix == output.suffix.lower()), None)
    if main_file is None or output.is_dir():
        return {output / name: text.encode() for name, text in files.items()}
    return {
        output if name == main_file else output.with_name(f"{output.stem}-{name}"): text.encode()
        for name, text in files.items()
    }
