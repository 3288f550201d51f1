"""Remove the imports that ciphe 0.1 left half-written or half-undone. An import is now one transaction."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_HIDDEN = "SELECT id FROM imports WHERE committed_at IS NULL"
_PENDING = f"SELECT id FROM participants WHERE source = 'pending_import' OR import_id IN ({_HIDDEN})"


def upgrade() -> None:
    # Statuses were set after the commit, so only an import that was being undone had set any.
    rows = _run(
        "SELECT imported_submissions.*, EXISTS "
        "(SELECT 1 FROM events WHERE events.study_id = imports.study_id "
        "AND subject = 'import' AND value = CAST(number AS TEXT) || ' undone') AS applied "
        "FROM imported_submissions JOIN imports ON imports.id = import_id WHERE committed_at IS NULL"
    )
    for row in rows.all():
        _take_back(row)
    op.execute(f"DELETE FROM judgments WHERE import_id IN ({_HIDDEN})")
    op.execute(f"DELETE FROM identities WHERE submission IS NULL AND participant_id IN ({_PENDING})")
    op.execute(f"DELETE FROM participants WHERE id IN ({_PENDING})")
    op.execute("DELETE FROM imports WHERE committed_at IS NULL")

    # SQLite cannot make a column NOT NULL in place, so one that already is takes its values and name.
    op.execute("UPDATE imports SET started_at = committed_at")
    op.drop_column("imports", "committed_at")
    op.drop_column("imports", "dropped_at")
    op.alter_column("imports", "started_at", new_column_name="committed_at")


def _run(statement: str, **values: Any) -> sa.CursorResult[Any]:
    return op.get_bind().execute(sa.text(statement), values)


def _take_back(row: sa.Row[Any]) -> None:
    """Undo a row of Prolific's export, except for what the study has since learnt in another way."""
    identity = _run("SELECT * FROM identities WHERE id = :id", id=row.identity_id).first()
    if identity is None:
        return
    status, owner = identity.status, identity.participant_id
    if row.applied and row.status and status == row.status:
        status = row.earlier_status
        _run("UPDATE identities SET status = :status WHERE id = :id", status=status, id=identity.id)
        _run("UPDATE participants SET payment = :status WHERE id = :id", status=status, id=owner)
        _record(owner, "payment", status or "none", "ciphe")
        if row.status == "rejected":
            _restore_verdict(owner)
    if row.introduced and status is None:
        _run("DELETE FROM identities WHERE id = :id AND participant_id IS NULL", id=identity.id)
        _run(
            "UPDATE identities SET submission = NULL, code = NULL, started_at = NULL, completed_at = NULL "
            "WHERE id = :id AND participant_id IN (SELECT id FROM participants WHERE source <> 'prolific')",
            id=identity.id,
        )


def _restore_verdict(participant: int | None) -> None:
    """Give back the verdict from before a rejection, unless an admin has decided since."""
    earlier = _run(
        "SELECT actor, value FROM events JOIN participants ON participants.id = participant_id "
        "WHERE participant_id = :id AND subject = 'verdict' AND decided_by = 'Prolific' "
        "ORDER BY events.id DESC LIMIT 1 OFFSET 1",
        id=participant,
    ).first()
    if earlier is None:
        return
    decided = earlier.actor != "screening" and earlier.value != "flagged"
    _run(
        "UPDATE participants SET verdict = :verdict, decided_by = :admin WHERE id = :id",
        verdict=earlier.value,
        admin=earlier.actor if decided else None,
        id=participant,
    )
    _record(participant, "verdict", earlier.value, earlier.actor)


def _record(participant: int | None, subject: str, value: str, actor: str) -> None:
    event = sa.text(
        "INSERT INTO events (study_id, participant_id, at, actor, subject, value, reason) "
        "SELECT study_id, id, :at, :actor, :subject, :value, 'the import of Prolific''s export was undone' "
        "FROM participants WHERE id = :id"
    ).bindparams(sa.bindparam("at", datetime.now(UTC).replace(tzinfo=None), sa.DateTime))
    op.get_bind().execute(event, {"id": participant, "subject": subject, "value": value, "actor": actor})
