"""What ciphe 0.1 imported is corrected when the store is opened."""

import hashlib
import json
from dataclasses import astuple

from alembic import command
from sqlalchemy import text

from ciphe.service.imports import history
from ciphe.service.storage import upgrades
from tests.service.builders import finish, prolific_ids, quotas
from tests.service.imports.builders import answers_file, everything, pages, prolific_file, store, stored


def upgrade_from(db, *statements, samples=()):
    """Put rows as 0.1 wrote them, and run the migration that corrects them."""
    with db.transaction(write=True) as connection:
        for statement in (*statements, "UPDATE alembic_version SET version_num = '0002'"):
            connection.execute(text(statement))
        connection.execute(text("ALTER TABLE studies ADD COLUMN layout_json JSON"))
        layout = json.dumps({"samples": [astuple(sample) for sample in samples]})
        connection.execute(text(f"UPDATE studies SET layout_json = '{layout}'"))
        command.upgrade(upgrades.alembic_config(connection), "0003")
        connection.execute(text("ALTER TABLE studies DROP COLUMN layout_json"))
        connection.execute(text(f"UPDATE alembic_version SET version_num = '{upgrades.revisions()[-1]}'"))


def test_simulated_participants_give_up_their_seats(db, study):
    store(db, answers_file(pages(study, "p1", excluded=9)))
    finish(db, study)
    upgrade_from(db, "UPDATE judgments SET simulated = TRUE WHERE import_id IS NOT NULL")
    assert (quotas(db, study)[0].filled, stored(db, study).flow.arrived, len(stored(db, study))) == (1, 1, 3)
    assert store(db, answers_file(pages(study, "p1", excluded=9, simulated=True)))["number"] is None
    assert store(db, answers_file(pages(study, "p1")))["seated"] == 1


def test_an_unkeyed_hash_is_gone_and_its_owner_still_known(db, study):
    unkeyed = "person-" + hashlib.sha256(b"ann@example.org").hexdigest()[:12]
    store(db, answers_file(pages(study, "someone")))
    upgrade_from(db, f"UPDATE identities SET person = '{unkeyed}'")
    assert unkeyed not in str(everything(db))
    for id in ("Ann@example.org", unkeyed):
        assert store(db, answers_file(pages(study, id)))["skipped"] == {"already stored": 3}


def test_someone_whom_an_imported_export_rejected_fails_until_that_is_undone(db, study):
    store(db, answers_file(pages(study, prolific_ids(1)[0])))
    store(db, prolific_file({1: "RETURNED"}))
    columns = {"participants": "payment", "identities": "status", "imported_submissions": "status"}
    upgrade_from(db, *(f"UPDATE {table} SET {column} = 'rejected'" for table, column in columns.items()))
    assert (stored(db, study).flow.failed, quotas(db, study)[0].filled) == (1, 0)
    history.undo(db, "news", 2, "test")
    assert stored(db, study).flow.accepted == 1


def test_judgments_that_were_stored_without_their_model_get_it(db, two_models):
    store(db, answers_file(pages(two_models, "ann")))
    upgrade_from(db, "UPDATE judgments SET clustering = NULL", samples=two_models.design.samples.values())
    assert [j.clustering for j in stored(db, two_models)] == ["kmeans", "kmeans", "lda", "lda"]


def upgrade_with_hidden_import(db, number, *statements):
    """Hide an import as 0.1 did while it wrote or undid one, and run the migration that removes it."""
    [file] = (upgrades.MIGRATIONS / "versions").glob("*_keep_only_whole_imports.py")
    revision, revisions = file.name[:4], upgrades.revisions()
    with db.transaction(write=True) as connection:
        for statement in (
            "ALTER TABLE imports RENAME COLUMN committed_at TO started_at",
            "ALTER TABLE imports ADD COLUMN committed_at TIMESTAMP",
            "ALTER TABLE imports ADD COLUMN dropped_at TIMESTAMP",
            f"UPDATE imports SET committed_at = started_at WHERE number <> {number}",
            "UPDATE participants SET source = 'pending_import' "
            f"WHERE import_id = (SELECT id FROM imports WHERE number = {number})",
            f"UPDATE alembic_version SET version_num = '{revisions[revisions.index(revision) - 1]}'",
            *statements,
        ):
            connection.execute(text(statement))
        command.upgrade(upgrades.alembic_config(connection), revision)
        connection.execute(text(f"UPDATE alembic_version SET version_num = '{revisions[-1]}'"))


def test_a_half_written_import_is_removed_and_a_whole_one_kept(db, study):
    store(db, answers_file(pages(study, "ann")))
    before = everything(db)
    files = answers_file(pages(study, prolific_ids(1)[0])), prolific_file({1: "APPROVED", 2: "RETURNED"})
    store(db, *files)
    upgrade_with_hidden_import(db, 2, "UPDATE identities SET status = NULL")
    assert everything(db) == before
    assert store(db, *files)["judgments"] == 3


def test_a_half_written_import_takes_back_no_status_that_came_another_way(db, study):
    finish(db, study, 1)
    store(db, prolific_file({1: "APPROVED"}))
    upgrade_with_hidden_import(db, 1)
    assert [row.payment for row in everything(db)["participants"]] == ["approved"]


def test_a_half_undone_import_is_undone(db, study):
    finish(db, study, 1)
    store(db, prolific_file({1: "AWAITING REVIEW"}))
    before, answers = everything(db), stored(db, study)
    store(db, answers_file(pages(study, "ann")), prolific_file({1: "REJECTED", 2: "RETURNED"}))
    upgrade_with_hidden_import(db, 2, "UPDATE events SET value = '2 undone' WHERE value = '2'")
    assert everything(db) | {"events": []} == before | {"events": []}
    assert stored(db, study) == answers
