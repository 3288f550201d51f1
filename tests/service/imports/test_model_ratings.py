from pathlib import Path

import pandas as pd
import pytest

import ciphe
from ciphe.errors import InputError
from ciphe.service.errors import Conflict
from ciphe.service.imports import history
from ciphe.service.rating import stored_replies
from ciphe.service.results import exports
from tests.adapters.tables.builders import file_of
from tests.service.imports.builders import answers_file, pages, scores, store, stored, unnamed, write

HEADER = "rater,cluster,id,fit\n"


def ratings(study, fit=3, rater="m"):
    rows = [
        f"{rater},{s.cluster},{id},{fit + n}\n"
        for s in study.design.samples.values()
        for n, id in enumerate(s.documents)
    ]
    return file_of(HEADER + "".join(rows), "ratings.csv")


def test_ratings_are_stored_once_replaced_on_request_and_undone(db, study):
    assert store(db, ratings(study), preview=True)["ratings"] == 30 and not stored(db, study).model_ratings
    assert store(db, ratings(study))["number"] == 1
    again = store(db, ratings(study))
    assert (again["number"], again["skipped"]) == (None, {"already stored": 30})
    with pytest.raises(InputError, match="row 2: import 1 has another fit"):
        store(db, ratings(study, 4))
    store(db, ratings(study, 4), replace=True)
    assert min(r.fit for r in stored(db, study).model_ratings) == 4
    with pytest.raises(Conflict, match="Undo it first"):
        history.undo(db, "news", 1, "test")
    history.undo(db, "news", 2, "test")
    assert min(r.fit for r in stored(db, study).model_ratings) == 3
    history.undo(db, "news", 1, "test")
    assert not stored(db, study).model_ratings


def test_the_store_and_its_archive_give_the_same_agreement(db, study, run):
    store(db, answers_file(unnamed(pages(study, "a"))), ratings(study))
    assert store(db, answers_file(unnamed(pages(study, "a", excluded=2))), rater="judge")["seated"] == 0
    Path("archive.zip").write_bytes(exports.archive(stored(db, study)))
    found = scores(run, "news")
    assert [(row["rater"], row["documents"]) for row in found["agreement"]] == [("judge", 30), ("m", 30)]
    assert found["participants"]["scored"] == 1 and scores(run, "archive.zip") == found
    assert "too few answers" in run("score", "archive.zip").stdout
    assert store(db, file_of(Path("archive.zip").read_bytes(), "archive.zip"))["number"] is None
    assert ciphe.read(stored(db, study)).model_ratings == stored(db, study).model_ratings


def test_files_that_name_no_rater_are_given_one(db, study, run):
    write("people.jsonl", unnamed(pages(study, "a")))
    write("judge.jsonl", unnamed(pages(study, "a", excluded=2)))
    Path("bare.csv").write_bytes(ratings(study, rater="").data)
    assert "by no name (30), from 3 to 12" in run("inspect", "bare.csv").stdout
    assert "--rater NAME" in run("import", "news", "bare.csv").stderr
    assert "New: 30 ratings" in run("import", "news", "bare.csv", "--rater", "m").stdout
    assert "Removed 30 ratings" in run("import", "news", "--undo", 1).stderr
    found = scores(run, "people.jsonl", "--rated-by", "j", "judge.jsonl", "--rated-by", "r", "bare.csv")
    assert [(row["rater"], row["kept"]) for row in found["agreement"]] == [("j", 0.8), ("r", None)]
    answers = ciphe.read("people.jsonl", rated_by={"r": pd.read_csv("bare.csv")})
    assert {r.rater for r in answers.model_ratings} == {"r"}


def test_judgments_by_a_model_that_was_asked_here_are_not_imported(db, study, monkeypatch):
    monkeypatch.setattr(stored_replies, "names", lambda session, study: ["m"])
    outcome = store(
        db, answers_file(pages(study, "m/1", rater_model="m"), pages(study, "n/1", rater_model="n"))
    )
    assert (outcome["judgments"], outcome["skipped"]) == (3, {"by a model that `ciphe rate` asked": 3})


def test_ratings_take_the_clustering_that_drew_their_documents(db, two_models):
    store(db, ratings(two_models))
    assert {r.clustering for r in stored(db, two_models).model_ratings} == {"kmeans", "lda"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rater,cluster,id,score\nm,1,a,3\n", "has no fit"),
        (HEADER + "m,1,a,high\n", "row 2: fit must be a plain number"),
        (HEADER + "m,1,a,inf\n", "row 2: fit must be a plain number"),
        (HEADER + 'm,1,a,2.5\nm,1,b,"1,200"\n', "row 3: fit must be a plain number"),
        (HEADER + "m,1,a,3\n,1,b,3\n", "row 3: rater is blank"),
        (HEADER + "m,1,a,3\nm,1.0,a,4\n", "row 3: .* another fit by the same rater"),
        (HEADER + "m,1,a,3\n", "Give it together with the answers"),
    ],
)
def test_a_table_that_cannot_be_read_for_certain_is_refused(text, message):
    Path("ratings.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        ciphe.read("ratings.csv")


def test_a_spreadsheet_in_another_locale_gives_the_same_ratings(db, study):
    outcome = store(db, file_of("Rater;Cluster;ID;Fit\nm;label-0;a;0,25\nm;label-0;b;NA\n", "r.csv"))
    assert outcome["skipped"] == {"no fit": 1} and [r.fit for r in stored(db, study).model_ratings] == [0.25]
