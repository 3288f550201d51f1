"""Creating and finding studies, in the store that the command uses."""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ciphe.adapters.documents.layout import Columns, CorpusOptions
from ciphe.adapters.study_file.schema import StudyFileSchema, checked
from ciphe.arguments import check_type, refusal
from ciphe.errors import InputError
from ciphe.service.config import Config
from ciphe.service.python.stored_study import Study, actor, opened
from ciphe.service.study import creating, transactions
from ciphe.settings import Settings

Options = Mapping[str, Any] | None


def create(
    name: str,
    documents: Any,
    clusterings: Any,
    *,
    conditions: Sequence[str] | None = None,
    design: Options = None,
    screening: Options = None,
    survey: Options = None,
    instructions: Options = None,
    prolific: Options = None,
    scoring: Options = None,
    columns: Options = None,
    corpus: Options = None,
    **unknown: Any,
) -> Study:
    """Draw samples from the clusters, and store them as a study.

    Running it again updates the study and keeps its links. The samples and the design can change until the
    first real participant comes, or the study is published.

    Args:
        name: Up to 60 letters, digits, - or _.
        documents: A DataFrame with a column of texts, a list of texts, or the path of a file of documents.
        clusterings: By each model's name, its labels (a list, array, Series or Categorical, or the name of
            a column of `documents`) or its documents-by-topics weights (dense, sparse or a DataFrame).
            Documents labelled -1, or not at all, are set aside. One model's output may be given by itself.
        conditions: The instruction sets, such as ["FT", "UF"].

    Each other argument is a dict with the keys of that table in a study file, such as
    `design={"judgments_per_sample": 5}` or `columns={"text": "body"}`.

    Raises `InputError` for an unusable argument, and `CipheError` for a change to what is frozen.
    """
    from ciphe.adapters.documents.in_memory import corpus_of  # It loads pandas and SciPy.

    tables = {
        "design": design,
        "screening": screening,
        "survey": survey,
        "instructions": instructions,
        "prolific": prolific,
        "scoring": scoring,
        "columns": columns,
        "corpus": corpus,
    }
    for argument, table in tables.items():
        check_type(argument, table, Mapping | None, f"a dict with the keys of a study file's [{argument}]")
    check_type("name", name, str, "text")
    settings, layout, options = _settings({"name": name, "conditions": conditions, **tables, **unknown})
    clustered = corpus_of(documents, clusterings, layout, options)

    store = Config.from_environment().database_url
    with opened(store) as database:
        made = creating.create(database, settings, clustered, actor())
    for warning in made.warnings:
        warnings.warn(warning, stacklevel=2)
    changed = [f"Changed {', '.join(change.key for change in made.changes)}."] if made.changes else []
    return Study(name, store, notes=[*changed, *made.coverage, *made.notes])


def load(name: str) -> Study:
    """Return the stored study of that name, however it was created. Raises `InputError` if there is none."""
    check_type("name", name, str, "a study's name, as text")
    store = Config.from_environment().database_url
    with opened(store) as database, transactions.reading(database, name) as (_, study):
        return Study(study.name, store)


def _settings(arguments: Mapping[str, Any]) -> tuple[Settings, Columns, CorpusOptions]:
    """Check the arguments as the keys of a study file."""
    values = checked(StudyFileSchema(exclude=["documents"]), _as_toml(arguments))
    columns, options = values.pop("columns"), values.pop("corpus")
    if columns.label or options.matrix:
        raise InputError("Give labels and matrices in clusterings, and not as columns.label or corpus.matrix")
    settings = Settings(**values)
    if (model := settings.scoring.model) and os.path.isdir(model):  # noqa: PTH112 (Path's raises for a long name)
        # The server may run from another folder.
        settings = replace(settings, scoring=replace(settings.scoring, model=str(Path(model).resolve())))
    return settings, columns, options


def _as_toml(value: Any) -> Any:
    """Return a value as a study file would hold it. `None` leaves a setting at its default."""
    if hasattr(value, "tolist"):  # NumPy's and pandas' arrays and numbers.
        value = value.tolist()
    if isinstance(value, Mapping):
        for key in value:
            if not isinstance(key, str):
                raise refusal("Each key of a setting", key, "text")
        return {key: _as_toml(inner) for key, inner in value.items() if inner is not None}
    if isinstance(value, list | tuple | range):
        return list(map(_as_toml, value))
    return str(value) if isinstance(value, Path) else value
