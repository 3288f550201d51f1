"""What commands may overwrite, and what they send to a terminal."""

import json
import os
import pty
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from ciphe.errors import CipheError
from ciphe.service.cli import output
from ciphe.service.erasure import privacy
from ciphe.service.results import earlier_outputs, saving
from tests.service.builders import fetch, finish, make_study

LABEL = "a\x1b]0;title\x07\x1b[2J\x9b31m\rb"
EXPORTS = [("judgments", "j.csv"), ("judgments", "j.jsonl"), ("archive", "a.zip")]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def study(db):
    return make_study(db, seats=3)


@pytest.fixture
def export(run, study):
    return lambda kind, name, *more, of="news": run("export", of, "--to", kind, "-o", name, *more)


@pytest.mark.parametrize(
    ("kind", "name"), [*EXPORTS, ("qualtrics", "s.zip"), ("qualtrics", "s.qsf"), ("label-studio", "s.zip")]
)
def test_an_export_overwrites_the_users_file_only_when_forced(export, kind, name):
    Path(name).write_text("text,label\nOn oil,1\n")
    refused = export(kind, name)
    assert (refused.exit_code, Path(name).read_text()) == (1, "text,label\nOn oil,1\n")
    assert "--force" in refused.stderr
    assert not list(Path().glob("s-*"))
    assert export(kind, name, "--force").exit_code == 0
    assert b"On oil,1" not in Path(name).read_bytes()
    assert export(kind, name).exit_code == 0


@pytest.mark.parametrize(("kind", "name"), EXPORTS)
def test_an_export_replaces_its_earlier_self_as_people_finish_and_withdraw(db, study, export, kind, name):
    versions = []

    def again():
        assert export(kind, name).exit_code == 0
        versions.append(Path(name).read_bytes())

    again()
    first = finish(db, study, 1, name="=Café, 'au' lait")
    again()
    finish(db, study, 2)
    again()
    with db.write() as session:
        privacy.withdraw(session, fetch(session, first), "test")
    again()
    assert len(set(versions)) == 4


@pytest.mark.parametrize(("kind", "name"), EXPORTS)
def test_an_export_spares_the_answers_of_another_study(db, study, export, kind, name):
    finish(db, make_study(db, name="sport"))
    export(kind, name, of="sport")
    assert "--force" in export(kind, name).stderr


def test_an_export_spares_an_earlier_one_that_was_edited_or_is_of_another_kind(db, study, export):
    finish(db, study, name="Owls")
    for kind, name in EXPORTS:
        export(kind, name)
    assert "--force" in export("judgments", "a.zip").stderr

    header, *rows = Path("j.csv").read_text().splitlines()
    Path("j.csv").write_text("\n".join([f"{header},my_code", *(f"{row},7" for row in rows)]))
    Path("j.jsonl").write_text(Path("j.jsonl").read_text().replace("Owls", "Birds of prey"))
    with zipfile.ZipFile("a.zip", "a") as archive:
        archive.writestr("notes.txt", "Mine")
    assert ["--force" in export(kind, name).stderr for kind, name in EXPORTS] == [True] * 3


def test_a_file_that_is_read_is_never_overwritten_under_any_name():
    Path("d.csv").write_text("mine")
    Path("link.csv").symlink_to("d.csv")
    with pytest.raises(CipheError, match="one of the files to read"):
        saving.write_files({Path("link.csv"): b"new"}, force=True, inputs=["news", None, "d.csv"])


def test_overwriting_keeps_a_link_and_the_files_permissions():
    Path("d.csv").write_text("old")
    Path("d.csv").chmod(0o600)
    Path("link.csv").symlink_to("d.csv")
    saving.write_files({Path("link.csv"): b"new"}, force=True)
    assert (Path("d.csv").read_text(), Path("d.csv").stat().st_mode & 0o777) == ("new", 0o600)


def test_a_report_and_its_parts_are_told_from_the_users_own_files(run):
    Path("a.jsonl").write_text('{"participant": "p", "cluster": "1", "shown": ["a", "b"], "excluded": []}')
    assert run("report", "a.jsonl", "--export", "paper").exit_code == 0
    written = [Path("report.html"), *Path("paper").glob("*/*")]
    assert {path.suffix for path in written} == {".html", ".csv", ".tex", ".svg", ".pdf"}
    assert all(map(earlier_outputs.is_report, written))
    for path in written:
        path.write_text("<title>Mine</title>")
    assert not any(map(earlier_outputs.is_report, written))


def on_a_terminal(monkeypatch, act):
    reader, writer = pty.openpty()
    with os.fdopen(reader, "rb", 0) as screen, os.fdopen(writer, "w") as terminal, monkeypatch.context() as m:
        m.setattr(sys, "stdout", terminal)
        act(Path(os.ttyname(writer)))
        terminal.write("END")
        terminal.flush()
        shown = b""
        while not shown.endswith(b"END"):
            shown += screen.read(10_000)
    return shown.decode().replace("\r\n", "\n")


@pytest.mark.parametrize(
    "act",
    [
        lambda _: output.print_csv(["cluster"], [[LABEL]]),
        lambda _: output.print_json({LABEL: LABEL}),
        lambda device: saving.write_files({device: LABEL.encode()}, force=False),
    ],
)
def test_no_escape_code_reaches_a_terminal(monkeypatch, act):
    shown = on_a_terminal(monkeypatch, act)
    assert "title" in shown
    assert not set(shown) & set("\x1b\x07\x9b\r")


def test_redirected_output_keeps_its_data(capsysbinary):
    output.print_csv(["cluster"], [[LABEL]])
    assert capsysbinary.readouterr().out.decode() == f'cluster\r\n"{LABEL}"\r\n'
    output.print_json([LABEL])
    assert json.loads(capsysbinary.readouterr().out) == [LABEL]


def test_an_error_that_quotes_a_file_holds_no_escape_code(run):
    Path("d.csv").write_text('"a\x1b]0;title\x07",b\n1,2\n')
    assert "a\ufffd]0;title\ufffd, b" in run("inspect", "d.csv").stderr


def test_a_table_is_printed_whole_where_the_locale_is_ascii():
    note = {"from_name": "Größe", "to_name": "text", "type": "textarea", "value": {"text": ["groß"]}}
    task = {
        "id": 1,
        "data": {"Größe": "groß"},
        "annotations": [{"id": 1, "completed_by": 1, "result": [note]}],
    }
    Path("answers.json").write_text(json.dumps([task]))
    done = subprocess.run(
        [sys.executable, "-c", "from ciphe.service.cli import main; main()", "inspect", "answers.json"],
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr
    assert "Größe" in done.stdout.decode()
