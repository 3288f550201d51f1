"""Own vectors reach the study from the command line and from the dashboard."""

import numpy as np

from ciphe.service.storage import corpora
from ciphe.service.study import transactions
from tests.adapters.documents.builders import DOCUMENTS, WEIGHTS, saved
from tests.service.admin.test_document_uploads import SMALL, data

TABLE = data(DOCUMENTS.assign(label=np.argmax(WEIGHTS, axis=1)))
VECTORS = saved(np.save, WEIGHTS)


def kept(db):
    with transactions.reading(db, "mine") as (session, study):
        return corpora.load(session, study.id).vectors


def test_init_names_them_in_the_study_file(db, run, tmp_path):
    documents, vectors, study = (tmp_path / name for name in ("mine.csv", "vectors.npy", "study.toml"))
    documents.write_bytes(TABLE)
    vectors.write_bytes(data(VECTORS))
    assert run("init", documents, "--vectors", vectors, "-o", study).exit_code == 0
    study.write_text(
        study.read_text().replace("[design]", "[design]\ndocuments_per_sample = 3\ncontrols = 0")
    )
    assert run("create", study).exit_code == 0
    assert len(kept(db)) == len(DOCUMENTS)


def test_the_form_has_a_field_for_them(db, admin):
    files = {"files": ("mine.csv", TABLE), "vectors": ("vectors.npy", data(VECTORS))}
    admin.open("/admin/new").press("Check the files", **files, **SMALL).press("Create the study", **files)
    assert len(kept(db)) == len(DOCUMENTS)


def test_they_are_not_silently_ignored_beside_a_study_file(admin):
    files = [("study.toml", b'name = "mine"\ndocuments = "mine.csv"'), ("mine.csv", TABLE)]
    page = admin.open("/admin/new").press("Check the files", files=files, vectors=("v.npy", data(VECTORS)))
    assert "does not name the vectors" in page.text(".problems")
