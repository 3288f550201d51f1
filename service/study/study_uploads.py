"""Creating a study from files that were uploaded to the dashboard or the HTTP API."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from ciphe.adapters.documents.layout import Columns
from ciphe.adapters.study_file import read_uploaded_study
from ciphe.adapters.study_file.drafting import draft_study
from ciphe.adapters.tables import File
from ciphe.errors import InputError
from ciphe.service.jobs.uploads import Uploads
from ciphe.service.questions import digest_of
from ciphe.service.storage.database import Database
from ciphe.service.study import creating, setting_changes, studies
from ciphe.service.study.creating import Creation
from ciphe.service.study.setting_changes import Edits
from ciphe.settings import Settings


def create(
    database: Database,
    uploads: Uploads,
    name: str | None,
    edits: Edits,
    columns: Columns,
    confirmed: str | bool,
    actor: str,
) -> Creation:
    """Return the study with the digest of its preview, and store it if `confirmed` is true or that digest.

    Without a study file among the uploads, the `edits` are made to the present settings of the study of that
    name, or to the defaults if there is none. Raises InputError or Conflict.
    """
    files, matrices = uploads.open("files"), uploads.open("matrices")
    study_files = [file for file in files if file.name.lower().endswith(".toml")]
    if len(study_files) == 1:
        settings, corpus = read_uploaded_study(study_files[0], [*files, *matrices])
        notes = [f"The name and every setting are taken from {study_files[0].name}."]
    else:
        draft = draft_study(documents_among(files), name=name, columns=columns, matrices=matrices)
        with database.read() as session:
            study = studies.find(session, draft.name)
            settings = setting_changes.edited(study.settings if study else Settings(draft.name), edits)
        corpus, notes = draft.corpus, draft.notes
    upload = uploads.checksums(), columns

    def digest(preview: Creation) -> str:
        return digest_of(upload, preview.settings, preview.replaces, preview.changes, preview.warnings)

    made = creating.create(
        database, settings, corpus, actor, confirm=lambda preview: confirmed in (True, digest(preview))
    )
    return replace(made, notes=[*notes, *made.notes], digest=digest(made))


def documents_among(files: Sequence[File]) -> File:
    """Return the one file of documents, or as a folder the texts or parts of a table that were chosen."""
    if len(files) == 1:
        return files[0]
    # Hugging Face saves two JSON files beside a table's parts.
    kinds = {PurePath(file.name).suffix.lower() for file in files} - {".json"}
    if not files or len(kinds) > 1 or ".toml" in kinds:
        raise InputError(
            "Choose one file of documents, several files of one kind, or one study file (.toml) with the "
            "files that it names. A topic model's matrix has a field of its own."
        )
    return File.holding("documents", files)
