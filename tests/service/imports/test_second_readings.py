"""Nobody counts twice, whichever mapping or file they come in by."""

import hashlib
import json
from dataclasses import replace
from pathlib import Path

import pytest
from sqlalchemy import update

import ciphe
from ciphe.errors import InputError
from ciphe.service.erasure import privacy
from ciphe.service.imports import history, importing
from ciphe.service.people import participants
from ciphe.service.storage.models import Participant
from tests.adapters.label_studio.exports import annotation, task
from tests.adapters.qualtrics.exports import export
from tests.adapters.tables.builders import file_of, zipped
from tests.service.builders import prolific_ids
from tests.service.imports.builders import answers_file, everything, pages, store, stored, write

ANSWERS = [("Ann@example.org", "a", "Owls"), ("bo@example.org", "b", "Birds")]
COLUMNS = [("out", "QID1"), ("label", "QID2_TEXT"), ("who", "who")]
MAPPING = {
    "cluster": "owls",
    "documents": ["a", "b", "c"],
    "ticks": "out",
    "ticked": "exclude",
    "name": "label",
}


def qualtrics(answers=ANSWERS, first=1):
    rows = [[out, name, who, {"ResponseId": f"R_{n}"}] for n, (who, out, name) in enumerate(answers, first)]
    return export(COLUMNS, *rows, labels=True)


def label_studio(answers=ANSWERS, first=1):
    given = [
        annotation(n, n, {"out": [out], "label": name, "who": who}, lead_time=60.0 + n)
        for n, (who, out, name) in enumerate(answers, first)
    ]
    return json.dumps([task(1, {"text": "Three texts"}, *given)])


def toml(**changes):
    return "".join(f"{key} = {json.dumps(value)}\n" for key, value in (MAPPING | changes).items())


def read_in(db, content, file="export", replacing=False, **changes):
    files, mapping = [file_of(content, file)], file_of(toml(**changes))
    return importing.import_files(db, "news", files, mapping, actor="test", replace=replacing).summary


@pytest.fixture(params=[qualtrics, label_studio])
def tool(request):
    return request.param


@pytest.fixture(params=["with response ids", "without, as ciphe 0.1 stored them"])
def age(request, db):
    def forget_responses():
        if request.param.startswith("without") and hasattr(Participant, "responses"):
            with db.write() as session:
                session.execute(update(Participant).values(responses={}))

    return forget_responses


@pytest.mark.parametrize("file", ["export", "export (1)"])
@pytest.mark.parametrize(
    "change", [{"cluster": "birds"}, {"condition": "UF"}, {"documents": list("xyz"), "choices": list("abc")}]
)
def test_a_corrected_page_replaces_the_first_reading_when_asked(db, study, tool, age, change, file):
    read_in(db, tool())
    age()
    before = stored(db, study)
    with pytest.raises(InputError, match=r"import 1.*“owls”.*replace=True"):
        read_in(db, tool(), file, **change)
    assert read_in(db, tool(), file, replacing=True, **change)["changed"] == 2
    wanted = (change.get("cluster", "owls"), change.get("condition", "FT"), *change.get("documents", "abc"))
    assert [(j.cluster, j.condition, *j.shown) for j in stored(db, study)] == [wanted] * 2
    assert read_in(db, tool(), **change)["judgments"] == 0
    history.undo(db, "news", 2, "test")
    assert stored(db, study) == before


@pytest.mark.parametrize("file", ["export", "export (1)"])
@pytest.mark.parametrize("mappings", [({}, {"participant": "who"}), ({"participant": "who"}, {})])
def test_other_ids_for_the_same_responses_are_refused_with_the_way_out(db, study, tool, age, mappings, file):
    read_in(db, tool(), **mappings[0])
    age()
    with pytest.raises(InputError, match=r"call study.undo_import\(1\), then"):
        read_in(db, tool(), file, replacing=True, **mappings[1])
    history.undo(db, "news", 1, "test")
    assert read_in(db, tool(), file, **mappings[1])["judgments"] == len(stored(db, study)) == 2


def test_the_way_out_names_the_imports_that_must_be_undone_first(db, study):
    read_in(db, qualtrics())
    store(db, answers_file(pages(study, "R_1")))
    with pytest.raises(InputError, match=r"undo_import\(2\) and study.undo_import\(1\)"):
        read_in(db, qualtrics(), participant="who")


def test_a_later_export_and_another_surveys_add_only_what_is_new(db, study, tool, age):
    read_in(db, tool(), participant="who")
    age()
    assert read_in(db, tool([*ANSWERS, ("cy", "a", "Owls")]), participant="who")["judgments"] == 1
    again = [(who, "c", "Oil") for who, _, _ in ANSWERS]
    oil = {"cluster": "oil", "documents": list("xyz"), "choices": list("abc")}
    assert read_in(db, tool(again, first=11), participant="who", **oil)["judgments"] == 2
    assert (len(stored(db, study)), stored(db, study).flow.arrived) == (5, 3)


@pytest.mark.parametrize("mappings", [({}, {"participant": "who"}), ({"participant": "who"}, {})])
def test_a_new_mapping_does_not_bring_back_someone_who_withdrew(db, study, tool, mappings):
    read_in(db, tool(), **mappings[0])
    with db.write() as session:
        privacy.withdraw(
            session, participants.get(session, study, stored(db, study).judgments[0].participant), "admin"
        )
    history.undo(db, "news", 1, "test")
    assert read_in(db, tool(), **mappings[1])["skipped"] == {"withdrawn": 1}


def test_a_judgments_file_with_a_renamed_cluster_is_not_added_again(db, study):
    first, *rest = pages(study, "ann")
    store(db, answers_file([first, *rest]))
    renamed = answers_file([replace(first, cluster="Birds"), *rest])
    with pytest.raises(InputError, match="replace=True"):
        store(db, renamed)
    store(db, renamed, replace=True)
    assert [j.cluster for j in stored(db, study)] == ["Birds", "label-1", "label-2"]


def test_an_address_is_one_person_in_every_kind_of_file_and_has_no_unkeyed_hash(db, study, tool, monkeypatch):
    Path("export").write_text(tool())
    Path("m.toml").write_text(toml(participant="who"))
    more = write("more.jsonl", pages(study, "ann@EXAMPLE.org"))

    def ids():
        return {j.participant for j in ciphe.read("export", more, mapping="m.toml")}

    here = ids()
    assert (len(here), ids()) == (2, here)
    read_in(db, tool(), participant="who")
    store(db, file_of(Path(more).read_bytes()))
    assert stored(db, study).flow.arrived == 2
    for secret in ("example.org", hashlib.sha256(b"ann@example.org").hexdigest()[:12]):
        assert secret not in f"{here} {everything(db)}"
    monkeypatch.setenv("CIPHE_HOME", "elsewhere")
    assert here.isdisjoint(ids())


def test_prolifics_address_for_someone_is_their_prolific_id(db, study):
    person = prolific_ids(1)[0]
    store(db, answers_file(pages(study, person)))
    assert store(db, answers_file(pages(study, f"{person}@email.prolific.com")))["number"] is None


def test_a_mapping_among_the_files_is_used_as_the_mapping(db, run, study, tool):
    Path("export").write_text(tool())
    Path("m.txt").write_text("# Mine\n" + toml())
    Path("both.zip").write_bytes(zipped({"export": tool(), "m.toml": toml()}))
    wanted = ciphe.read("export", mapping="m.txt")
    assert ciphe.read("m.txt", "export") == ciphe.read("both.zip") == wanted
    assert ciphe.read("both.zip", mapping="m.txt") == wanted
    assert "Responses: 2" in run("inspect", "export", "m.txt").stdout
    assert "m.txt was used as the mapping" in run("import", "news", "export", "m.txt").stdout
    assert len(stored(db, study)) == 2


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (["m.toml"], "m.toml: this is a mapping"),
        (["export", "m.toml", "other.toml"], "one mapping"),
        (["export", "study.toml"], "study.toml: this is a study file"),
        (["export", "broken.toml"], "broken.toml: not valid TOML"),
    ],
)
def test_a_toml_file_that_cannot_be_used_is_named_for_what_it_is(files, cause):
    Path("export").write_text(qualtrics())
    Path("m.toml").write_text(toml())
    Path("other.toml").write_text(toml(cluster="birds"))
    Path("study.toml").write_text('name = "news"\ndocuments = "documents.csv"\n[design]\nclusters = 3\n')
    Path("broken.toml").write_text('cluster = "owls\n')
    with pytest.raises(InputError, match=cause):
        ciphe.read(*files)
