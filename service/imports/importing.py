"""Importing uploaded answers. Nothing is kept after a preview: a confirmation brings the files again."""

from dataclasses import dataclass
from typing import Any

from ciphe.errors import InputError
from ciphe.service.jobs.uploads import Uploads, seal
from ciphe.service.storage.database import Database
from ciphe.service.study import studies

ROWS_LISTED = 1000


@dataclass(frozen=True)
class Outcome:
    seal: str
    preview: bool
    number: int | None
    """Of the import; `None` for a preview, and for files that held nothing new."""
    summary: dict[str, Any]
    skipped_lines: list[str]
    skipped_rows: list[dict[str, Any]]
    notes: list[str]


def import_files(
    database: Database, name: str, uploads: Uploads, replace: bool, confirmed: str | bool, actor: str
) -> Outcome:
    """Store the answers if `confirmed` is true or the seal of their preview, and otherwise preview them."""
    from ciphe.service.imports import planning, storing

    files, mappings = uploads.open("files"), uploads.open("mapping")
    if not files or len(mappings) > 1:
        raise InputError("Choose the files to import, and at most one mapping.")
    mapping = mappings[0] if mappings else None
    expected = seal([*files, *mappings], name, replace)
    preview = confirmed not in (True, expected)
    if preview:
        with database.read() as session:
            study = studies.get(session, name)
            number, plan = None, planning.plan(session, study, files, mapping, replace_changed=replace)
    else:
        number, plan = storing.store(database, name, files, mapping, actor, replace_changed=replace)
    contents = plan.contents
    rows = [row._asdict() for row in contents.skipped[:ROWS_LISTED]]
    return Outcome(expected, preview, number, plan.summary, contents.skipped_lines(), rows, [*contents.notes])


def undo(database: Database, name: str, number: int, actor: str) -> dict[str, Any]:
    """Return the summary of what was removed."""
    from ciphe.service.imports import history

    return history.undo(database, name, number, actor).summary


def draft_mapping(_: Database, uploads: Uploads) -> bytes:
    """Return a mapping file to start from, for a survey that was built by hand."""
    from ciphe.adapters.formats import answer_files

    draft = answer_files.inspect(uploads.open("files")).draft_mapping
    if draft is None:
        raise InputError("These files need no mapping. Preview them as they are.")
    return draft.encode(errors="replace")
