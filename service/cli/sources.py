"""What a command's STUDY|FILE... arguments stand for."""

from collections.abc import Sequence
from pathlib import Path

import click

from ciphe.adapters.formats.answer_files import read_paths
from ciphe.answers import Answers
from ciphe.design import Corpus
from ciphe.errors import CipheError
from ciphe.service.cli.output import say
from ciphe.service.results.named_sources import study_or_file

same_study_option = click.option(
    "--same-study/--separate-studies",
    default=None,
    help="Whether several files are of one study. By default their judgments tell.",
)
rated_by_option = click.option(
    "--rated-by",
    nargs=2,
    multiple=True,
    metavar="NAME FILE",
    help="A further file, which holds the answers of the language model NAME and does not say so.",
)


def load(
    arguments: Sequence[str],
    mapping: Path | None = None,
    same_study: bool | None = None,
    rated_by: Sequence[tuple[str, str]] = (),
) -> Answers:
    """Return the answers of one stored study or of some files, and say what was left out."""
    answers = _find(arguments, mapping, same_study, rated_by)
    for note in answers.notes:
        say(note)
    return answers


def stored_corpus(arguments: Sequence[str]) -> Corpus | None:
    """Return the corpus of the stored study that `load` reads, or `None` for files."""

    def stored(name: str) -> Corpus | None:
        from ciphe.service.cli.store import opened
        from ciphe.service.results import outputs

        with opened() as database:
            return outputs.corpus(database, name)

    return study_or_file(arguments[0], stored, lambda path: None) if len(arguments) == 1 else None


def _find(
    arguments: Sequence[str],
    mapping: Path | None,
    same_study: bool | None,
    rated_by: Sequence[tuple[str, str]],
) -> Answers:
    if len(arguments) != 1:
        return read_paths(arguments, mapping, same_study, rated_by)
    return study_or_file(
        arguments[0],
        lambda name: _stored(name, mapping, rated_by),
        lambda path: read_paths([path], mapping, same_study, rated_by),
    )


def _stored(name: str, mapping: Path | None, rated_by: Sequence[tuple[str, str]]) -> Answers:
    from ciphe.service.cli.store import opened  # Files are scored without loading SQLAlchemy.
    from ciphe.service.results import outputs

    with opened() as database:
        answers = outputs.answers(database, name)
    if mapping:
        raise CipheError("A mapping is for files. To add files to a study, use `ciphe import`.")
    if rated_by:
        raise CipheError(
            "--rated-by is for files. To add a model's answers to a study, use `ciphe import --rater`."
        )
    return answers
