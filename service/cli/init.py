"""`ciphe init`."""

import os
import shlex
from pathlib import Path

import click

from ciphe.errors import CipheError
from service.cli import main
from service.cli.output import say, working


@main.command()
@click.argument("documents", type=click.Path(path_type=Path))
@click.option("-o", "--output", type=click.Path(path_type=Path), default="study.toml", show_default=True)
@click.option("--name", help="The study's name.  [default: from the file's name]")
@click.option("--id", metavar="COLUMN", help="The column of ids, if it has no usual name.")
@click.option("--title", metavar="COLUMN", help="The column of titles.")
@click.option("--text", metavar="COLUMN", help="The column of texts.")
@click.option(
    "--label", "labels", metavar="COLUMN", multiple=True, help="The column of clusters. Repeat to compare."
)
@click.option(
    "--matrix",
    "matrices",
    type=click.Path(path_type=Path),
    multiple=True,
    help="A documents-by-topics matrix (NumPy, CSV or MALLET) in place of labels. Repeat to compare.",
)
@click.option("--force", is_flag=True, help="Overwrite the study file if it exists.")
def init(
    documents: Path,
    output: Path,
    name: str | None,
    labels: tuple[str, ...],
    matrices: tuple[Path, ...],
    force: bool,
    **columns: str | None,
) -> None:
    """Write a commented study file for clustered documents.

    DOCUMENTS is CSV, TSV, Excel, JSON or JSON Lines, with a text and a cluster label for each document.
    """
    from adapters.documents.layout import Columns
    from adapters.study_file.drafting import draft_study
    from adapters.tables import File

    if output.exists() and any(path.exists() and output.samefile(path) for path in (documents, *matrices)):
        raise CipheError(f"{output} is one of the files to read. Give the study file another name with -o.")
    if output.exists() and not force:
        raise CipheError(f"{output} exists. Give another name with -o, or overwrite it with --force.")
    with working("Reading the documents"):
        draft = draft_study(
            File.open(documents),
            name=name,
            columns=Columns(label={label: label for label in labels}, **columns),
            matrices=[File.open(path) for path in matrices],
            paths={str(path): _as_seen_from(output, path) for path in (documents, *matrices)},
        )
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_bytes(draft.text.encode(errors="replace"))

    clusters = draft.corpus.clusters
    count = len({document.id for members in clusters.values() for document in members})
    say(f"Found {count:,} documents in {len(clusters):,} clusters.")
    if draft.corpus.set_aside:
        say("Set aside: " + ", ".join(f"{n:,} {why}" for why, n in draft.corpus.set_aside.items()) + ".")
    for note in draft.notes:
        say(note)
    say(f"Wrote {output}. Look it over, then run: ciphe create {shlex.quote(str(output))}")


def _as_seen_from(study_file: Path, path: Path) -> str:
    if path.is_absolute() and not path.is_relative_to(study_file.absolute().parent):
        return path.as_posix()
    return Path(os.path.relpath(path.parent.resolve() / path.name, study_file.parent.resolve())).as_posix()
