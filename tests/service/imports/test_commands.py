"""`ciphe init`, `inspect`, `import` and `export`, and the STUDY|FILE arguments of `ciphe score`."""

import json
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

import ciphe
from ciphe.adapters.study_file import read_study
from tests.service.builders import finish, make_study
from tests.service.imports.builders import answers_file, everything, pages, prolific_file, store, stored


@pytest.fixture
def study(db):
    study = make_study(db)
    people = [[replace(j, name=None) for j in pages(study, f"p{n}", excluded=n)] for n in range(4)]
    Path("a.jsonl").write_bytes(answers_file(*people, people[0][:1]).data)
    return study


def test_init_writes_a_study_file_that_finds_its_files_from_another_folder(run):
    Path("My texts.csv").write_text("words\nOn oil\nOn owls\nOn owls\n")
    Path("lda.csv").write_text("0.9,0.1\n0.2,0.8\n0.2,0.8\n")
    Path("nmf.csv").write_text("0.9,0.1\n0.8,0.2\n0.8,0.2\n")
    result = run(
        "init", "My texts.csv", "--text=words", "--matrix=lda.csv", "--matrix=nmf.csv", "-o", "s/s.toml"
    )
    assert "2 documents in 3 clusters.\nSet aside: 1 duplicate." in result.stderr
    settings, corpus = read_study("s/s.toml")
    assert (settings.name, list(corpus.clusters)) == ("my-texts", [("lda", "0"), ("lda", "1"), ("nmf", "0")])


def test_init_overwrites_only_when_forced_and_never_its_input(run):
    Path("d.csv").write_text("text,label\na,1\n")
    Path("study.toml").write_text("mine")
    assert "--force" in run("init", "d.csv").stderr
    assert "one of the files to read" in run("init", "d.csv", "-o", "d.csv", "--force").stderr
    assert "no such file" in run("init", "e.csv", "--force").stderr
    assert Path("study.toml").read_text() == "mine"
    assert run("init", "d.csv", "--force").exit_code == 0


def test_inspect_gives_the_format_and_accounts_for_every_row(run, study):
    found = json.loads(run("inspect", "a.jsonl", "--format", "json").stdout)
    assert (found["format"], found["responses"], found["skipped"]) == ("judgments", 12, {"duplicate": 1})
    assert "Skipped 1: duplicate (a.jsonl, row 13)." in run("inspect", "a.jsonl").stdout


def test_inspect_writes_a_draft_mapping_but_not_over_the_users_own(run):
    Path("q.csv").write_text(
        "ResponseId,Progress,Finished,Q1\nResponse ID,Progress,Finished,Not in it?\nR_1,100,1,a\n"
    )
    assert run("inspect", "q.csv", "-o", "m.toml").exit_code == 0
    assert "draft mapping" in Path("m.toml").read_text()
    assert "m.toml exists" in run("inspect", "q.csv", "-o", "m.toml").stderr


def test_an_unknown_file_is_described(run):
    Path("d.csv").write_text("text,label\na,1\n")
    assert "Its first columns are: text, label" in run("inspect", "d.csv").stderr


def test_import_previews_stores_lists_and_undoes(run, db, study):
    before = everything(db)
    assert "12 judgments by 4 participants" in run("import", "news", "a.jsonl", "--preview").stdout
    assert everything(db) == before
    assert "--undo 1" in run("import", "news", "a.jsonl").stderr
    assert "a.jsonl" in run("import", "news", "--list").stdout
    assert json.loads(run("import", "news", "--list", "--format=json").stdout)[0]["skipped"] == {
        "duplicate": 1
    }
    assert run("import", "news", "--undo", 1, "--preview").exit_code == 2
    assert "Removed 12 judgments" in run("import", "news", "--undo", 1).stderr
    assert everything(db) == before


def test_one_bad_file_stores_nothing_of_the_others(run, db, study):
    Path("b.jsonl").write_text('{"participant": "x", "cluster": "1", "shown": ["a"], "excluded": ["b"]}')
    before, result = everything(db), run("import", "news", "a.jsonl", "b.jsonl")
    assert (result.exit_code, everything(db)) == (1, before)
    assert "b.jsonl, row 1: excluded has 'b'" in result.stderr


def test_the_archive_reproduces_every_number_and_judgments_the_scores(run, study):
    run("import", "news", "a.jsonl")
    scores = json.loads(run("score", "news", "--format=json").stdout)
    assert [cluster["n"] for cluster in scores["clusters"]] == [3, 3, 3]
    run("export", "news", "--to", "archive", "-o", "out/news.zip")
    assert json.loads(run("score", "out/news.zip", "--format=json").stdout) == scores
    for name in ("j.jsonl", "j.CSV"):
        run("export", "news", "--to", "judgments", "-o", name)
        again = json.loads(run("score", name, "--format=json").stdout)
        assert [(c["n"], c["cp"], c["a_seg"]) for c in again["clusters"]] == [
            (c["n"], c["cp"], c["a_seg"]) for c in scores["clusters"]
        ]
    assert Path("j.CSV").read_text().startswith("participant,cluster,")
    assert len(Path("j.jsonl").read_text().splitlines()) == 9


def test_the_archive_of_survey_answers_holds_them_all_and_titles_only_if_wanted(run, db, study):
    finish(db, study, 1), finish(db, study, 2, excluded=())
    run("export", "news", "--to", "archive", "-o", "a.zip")
    run("export", "news", "--to", "archive", "-o", "b.zip", "--without-titles")
    answers = ciphe.read("a.zip")
    assert replace(answers, settings=study.settings) == stored(db, study)
    assert (len(answers.titles), ciphe.read("b.zip").titles) == (30, {})


def test_export_warns_of_an_address_that_someone_typed(run, db, study):
    store(db, answers_file(pages(study, "ann", comment="Write to ann@example.org")))
    assert "Before you publish" in run("export", "news", "--to", "archive", "-o", "a.zip").stderr


@pytest.mark.parametrize("tool", ["qualtrics", "label-studio"])
def test_a_survey_goes_to_a_folder_or_zip_and_spares_edited_files(run, study, tool):
    run("export", "news", "--to", tool, "-o", "out")
    run("export", "news", "--to", tool, "-o", "out.zip")
    names = sorted(path.name for path in Path("out").iterdir())
    assert names == sorted(zipfile.ZipFile("out.zip").namelist())
    Path("out", names[0]).write_text("edited")
    assert "--force" in run("export", "news", "--to", tool, "-o", "out").stderr


def test_a_survey_can_be_given_the_name_of_its_main_file(run, study):
    run("export", "news", "--to", "qualtrics", "-o", "mine.qsf")
    assert "SurveyElements" in json.loads(Path("mine.qsf").read_text())


def test_a_name_is_a_study_before_it_is_a_file(run, db, study):
    Path("news").mkdir()
    Path("a.jsonl").rename("plain")
    assert "No judgment counts" in run("score", "news").stderr
    assert "Skipped 1: duplicate" in run("score", "plain").stderr
    assert "The studies are: news. No file" in run("score", "nwes").stderr


def test_demography_gives_the_papers_table_once_prolifics_export_is_in(run, db, study):
    finish(db, study, 1, excluded=()), finish(db, study, 2), finish(db, study, 3)
    assert "Import Prolific's demographic export" in run("demography", "news").stderr
    Path("p.csv").write_bytes(prolific_file({1: "APPROVED", 2: "APPROVED"}).data)
    assert "2 of Prolific's 2 submissions match" in run("import", "news", "p.csv").stdout
    rows = [line.split() for line in run("demography", "news").stdout.splitlines()]
    assert ["Continent", "Africa", "1", "50%"] in rows
    assert rows[-2:] == [["Total", "Left", "out", "1", "33%"], ["Total", "Scored", "2", "67%"]]
    assert "Age,18-29,1,0.5" in run("demography", "news", "--format=csv").stdout
