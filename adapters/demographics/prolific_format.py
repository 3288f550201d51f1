"""The `prolific` format."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ciphe import demography
from ciphe.adapters.demographics import groups
from ciphe.adapters.formats import Contents, Field, Skipped, Study
from ciphe.adapters.prolific.status import SubmissionStatus
from ciphe.adapters.prolific.submission import Submission
from ciphe.adapters.tables import File, Table
from ciphe.adapters.tables.limits import check_responses
from ciphe.adapters.tables.table import parse_time
from ciphe.errors import InputError
from ciphe.prolific_ids import PROLIFIC_ID

_COLUMNS = {
    "submission": ("Submission id", "session_id"),
    "participant": ("Participant id", "PROLIFIC_PID"),
    "status": ("Status",),
    "started": ("Started at", "started_datetime"),
    "completed": ("Completed at", "completed_date_time"),
    "reviewed": ("Reviewed at", "reviewed_at_datetime"),
    "code": ("Completion code", "entered_code"),
    "country": ("Country of residence", "Current Country of Residence"),
    "age": ("Age",),
    "education": ("Highest education level completed",),
}


def recognises(file: File) -> bool:
    if file.kind != "table":
        return False
    has = file.table.has
    # Qualtrics has a Status too, and may have embedded fields named like Prolific's ids.
    exported = any(map(has, ("StartDate", "Finished", "ResponseId", "annotation_id")))
    return not exported and has("Status") and any(map(has, _COLUMNS["submission"]))


def read(files: Sequence[File], mapping: File | None = None, study: Study | None = None) -> Contents:
    found: dict[str, Submission] = {}
    skipped = []
    for file in files:
        for row, cells in _rows(file.table):
            try:
                submission = _submission(cells, file.name, row)
            except InputError as error:
                raise InputError(error.cause, file.name, row) from None
            first = found.setdefault(submission.id, submission)
            if first.status != submission.status:
                here, there = submission.status.label, first.status.label
                cause = f"this submission is {here} here and {there} in {first.file}"
                raise InputError(f"{cause}, row {first.row}. Give only the latest export", file.name, row)
            if first is not submission:
                # Each export has the columns that were chosen for it.
                found[first.id] = replace(first, profile={**first.profile, **submission.profile})
                skipped.append(Skipped(file.name, row, "duplicate"))
    notes = []
    if not any(file.table.has(*_COLUMNS["education"]) for file in files):
        notes.append(
            "Prolific's export has no education. It is included when chosen among the export's filters."
        )
    return Contents(
        format="prolific",
        responses=len(found),
        skipped=skipped,
        notes=notes,
        submissions=list(found.values()),
    )


def inspect(files: Sequence[File]) -> Contents:
    """List the statuses, and the demography of everyone in the files."""
    contents = read(files)
    statuses = Counter(submission.status.label for submission in contents.submissions)
    tables = {"Status": dict(statuses.most_common()), **demography.tally(list(contents.profiles.values()))}
    fields = [
        Field(heading, ", ".join(f"{group}: {n}" for group, n in counts.items()), _known(counts))
        for heading, counts in tables.items()
    ]
    return replace(contents, fields=fields)


def _known(counts: dict[str, int]) -> int:
    return sum(counts.values()) - counts.get(demography.UNKNOWN, 0)


def _rows(table: Table) -> Iterator[tuple[int, dict[str, str]]]:
    check_responses(table.file, len(table.rows))
    positions = {key: table.find(*names) for key, names in _COLUMNS.items()}
    if positions["participant"] is None:
        raise InputError("Prolific's export has lost its “Participant id” column", table.file)
    for number, cells in table.rows:
        yield number, {key: "" if at is None else cells[at].strip() for key, at in positions.items()}


def _submission(cells: dict[str, str], file: str, row: int) -> Submission:
    for key in ("submission", "participant"):
        if not re.fullmatch(PROLIFIC_ID, cells[key], re.IGNORECASE):
            raise InputError(
                f"the {key} id is not Prolific's 24 letters and digits. Download the export again"
            )
    status = SubmissionStatus.parse(cells["status"])
    if status is SubmissionStatus.UNKNOWN and cells["status"].upper() != "UNKNOWN":
        raise InputError(f"“{cells['status'][:40]}” is not a status of Prolific's")
    return Submission(
        id=cells["submission"].lower(),
        participant_id=cells["participant"].lower(),
        status=status,
        started_at=parse_time(cells["started"]),
        completed_at=parse_time(cells["completed"]),
        reviewed_at=parse_time(cells["reviewed"]),
        code=cells["code"] or None,
        profile=_profile(cells),
        file=file,
        row=row,
    )


def _profile(cells: dict[str, str]) -> demography.Profile:
    try:
        age = groups.age(cells["age"])
    except ValueError:
        raise InputError(f"“{cells['age'][:40]}” is not an age") from None
    found = {
        "Continent": groups.continent(cells["country"]),
        "Age": age,
        "Education": groups.education(cells["education"]),
    }
    return {heading: group for heading, group in found.items() if group}
