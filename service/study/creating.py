"""Creating or updating a study from uploaded files, once the admin has seen what they hold."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

from ciphe import instrument
from ciphe.adapters.documents.layout import Columns
from ciphe.adapters.study_file import read_uploaded_study
from ciphe.adapters.study_file.drafting import draft_study
from ciphe.adapters.tables import File
from ciphe.design import Document
from ciphe.errors import InputError
from ciphe.sampling import compile_design
from ciphe.service.jobs.uploads import Uploads, seal
from ciphe.service.storage.database import Database
from ciphe.service.study import setting_changes, studies
from ciphe.service.study.setting_changes import Change, Edits
from ciphe.settings import Settings

CLUSTERS_LISTED = 8


@dataclass(frozen=True)
class Found:
    """What the files hold, and the study that they make."""

    settings: Settings
    seal: str
    stored: bool
    replaces: bool
    """Whether there is a study of that name, which this one updates."""
    changes: Sequence[Change]
    warnings: Sequence[str]
    documents: int
    clusters: int
    clusters_judged: int
    samples: int
    seats: int
    minutes: int
    examples: Sequence[tuple[str, int, str]]
    """The label, size and first title of a few clusters, to show that the right columns were read."""
    notes: Sequence[str]


def create(
    database: Database,
    uploads: Uploads,
    name: str | None,
    edits: Edits,
    columns: Columns,
    confirmed: str | None,
    actor: str,
) -> Found:
    """Store the study if `confirmed` is the seal of an earlier answer, and otherwise only describe it.

    Without a study file among the uploads, the `edits` are made to the present settings of the study of that
    name, or to the defaults if there is none. Raises InputError or Conflict.
    """
    files, matrices = uploads.open("files"), uploads.open("matrices")
    study_files = [file for file in files if file.name.lower().endswith(".toml")]
    if len(study_files) == 1:
        settings, corpus = read_uploaded_study(study_files[0], [*files, *matrices])
        edits = setting_changes.values(settings)
        notes = [f"The settings are those of {study_files[0].name}, and not of this form."]
    else:
        text, corpus, notes = draft_study(_documents(files), name=name, columns=columns, matrices=matrices)
        settings = setting_changes.edited(_present(database, tomllib.loads(text)["name"]), edits)
    design = compile_design(corpus, settings)
    upload = seal([*files, *matrices], settings, columns)

    with database.write() if confirmed else database.read() as session:
        study = studies.find(session, settings.name)
        if study and confirmed:
            studies.lock(session, study)
        update = studies.preview(session, study, edits, design) if study else None
        expected = seal([], upload, update and (update.settings, update.changes, update.warnings))
        if confirmed == expected and study:
            studies.change(session, study, edits, actor, design)
        elif confirmed == expected:
            studies.create(session, settings, design, actor)

    samples = [sample for sample in design.samples if not sample.control]
    return Found(
        settings=settings,
        seal=expected,
        stored=confirmed == expected,
        replaces=update is not None,
        changes=update.changes if update else (),
        warnings=update.warnings if update else (),
        documents=len({document.id for members in corpus.clusters.values() for document in members}),
        clusters=len(corpus.clusters),
        clusters_judged=len({(sample.clustering, sample.cluster) for sample in samples}),
        samples=len(samples),
        seats=len(design.seats),
        minutes=instrument.minutes(settings, max(len(seat.samples) for seat in design.seats)),
        examples=[
            _example(" / ".join(filter(None, key)), members)
            for key, members in list(corpus.clusters.items())[:CLUSTERS_LISTED]
        ],
        notes=[*notes, *design.notes],
    )


def _present(database: Database, name: str) -> Settings:
    with database.read() as session:
        study = studies.find(session, name)
        return study.settings if study else Settings(name)


def _documents(files: Sequence[File]) -> File:
    """Return the one file of documents, or as a folder the texts or parts of a table that were chosen."""
    if len(files) == 1:
        return files[0]
    # Hugging Face saves two JSON files beside a table's parts.
    kinds = {PurePath(file.name).suffix.lower() for file in files} - {".json"}
    if len(kinds) > 1 or ".toml" in kinds:
        raise InputError(
            "Choose one file of documents, several files of one kind, or one study file (.toml) with the "
            "files that it names. A topic model's matrix has a field of its own."
        )
    return File.holding("documents", files)


def _example(label: str, members: Sequence[Document]) -> tuple[str, int, str]:
    return label[:200], len(members), members[0].title[:200] if members else ""
