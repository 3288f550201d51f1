"""Creating a study and importing answers, each with a preview."""

import tomllib

import pytest

from ciphe.adapters.tables import to_csv
from ciphe.service.study import studies
from tests.adapters.qualtrics import exports as qualtrics
from tests.service.admin.visitor import STUDY
from tests.service.builders import corpus, finish, make_study
from tests.service.imports.builders import answers_file, everything, pages, stored

MAPPING = b"""
cluster = "birds"
documents = ["d1", "d2", "d3"]
choices = ["A", "B", "C"]
ticks = "Q1"
ticked = "exclude"
name = "Q2"
"""


def documents(label="label", extra=()):
    rows = [[*document, key.cluster] for key, members in corpus().clusters.items() for document in members]
    return "My News.csv", to_csv(["id", "title", "text", label], [*rows, *extra]).encode()


def answers(*people):
    return "answers.jsonl", answers_file(*people).data


def settings_of(db, name):
    with db.read() as session:
        return studies.get(session, name).settings


def test_documents_alone_are_checked_first_and_stored_once_confirmed(db, admin):
    files = documents(extra=[["x", "Alone", "The only one.", "tiny"]])
    before = everything(db)
    preview = admin.open("/admin/new").press(
        "Check the files", files=files, conditions=["FT", "TAX"], samples_per_cluster="2", contact="Ada"
    )
    assert "76 documents in 4 clusters" in preview.text() and "6 samples of 3 clusters" in preview.text()
    assert "Set aside for having under 10 documents" in preview.text()
    assert everything(db) == before
    assert preview.press("Create the study", files=files).path == "/admin/studies/my-news"
    settings = settings_of(db, "my-news")
    assert (settings.conditions, settings.design.samples_per_cluster) == (("FT", "TAX"), 2)
    assert settings.survey.contact == "Ada"


@pytest.mark.parametrize(
    "change", [{"judgments_per_sample": "50"}, {"files": documents(extra=[["x", "T", "t", "y"]])}]
)
def test_a_confirmation_of_other_files_or_settings_is_only_another_check(db, admin, change):
    preview = admin.open("/admin/new").press("Check the files", files=documents())
    again = preview.press("Create the study", **{"files": documents(), **change})
    assert "Nothing was stored" in again.text() and not everything(db)["studies"]


def test_a_study_file_brings_its_own_settings_and_cannot_name_the_servers_files(db, admin, tmp_path):
    (tmp_path / "secret.csv").write_bytes(documents()[1])
    form = admin.open("/admin/new")
    prying = "study.toml", f'name = "own"\ndocuments = "{tmp_path}/secret.csv"'.encode()
    assert "upload one file of that name" in form.press("Check the files", files=[prying]).text()
    files = [
        documents(),
        ("study.toml", b'name = "own"\ndocuments = "data/My News.csv"\nconditions = ["UF"]'),
    ]
    form.press("Check the files", files=files).press("Create the study", files=files)
    assert settings_of(db, "own").conditions == ("UF",)


def test_a_taken_name_is_said_to_update_that_study_which_is_refused_once_frozen(db, admin, study):
    preview = admin.open("/admin/new").press(
        "Check the files", files=documents(), name="news", documents_per_sample="5"
    )
    assert "already a study called “news”" in preview.text()
    finish(db, study)
    refused = preview.press("Update the study", files=documents())
    assert refused.status == 409 and "frozen" in refused.text()


def test_an_unusable_file_is_explained_and_the_form_keeps_its_values(db, admin):
    form = admin.open("/admin/new")
    assert "Choose the file" in form.press("Check the files").text()
    refused = form.press(
        "Check the files", files=documents(label="kmeans_k3x"), name="mine", label_columns="nope"
    )
    assert refused.status == 422 and "My News.csv" in refused.text(".problems")
    assert (
        "Check “mine”"
        in refused.press("Check the files", files=documents("mine"), label_columns="mine").text()
    )


@pytest.mark.parametrize("files", [("a.csv", b"x,y\n1,2\n3,4\n"), ("a.toml", b"id,text,label")])
def test_advice_names_this_form_and_no_command(admin, files):
    problem = admin.open("/admin/new").press("Check the files", files=files).text(".problems")
    assert files[0] in problem and "ciphe init" not in problem


def test_nul_bytes_in_documents_or_their_name_give_no_server_error(admin):
    files = "a\0.csv", documents(extra=[["x\0", "T\0", "t\0", "label-0"]])[1].replace(b"birds", b"bi\0rds")
    page = admin.open("/admin/new").press("Check the files", files=files)
    if page.status == 200:
        page = page.press("Create the study", files=files)
    assert page.status in (200, 422)


def test_an_import_is_previewed_confirmed_listed_and_undone(db, admin, study):
    files = answers(pages(study, "a"), pages(study, "b", excluded=0))
    before = everything(db)
    preview = admin.open(f"{STUDY}/imports").press("Preview", files=files)
    assert (
        "6 judgments by 2 participants" in preview.text()
        and "1 accepted, 0 flagged, 1 failed" in preview.text()
    )
    assert everything(db) == before
    other = preview.press("Import", files=answers(pages(study, "c")))
    assert "Nothing was stored" in other.text() and everything(db) == before
    page = preview.press("Import", files=files)
    assert "Stored 6 judgments as import 1" in page.text() and len(stored(db, study)) == 6
    assert "already has all of this" in page.press("Preview", files=files).text()
    question = page.press("Undo")
    assert len(stored(db, study)) == 6
    assert "Removed 6 judgments" in question.press("Undo the import").text()
    assert len(stored(db, study)) == 0


def test_a_nul_byte_in_an_imported_answer_gives_no_server_error(admin, study):
    name, data = answers(pages(study, "a\0b", comment="c\0d"))
    page = admin.open(f"{STUDY}/imports").press("Preview", files=(name, data))
    if page.status == 200:
        page = page.press("Import", files=(name, data))
    assert page.status in (200, 422)


def test_a_changed_answer_is_taken_only_when_asked(db, admin, study):
    first, revised = answers(pages(study, "a")), answers(pages(study, "a", excluded=2))
    page = admin.open(f"{STUDY}/imports").press("Preview", files=first).press("Import", files=first)
    refused = page.press("Preview", files=revised)
    assert refused.status == 422 and "tick “Take the new answer”" in refused.text(".problems")
    page.press("Preview", files=revised, replace="yes").press("Import", files=revised)
    assert {len(judgment.excluded) for judgment in stored(db, study)} == {2}


def test_a_hand_built_export_gets_a_draft_mapping_and_leaves_no_address(db, admin, study, home):
    columns = [("Q1", "QID1", "Which do not belong?"), ("Q2", "QID2_TEXT", "Name the group")]
    files = "export.csv", qualtrics.export(columns, ["A", "Birds"], ["B,C", "Fowl"], labels=True).encode()
    page = admin.open(f"{STUDY}/imports")
    assert "Download a draft mapping" in page.press("Preview", files=files).text(".problems")
    draft = page.press("Download a draft mapping", files=files)
    assert "mapping.toml" in draft.headers["Content-Disposition"] and tomllib.loads(draft.data.decode())
    mapping = "m.toml", MAPPING
    preview = page.press("Preview", files=files, mapping=mapping)
    assert "Stored 2 judgments" in preview.press("Import", files=files, mapping=mapping).text()
    kept = (
        repr(everything(db)).encode() + b"".join(path.read_bytes() for path in home.glob("*")) + preview.data
    )
    assert b"Fowl" in kept and b"192.0.2.7" not in kept and b"someone@example.org" not in kept


def test_a_study_that_took_the_name_after_the_check_is_not_overwritten(db, admin):
    preview = admin.open("/admin/new").press("Check the files", files=documents(), name="news")
    study = make_study(db)
    assert "already a study called" in preview.press("Create the study", files=documents()).text()
    assert settings_of(db, "news") == study.settings
