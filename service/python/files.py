"""Reading answers from files."""

from os import PathLike

from ciphe.adapters.formats.answer_files import read_paths
from ciphe.answers import Answers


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
    return read_paths(paths, mapping, same_study)
