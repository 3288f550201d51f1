"""What ciphe 0.1 imported is corrected when the store is opened."""

import hashlib
import json
from dataclasses import astuple

import pytest
from alembic import command
from sqlalchemy import text

from ciphe.service.imports import history
from ciphe.service.storage import upgrades
from tests.service.builders import finish, make_study, prolific_ids, quotas
from tests.service.imports.builders import answers_file, everything, pages, prolific_file, store, stored


@pytest.fixture
def study(db):
    return make_study(db)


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
    upgrade_from(db, "UPDATE judgments SET clustering = NULL", samples=two_models.layout.samples.values())
    assert [j.clustering for j in stored(db, two_models)] == ["kmeans", "kmeans", "lda", "lda"]
