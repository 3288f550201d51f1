"""The public `compare`."""

import os
from dataclasses import replace
from typing import TypeAlias

from ciphe.answers import Answers
from ciphe.arguments import check_type, checked_answers, refusal
from ciphe.comparing.comparison import Comparison
from ciphe.comparing.sides import Source
from ciphe.errors import InputError
from ciphe.service.config import Config
from ciphe.service.errors import NotFound
from ciphe.service.python import files
from ciphe.service.python.stored_study import Study
from ciphe.service.results import compared_studies

Comparable: TypeAlias = "Study | files.Source"


def compare(
    before: Comparable,
    after: Comparable,
    *,
    clustering: str | None = None,
    condition: str | None = None,
    before_clustering: str | None = None,
    after_clustering: str | None = None,
    before_condition: str | None = None,
    after_condition: str | None = None,
) -> Comparison:
    """Say which clusters improved, worsened, appeared or vanished between two studies.

    Each is a stored study or its name, the path of an archive or of judgments, or what `ciphe.read` returns
    or takes. Where a study has several, `clustering` and `condition` choose for both, and the other
    arguments for one. Raises `InputError` for unusable arguments, and `CipheError` if matching by content
    needs an embedding model that cannot be loaded.
    """
    choice = {
        "clustering": clustering,
        "condition": condition,
        "before_clustering": before_clustering,
        "after_clustering": after_clustering,
        "before_condition": before_condition,
        "after_condition": after_condition,
    }
    for argument, value in choice.items():
        check_type(argument, value, str | None, "a name, as text")
    return compared_studies.compare(_source("before", before), _source("after", after), **choice)


def _source(role: str, given: Comparable) -> Source:
    config = Config.from_environment()
    try:
        if isinstance(given, str):
            return compared_studies.find(given, config)
        if isinstance(given, Study):
            return compared_studies.stored(given.name, replace(config, database_url=given._database_url))
    except NotFound as error:
        raise InputError(str(error)) from None
    if isinstance(given, Answers):
        return Source(given.settings.name if given.settings else role, checked_answers(given))
    if isinstance(given, os.PathLike):
        return Source(os.fspath(given), files.read(given))
    if files.is_frame(given):
        return Source(role, files.read(given))
    raise refusal(role, given, "a study or its name, a path, ciphe.Answers or a DataFrame of judgments")
