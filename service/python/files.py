"""Answers from files, and from DataFrames that hold what a file would."""

import json
import os
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, TypeGuard

from ciphe.adapters.formats.answer_files import read_answers
from ciphe.adapters.tables import File, cell_text, to_csv
from ciphe.answers import Answers
from ciphe.arguments import check_switches, check_text, check_type, checked_answers, refusal
from ciphe.errors import InputError
from ciphe.machines.graded import COLUMNS

if TYPE_CHECKING:
    import pandas as pd

PathLike: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = "PathLike | pd.DataFrame | Answers"


def read(
    *sources: Source,
    mapping: PathLike | None = None,
    same_study: bool | None = None,
    rated_by: Mapping[str, Source] | None = None,
) -> Answers:
    """Return the answers in judgments files or DataFrames, an archive, or Qualtrics or Label Studio exports.

    The format is told from the content. `mapping` describes a survey that ciphe did not write. With
    Prolific's demographic export among the files, `Answers.demography` is filled. `Answers.notes` says what
    was skipped. Raises `InputError`, naming the file, row and cause.

    The clusters and people of different studies are kept apart. Where the files cannot tell whether they are
    of one study, `same_study` must.

    Tables of models' ratings are read too. `rated_by` has further sources that do not name the model that
    gave them, under its name.
    """
    if same_study is not None:
        check_switches(same_study=same_study)
    check_type("rated_by", rated_by, Mapping | None, 'a dict such as {"my-model": "ratings.csv"}')
    named: dict[File, str] = {}
    for rater, source in (rated_by or {}).items():
        check_text("Each key of rated_by", rater)
        named |= dict.fromkeys(opened([source]), rater)
    files = opened(sources) if sources or not named else []
    return read_answers([*files, *named], opened_mapping(mapping), same_study, named)


def opened(sources: Sequence[Source]) -> list[File]:
    """Return paths, DataFrames and `Answers` as files."""
    if not sources:
        raise InputError("name at least one file or DataFrame")
    files = []
    for number, source in enumerate(sources, 1):
        if isinstance(source, Answers):
            if source.model_ratings:
                ratings = to_csv(COLUMNS, (rating.cells for rating in source.model_ratings))
                files.append(File("the ratings", ratings.encode(errors="replace")))
            source = checked_answers(source).to_frame()
        if isinstance(source, str | os.PathLike):
            files.append(File.open(source, folders=True))
        elif is_frame(source):
            files.append(_as_csv(source, "DataFrame" if len(sources) == 1 else f"DataFrame {number}"))
        else:
            raise refusal("Each source", source, "a path or a pandas DataFrame, or ciphe.Answers")
    return files


def opened_mapping(mapping: PathLike | None) -> File | None:
    check_type("mapping", mapping, str | os.PathLike | None, "the path of a mapping file")
    return File.open(mapping) if mapping else None


def is_frame(value: object) -> TypeGuard["pd.DataFrame"]:
    """Return whether a value is a DataFrame, without loading pandas for those who have none."""
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].DataFrame)


def _as_csv(frame: "pd.DataFrame", name: str) -> File:
    """Write a DataFrame as CSV, so that it is read with the same care as a file."""
    if named := [level for level in frame.index.names if level is not None and level not in frame.columns]:
        frame = frame.reset_index(named)
    rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    text = to_csv(list(map(str, frame.columns)), ([_cell(value) for value in row] for row in rows))
    return File(name, text.encode(errors="replace"))


def _cell(value: Any) -> str:
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    value = _plain(value)
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=lambda inner: str(_plain(inner)))
    return cell_text(value)


def _plain(value: Any) -> Any:
    """Return NumPy's arrays and numbers as Python's."""
    return value.tolist() if hasattr(value, "tolist") else value
