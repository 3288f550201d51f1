"""Storing an import: all or nothing, though it is written in many transactions.

Its participants are pending and its judgments hidden until one last commit. A study has one import at work at
a time. A new one drops any other that has not committed, which also clears away what a crash left.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from sqlalchemy import insert, select, update
from sqlalchemy.orm import Session

from ciphe.adapters.prolific.status import SubmissionStatus
from ciphe.adapters.tables import File, in_bulk
from ciphe.service import clock
from ciphe.service.errors import Conflict, StorageUnavailable
from ciphe.service.imports import batches, history, planning, prolific_exports
from ciphe.service.imports.batches import batched
from ciphe.service.imports.entries import Entry
from ciphe.service.imports.known_people import Page, short_name
from ciphe.service.imports.planning import Plan
from ciphe.service.people import participants, states, verdicts
from ciphe.service.storage.database import Database
from ciphe.service.storage.import_models import Import, ImportedSubmission
from ciphe.service.storage.models import Event, Identity, Participant, Progress, Source, StoredJudgment, Study
from ciphe.service.study import studies


@in_bulk()
def store(
    database: Database,
    study_name: str,
    files: Sequence[File],
    mapping: File | None,
    actor: str,
    *,
    replace_changed: bool = False,
) -> tuple[int | None, Plan]:
    """Return the import's number, or `None` if the files held nothing new, and what was done.

    Raises `InputError` or `Conflict`, and has then stored nothing.
    """
    verdicts.settle(database, study_name)  # Which seats are open depends on them.
    with database.write() as session:
        study = studies.get(session, study_name)
        history.drop_unfinished(session, study)
        number = history.next_number(session, study)
        record = Import(study_id=study.id, number=number, actor=actor, started_at=clock.now())
        session.add(record)
    writer = _Writer(database, record, study.revision)
    try:
        history.clear_dropped(database)
        with database.read() as session:
            study = session.get_one(Study, study.id)
            plan = planning.plan(session, study, files, mapping, replace_changed=replace_changed)
        if not plan.entries and not plan.updates:
            return None, plan
        writer.write(plan)
        return record.number, plan
    finally:
        _give_up(database, record)


def _give_up(database: Database, record: Import) -> None:
    """Clear the import away unless it committed. If the database has gone, the next import does."""
    with suppress(StorageUnavailable):
        with database.write() as session:
            own = update(Import).filter_by(id=record.id, started_at=record.started_at, committed_at=None)
            session.execute(own.values(dropped_at=clock.now()))
        history.clear_dropped(database)


class _Writer:
    def __init__(self, database: Database, record: Import, revision: str) -> None:
        self._database = database
        self._record = record
        self._revision = revision
        self._ids: dict[str, int] = {}

    def write(self, plan: Plan) -> None:
        self._ids = {entry.person: entry.known.id for entry in plan.entries if entry.known}
        for entries in batched([entry for entry in plan.entries if not entry.known], batches.PEOPLE):
            with self._turn() as session:
                self._enrol(session, entries)
        for pages in batched([page for entry in plan.entries for page in entry.pages], batches.ROWS):
            rows = [self._row(page) for page in pages]
            with self._turn() as session:
                session.connection().execute(insert(StoredJudgment), rows)
        for updates in batched(plan.updates, batches.PEOPLE):
            with self._turn() as session:
                prolific_exports.stage(session, self._record, updates)

        described = {"summary": plan.summary, "titles": plan.titles, "builds_on": sorted(plan.builds_on)}
        with self._turn() as session:
            session.execute(update(Import).filter_by(id=self._record.id).values(described))
        with self._turn() as session:
            self._commit(session, [entry for entry in plan.entries if entry.known], plan.files)

        # Each status is a fact by itself, and importing the file again sets any that a crash missed.
        for updates in batched(plan.updates, batches.STATUSES):
            with self._turn() as session:
                prolific_exports.apply(session, self._record.study_id, updates)

    @contextmanager
    def _turn(self) -> Iterator[Session]:
        with batches.turn(self._database) as session:
            study = session.get(Study, self._record.study_id)
            if study:
                studies.lock(session, study)
            # SQLite gives a deleted row's id to the next, so the id alone could be that of the newer import.
            own = select(Import.id).filter_by(
                id=self._record.id, started_at=self._record.started_at, dropped_at=None
            )
            if study is None or session.scalar(own) is None:
                raise Conflict("Another import or undo in this study began meanwhile, so this one stopped.")
            if study.revision != self._revision or study.ids_erased_at:
                raise Conflict("The study changed during the import, which stopped. Import the files again.")
            yield session

    def _enrol(self, session: Session, entries: Sequence[Entry]) -> None:
        study, now = self._record.study_id, clock.now()
        pending = {"study_id": study, "source": Source.PENDING_IMPORT, "import_id": self._record.id}
        finished = {"progress": Progress.FINISHED, "finished_at": now}
        rows = [
            participants.new_columns()
            | pending
            | finished
            | entry.state
            | {"payment": entry.identity and entry.identity.status}
            for entry in entries
        ]
        connection = session.connection()
        inserted = connection.execute(
            insert(Participant).returning(Participant.pseudonym, Participant.id), rows
        )
        ids = {row.pseudonym: row.id for row in inserted}

        identities, events = [], []
        for entry, row in zip(entries, rows, strict=True):
            own = {"study_id": study, "participant_id": ids[str(row["pseudonym"])]}
            self._ids[entry.person] = own["participant_id"]
            if entry.identity is None:
                identities.append(own | {"person": entry.person})
            reason = f"import {self._record.number}: {_findings(entry)}"
            change = {"subject": "verdict", "value": str(row["verdict"]), "reason": reason}
            events.append(own | change | {"at": now, "actor": states.SCREENING})
        connection.execute(insert(Event), events)
        if identities:
            connection.execute(insert(Identity), identities)
        if len(identities) < len(entries):
            self._adopt(
                session, {entry.identity.id: self._ids[entry.person] for entry in entries if entry.identity}
            )

    def _adopt(self, session: Session, participant_ids: dict[int, int]) -> None:
        """Tie newcomers to their submissions, by the id of each identity."""
        for identity in session.scalars(select(Identity).where(Identity.id.in_(participant_ids))).all():
            if identity.participant_id:
                raise Conflict(
                    "Someone in the files began the survey here meanwhile. Import the files again."
                )
            identity.participant_id = participant_ids[identity.id]
            if identity.status == SubmissionStatus.REJECTED:
                newcomer = session.get_one(Participant, identity.participant_id)
                participants.fail_as_rejected(session, newcomer, states.PROLIFIC)
        for row in session.scalars(
            select(ImportedSubmission).where(ImportedSubmission.identity_id.in_(participant_ids))
        ).all():
            row.participant_id = participant_ids[row.identity_id or 0]

    def _row(self, page: Page) -> dict[str, Any]:
        judgment = page.judgment
        return {
            **{column: getattr(judgment, column) for column in _COPIED},
            "participant_id": self._ids[judgment.participant],
            "page": page.number,
            "attempt": page.attempt,
            "ratings": dict(judgment.ratings),
            "saved_at": self._record.started_at,
            "import_id": self._record.id,
            "file": judgment.file and short_name(judgment.file),
        }

    def _commit(self, session: Session, grown: Sequence[Entry], files: Sequence[str]) -> None:
        record = session.get_one(Import, self._record.id)
        study = session.get_one(Study, record.study_id)
        entries = {self._ids[entry.person]: entry for entry in grown}
        earlier = {}
        for participant in session.scalars(select(Participant).where(Participant.id.in_(entries))).all():
            if participant.withdrawn_at:
                raise Conflict("Someone in the files withdrew meanwhile. Import the files again.")
            entry = entries[participant.id]
            earlier[str(participant.id)] = {column: getattr(participant, column) for column in entry.state}
            history.set_state(
                session, participant, entry.state, f"import {record.number}: {_findings(entry)}"
            )
        record.earlier_states = earlier
        record.committed_at = clock.now()
        history.set_source(session, record, Source.IMPORT)
        studies.record(session, study, "import", str(record.number), record.actor, ", ".join(files))
        studies.request_sync(session, study)


_COPIED = (
    "condition", "clustering", "cluster", "sample", "control", "intruders", "shown", "excluded", "name",
    "category", "comment", "seconds", "simulated", "rater_model", "keys", "pasted", "row",
)  # fmt: skip


def _findings(entry: Entry) -> str:
    return ", ".join(rule.replace("_", " ") for rule, *_ in entry.state["findings"]) or "nothing amiss"
