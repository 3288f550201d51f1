"""Reading answers from files."""

from importlib.metadata import entry_points
from os import PathLike

from ciphe.answers import Answers
from ciphe.errors import CipheError


def read(
    *paths: str | PathLike[str], mapping: str | PathLike[str] | None = None, same_study: bool | None = None
) -> Answers:
    """Return the answers in judgments files, an archive, or exports from Qualtrics or Label Studio.

    The format is told from the content. `mapping` describes a survey that ciphe did not write. With
    Prolific's demographic export among the files, `Answers.demography` is filled. `Answers.notes` says what
    was skipped. Raises `InputError`, naming the file, row and cause.

    The clusters and people of different studies are kept apart. Where the files cannot tell whether they are
    of one study, `same_study` must.
    """
    # The formats live outside this package, which must not import them.
    for reader in entry_points(group="ciphe.readers", name="files"):
        answers: Answers = reader.load()(paths, mapping, same_study)
        return answers
    raise CipheError("ciphe's file readers are not registered; install the package with pip")
