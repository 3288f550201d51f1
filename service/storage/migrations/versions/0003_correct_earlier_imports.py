"""Bring what ciphe 0.1 imported under today's rules. No table changes."""

import hmac
import re
from collections import defaultdict
from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    _set_simulations_apart()
    _key_address_hashes()
    _fail_the_rejected()
    _name_the_models()


def _set_simulations_apart() -> None:
    pages = "SELECT 1 FROM judgments WHERE participant_id = participants.id"
    with_simulated = f"source = 'import' AND EXISTS ({pages} AND simulated)"
    # Where a person and a simulation shared an id, the seat went to whichever came first.
    op.execute(
        f"UPDATE participants SET seat = NULL WHERE {with_simulated} "
        f"AND NOT EXISTS ({pages} AND page = 1 AND NOT simulated)"
    )
    op.execute(
        f"UPDATE participants SET simulated = TRUE WHERE {with_simulated} "
        f"AND NOT EXISTS ({pages} AND NOT simulated)"
    )
    op.execute(
        "UPDATE identities SET person = 'simulated:' || person WHERE submission IS NULL "
        "AND participant_id IN (SELECT id FROM participants WHERE source = 'import' AND simulated)"
    )


def _key_address_hashes() -> None:
    connection = op.get_bind()
    found = sa.text(
        "SELECT identities.id, person, studies.key FROM identities JOIN studies ON studies.id = study_id "
        "WHERE invitation IS NULL AND person LIKE 'person-%'"
    )
    for id, person, key in connection.execute(found).all():
        if re.fullmatch(r"person-[0-9a-f]{12}", person):
            keyed = "address-" + hmac.digest(key.encode(), person.encode(), "sha256").hex()[:16]
            change = sa.text("UPDATE identities SET person = :person WHERE id = :id")
            connection.execute(change, {"person": keyed, "id": id})


def _fail_the_rejected() -> None:
    """The sync left a verdict in the history of those whom it failed. An admin's verdict stands."""
    rejected = (
        "payment = 'rejected' AND progress = 'finished' AND withdrawn_at IS NULL AND decided_by IS NULL "
        "AND id NOT IN (SELECT participant_id FROM events WHERE reason = 'rejected on Prolific' "
        "AND participant_id IS NOT NULL)"
    )
    connection = op.get_bind()
    event = sa.text(
        "INSERT INTO events (study_id, participant_id, at, actor, subject, value, reason) "
        "VALUES (:study, :id, :at, 'Prolific', 'verdict', 'failed', 'rejected on Prolific')"
    ).bindparams(sa.bindparam("at", datetime.now(UTC).replace(tzinfo=None), sa.DateTime))
    verdict = sa.text("UPDATE participants SET verdict = 'failed', decided_by = 'Prolific' WHERE id = :id")
    for id, study in connection.execute(
        sa.text(f"SELECT id, study_id FROM participants WHERE {rejected}")
    ).all():
        connection.execute(event, {"study": study, "id": id})
        connection.execute(verdict, {"id": id})


def _name_the_models() -> None:
    """Give an imported judgment that names no model the only one that drew its documents under its label."""
    connection = op.get_bind()
    studies = sa.text("SELECT id, layout_json FROM studies").columns(layout_json=sa.JSON)
    unnamed = sa.text(
        "SELECT judgments.id, cluster, shown FROM judgments JOIN imports ON imports.id = import_id "
        "WHERE study_id = :study AND clustering IS NULL AND NOT control"
    ).columns(shown=sa.JSON)
    change = sa.text("UPDATE judgments SET clustering = :model WHERE id = :id")
    for study, layout in connection.execute(studies).all():
        drawn = defaultdict(list)
        for model, cluster, _, documents, _ in layout["samples"]:
            drawn[cluster].append((model, set(documents)))
        for id, cluster, shown in connection.execute(unnamed, {"study": study}).all():
            models = {model for model, documents in drawn[cluster] if documents.issuperset(shown)}
            if len(models) == 1 and (model := models.pop()):
                connection.execute(change, {"model": model, "id": id})
