"""Extending a study from files, which the command opens and the dashboard and the HTTP API receive."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PureWindowsPath

from ciphe.adapters.documents.layout import Columns
from ciphe.adapters.study_file import read_uploaded_study
from ciphe.adapters.study_file.drafting import draft_study
from ciphe.adapters.tables import File
from ciphe.design import Corpus
from ciphe.errors import InputError
from ciphe.service.errors import Conflict
from ciphe.service.jobs.uploads import Uploads
from ciphe.service.storage.database import Database
from ciphe.service.study import added_clusterings, studies, study_uploads, transactions
from ciphe.service.study.extension_records import Extension, Request


def clusterings_in(documents: File, matrices: Sequence[File], columns: Columns, name: str | None) -> Corpus:
    """Return the documents' clusterings. A single one is called `name`, or else after its column or file."""
    draft = draft_study(documents, name="added", columns=columns, matrices=matrices)
    corpus = replace(draft.corpus, notes=(*draft.notes, *draft.corpus.notes))
    if name is None and None in added_clusterings.divisions(corpus):
        name = next(iter(columns.label), PureWindowsPath([*matrices, documents][0].name).stem)
    return added_clusterings.named(corpus, name)


def extend_by_upload(
    database: Database,
    uploads: Uploads,
    study_name: str,
    request: Request,
    columns: Columns,
    name: str | None,
    confirmed: str,
    actor: str,
) -> Extension:
    """Return the extension, with any uploaded clustering, and store it if `confirmed` is its digest.

    Raises InputError, and Conflict if the study has been extended since that digest was given.
    """
    from ciphe.service.study import extending  # Web workers import this module, and need no NumPy.

    with transactions.reading(database, study_name) as (session, study):
        earlier = studies.extensions(session, study)
    if confirmed.partition("-")[0] in map(str, range(1, len(earlier) + 1)):
        raise Conflict(f"Nothing more was added, since the study has just been extended. {earlier[-1]}")

    files, matrices = uploads.open("files"), uploads.open("matrices")
    study_files = [file for file in files if file.name.lower().endswith(".toml")]
    if len(study_files) == 1:
        _, corpus = read_uploaded_study(study_files[0], [*files, *matrices])
        request = replace(request, corpus=added_clusterings.named(corpus, name))
    elif files:
        documents = study_uploads.documents_among(files)
        request = replace(request, corpus=clusterings_in(documents, matrices, columns, name))
    elif matrices or name or columns.named:
        raise InputError("To add a clustering, choose the study's file of documents too.")
    return extending.extend(database, study_name, request, actor, lambda preview: preview.digest == confirmed)
