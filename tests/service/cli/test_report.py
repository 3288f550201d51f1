import csv
import json
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from ciphe.report import render
from ciphe.report.analysis import Analysis
from ciphe.report.methods import methods
from ciphe.service.cli.sources import load
from ciphe.service.results.report_files import exported_files
from ciphe.service.results.saving import write_files
from tests.ciphe.report.builders import HOSTILE, full_study
from tests.service.builders import finish, make_study


@pytest.fixture
def answers(tmp_path):
    rows = [
        {"participant": str(who), "cluster": "007", "shown": [*"abcd"], "excluded": [*excluded]}
        for who, excluded in enumerate(["c", "c", "acd", "ad"])
    ]
    path = tmp_path / "answers.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def table(folder, name):
    with (folder / "tables" / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_exported_scores_are_those_of_ciphe_score_unrounded(run, answers, tmp_path):
    result = run(
        "report", answers, "-o", tmp_path / "r.html", "--metrics", "2025", "--export", tmp_path / "out"
    )
    assert (result.exit_code, result.stdout) == (0, "")
    assert "version 2025" in (tmp_path / "r.html").read_text(encoding="utf-8")

    (scored,) = json.loads(run("score", answers, "--metrics", "2025", "--format", "json").stdout)["clusters"]
    (row,) = table(tmp_path / "out", "clusters")
    assert (row["Cluster"], row["IA"], row["Metrics version"]) == ("007", "", "2025")
    exported = [float(row[heading]) for heading in ("CP", "CP low", "CP high", "A_inc")]
    assert exported == [scored[key] for key in ("cp", "cp_low", "cp_high", "a_inc")]
    excluded = {row["Document"]: row["Share excluded"] for row in table(tmp_path / "out", "documents")}
    assert excluded == {"a": "0.5", "b": "0.0", "c": "0.75", "d": "0.5"}


def test_a_stored_study_is_reported_with_its_titles_and_flow(run, db, tmp_path):
    finish(db, make_study(db))
    assert run("report", "news", "-o", tmp_path / "r.html").exit_code == 0
    html = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "<bdi>On " in html
    assert "Answered the consent question" in html


def test_a_study_and_its_archive_claim_the_seed_and_wording_only_for_its_own_samples(
    run, db, answers, tmp_path
):
    def words(source):
        return methods(Analysis.of(load([str(source)])))

    study = make_study(db)
    assert run("import", "news", answers).exit_code == 0
    assert "seed" not in words("news")
    assert "Wording of instruction set" not in render(load(["news"]))

    finish(db, study)
    assert run("export", "news", "--to", "archive", "-o", tmp_path / "a.zip").exit_code == 0
    assert "3 judgments were drawn at random with seed 1; the other 4 were" in words("news")
    assert words(tmp_path / "a.zip") == words("news")


def test_the_report_is_never_written_over_a_file_of_answers(run, answers):
    before = answers.read_text()
    result = run("report", answers, "-o", answers)
    assert (result.exit_code, answers.read_text()) == (1, before)
    assert "is one of the files to read" in result.stderr


def test_a_missing_folder_is_named_before_any_work(run, tmp_path):
    result = run("report", "nothing.jsonl", "-o", tmp_path / "nowhere" / "r.html")
    assert "nowhere: there is no such folder" in result.stderr


def test_hostile_text_stays_text_in_every_exported_file(tmp_path):
    files = exported_files(Analysis.of(full_study(HOSTILE)))
    write_files({tmp_path / name: data for name, data in files.items()}, force=False)
    assert {row["Name"] for row in table(tmp_path, "readings")} == {f"'{HOSTILE}"}
    assert {row["Simulated"] for row in table(tmp_path, "means")} == {"True"}
    for name in ("models", "precision", "agreement", "ratings"):
        assert (tmp_path / "figures" / f"{name}.pdf").read_bytes().startswith(b"%PDF")
    texts = list(ElementTree.parse(tmp_path / "figures" / "precision.svg").getroot().itertext())
    assert "good / $\\frac{$ or 5" in texts
    assert any(text.startswith("Simulated answers.") for text in texts)

    latex = (tmp_path / "tables" / "means.tex").read_text(encoding="utf-8")
    assert r"\$\textbackslash{}frac\{\$ 100\% \#1 a\_b \& " in latex
    if not shutil.which("pdflatex"):
        pytest.skip("compiling the tables needs pdflatex")
    inputs = "".join(rf"\input{{{path.name}}}" for path in (tmp_path / "tables").glob("*.tex"))
    preamble = r"\documentclass{article}\usepackage{array,booktabs,longtable}"
    document = rf"{preamble}\begin{{document}}{inputs}\end{{document}}"
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", document]
    result = subprocess.run(command, cwd=tmp_path / "tables", stdin=subprocess.DEVNULL, capture_output=True)
    assert result.returncode == 0, result.stdout.decode(errors="replace")[-1000:]


def test_an_earlier_report_is_replaced_and_another_page_only_by_force(run, answers, tmp_path):
    page = tmp_path / "index.html"
    page.write_text("<title>My own page</title>")
    assert "--force" in run("report", answers, "-o", page).stderr
    assert page.read_text() == "<title>My own page</title>"
    assert run("report", answers, "-o", page, "--force").exit_code == 0
    assert run("report", answers, "-o", page, "--metrics", "2025").exit_code == 0


def test_an_export_overwrites_no_table_of_the_users(run, answers, tmp_path):
    (tmp_path / "tables").mkdir()
    (tmp_path / "tables/clusters.csv").write_text("mine")
    assert "--force" in run("report", answers, "-o", tmp_path / "r.html", "--export", tmp_path).stderr
    assert (tmp_path / "tables/clusters.csv").read_text() == "mine"
