import json

import pytest

import ciphe
from tests.service.builders import finish, make_study


@pytest.fixture
def studies(db, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("may", "june"):
        study = make_study(db, name=name, seats=3)
        for who in range(3):
            finish(db, study, f"{name}{who}")
    run("export", "june", "--to", "archive", "-o", "june.zip")


def test_the_command_and_python_agree_on_studies_and_archives(studies, run, tmp_path):
    printed = json.loads(run("compare", "may", "june.zip", "--format", "json").stdout)
    assert printed["counts"] == {"no clear change": 3}
    found = ciphe.compare(ciphe.load("may"), "june")
    assert found.to_dict()["clusters"] == printed["clusters"]
    assert list(found.clusters["matched_by"]) == ["documents"] * 3
    assert list(found.clusterings["study"]) == ["may", "june"]
    assert run("compare", "may", "june", "--format", "csv").stdout.startswith("before,after,name,result,")

    for after in ("june", "june.zip"):  # The second page replaces the first.
        assert "did not clearly change" in run("compare", "may", after, "-o", "page.html").stdout
    assert "june.zip" in (tmp_path / "page.html").read_text()
    assert "one of the files to read" in run("compare", "may", "june.zip", "-o", "june.zip").stderr


def test_what_cannot_be_compared_is_refused(db, run):
    make_study(db)
    assert "nothing to compare" in run("compare", "news", "news").stderr
    with pytest.raises(ciphe.InputError, match="No file has that name either"):
        ciphe.compare("news", "absent")
    with pytest.raises(ciphe.InputError, match="after must be a study"):
        ciphe.compare("news", 3)
