"""Withdrawing and erasing the ids, through the commands and the dashboard."""

import random
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import replace
from threading import Timer

import pytest
from sqlalchemy import delete, insert, select

from ciphe.home import home
from ciphe.service.imports.rereading import response_key
from ciphe.service.people import invitations
from ciphe.service.recruitment import orders
from ciphe.service.results import current_scores
from ciphe.service.server import background
from ciphe.service.storage.database import leave_no_copy
from ciphe.service.storage.models import Identity, Participant
from ciphe.service.storage.prolific_models import OrderState, ProlificLink
from ciphe.service.survey import arrivals
from tests.service.admin.visitor import STUDY
from tests.service.builders import answer, consent, fetch, finish, make_study, prolific_ids
from tests.service.imports.builders import answers_file, everything, pages, prolific_file, store, stored


def kept(db):
    """Return all that the store keeps, in lower case: every column, and every byte of the data folder."""
    # In another process, since closing a file drops all of this one's locks on it, and SQLite's with them.
    files = subprocess.check_output(["find", home(), "-type", "f", "-exec", "cat", "{}", "+"])
    with db.read() as session:
        events = session.connection().exec_driver_sql("SELECT * FROM events").all()
    return f"{everything(db)} {events} {files.decode(errors='replace')}".lower()


def start(db, study, name):
    """Invite someone, who then consents."""
    with db.write() as session:
        token = invitations.invite(session, fetch(session, study), name).invitation
        return arrivals.answer_consent(
            session, arrivals.from_invitation(session, token, lock=True), True, "1"
        )


@pytest.fixture
def reader(db, monkeypatch):
    """Return a function that starts another program's read of the file, and returns its connection."""
    if db.file is None:
        pytest.skip("only SQLite has a file")
    monkeypatch.setattr("ciphe.service.cli.privacy.WAIT_SECONDS", 0)
    monkeypatch.setattr("ciphe.service.web.admin.privacy.WAIT_SECONDS", 0)
    with closing(sqlite3.connect(db.file, isolation_level=None, check_same_thread=False)) as other:

        def begin():
            other.execute("BEGIN")
            other.execute("SELECT count(*) FROM judgments").fetchall()
            return other

        yield begin


def test_everyone_unsettled_is_named_and_yes_alone_does_not_pass_them(db, run, admin):
    study = make_study(db, seats=8)
    finish(db, study, "paid"), finish(db, study, "unpaid"), finish(db, study, "late")
    answer(db, start(db, study, "Åsa Lind"), upto=1)
    answer(db, start(db, study, "Bo Done"))
    statuses = {"paid": "APPROVED", "late": "TIMED-OUT", "unseen": "AWAITING REVIEW", "reading": "ACTIVE"}
    store(db, prolific_file(statuses | {"gone": "RETURNED"}))
    run("close", "news")

    refused = run("erase-ids", "news", "--yes")
    question = admin.open(f"{STUDY}/settings").press("Erase the ids")
    for said in (refused.stderr, question.text()):
        named = {who for who in [*statuses, "unpaid", "gone"] if prolific_ids(who)[0] in said}
        assert named == {"unpaid", "late", "unseen", "reading"}
        assert "Åsa Lind" in said and "Bo Done" not in said
    assert refused.exit_code == 1 and "--anyway" in refused.stderr and "åsa lind" in kept(db)

    assert run("erase-ids", "news", "--yes", "--anyway").exit_code == 0
    assert "åsa lind" not in kept(db)


def test_someone_from_prolific_who_is_at_work_is_named_and_cannot_be_passed(db, run, study):
    consent(db, study, 1)
    run("close", "news")
    refused = run("erase-ids", "news", "--yes", "--anyway")
    assert refused.exit_code == 1 and prolific_ids(1)[0] in refused.stderr


def test_the_command_stops_if_someone_became_unsettled_while_it_asked(db, run, study, monkeypatch):
    run("close", "news")
    monkeypatch.setattr("click.confirm", lambda *_, **__: store(db, prolific_file({1: "AWAITING REVIEW"})))
    assert "Nothing was erased" in run("erase-ids", "news").stderr
    assert prolific_ids(1)[0] in kept(db)


def test_no_id_or_name_survives_anywhere(make_world, db, run):
    world = make_world(seats=6).publish()
    study, worker = world.study, world.finish()
    person, submission = worker["participant"], worker["id"]
    world.sync(2)
    with world.admin() as (session, same):
        bonus = orders.give_bonus(session, same, person, 100, "Thanks, Wanjiru", "ada")
        orders.move(session, bonus, OrderState.REFUSED, "Prolific", f"Cannot pay {person}")
        session.get_one(ProlificLink, study.id).error = f"No submission {submission}"
    invited = answer(db, start(db, study, "Åsa Lindqvist"))
    run("verdict", "news", invited.pseudonym, "accepted", "--reason", "Lindqvist rang me")
    run("retake", "news", person, 1, "--reason", "Wanjiru misread it")

    comment = f"I am ÅSA LINDQVIST, {person.upper()}, zed@example.org or okonkwo7. 1 text was odd."
    theirs = [replace(page, comment=comment, name=f"birds {person}") for page in pages(study, "okonkwo7", 2)]
    store(db, answers_file(theirs, pages(study, "1", 3), name="from okonkwo7.jsonl"))
    store(db, answers_file(pages(study, "zed@example.org", 4), name="zed@example.org.jsonl"))
    store(db, answers_file(pages(study, "undone-ulla", 5), name="undone-ulla.jsonl"))
    run("import", "news", "--undo", 3)
    response = response_key(study, "R_1")
    with db.write() as session:
        session.scalars(select(Participant).filter_by(source="import")).first().responses = {response: [1]}
    current_scores._score(db, study, load_model=False)
    run("close", "news")

    planted = [person, submission, response, "wanjiru", "lindqvist", "okonkwo7", "zed@example", "undone-ulla"]
    planted.append("address-")
    assert [word for word in planted if word not in kept(db)] == []
    before = [(j.participant, j.excluded, j.ratings, j.verdict) for j in stored(db, study)]
    erased = run("erase-ids", "news", input="y")
    assert "ids are erased" in erased.stderr and "A_name" in erased.stderr
    assert [word for word in planted if word in kept(db)] == []

    after = stored(db, study)
    assert [(j.participant, j.excluded, j.ratings, j.verdict) for j in after] == before
    assert {(j.name, j.comment) for j in after if j.comment} == {
        ("birds [erased]", "I am [erased], [erased], [erased] or [erased]. 1 text was odd.")
    }
    assert run("import", "news", "--undo", 2).exit_code == 0


def test_erasing_leaves_other_studies_and_ordinary_words_alone(db, run):
    study, other = make_study(db), make_study(db, name="other")
    answer(db, start(db, study, "Jordan"), name="news from Jordan")
    bystander = answer(db, start(db, other, "Kim"))
    run("verdict", "other", bystander.pseudonym, "accepted", "--reason", "Kim rang me")
    run("close", "news")
    assert run("erase-ids", "news", "--yes").exit_code == 0
    assert {judgment.name for judgment in stored(db, study)} == {"news from Jordan"}
    assert "kim rang me" in kept(db)


def test_no_fragment_stays_in_the_spare_room_of_a_large_file(db, study):
    """SQLite zeroes a deleted row, but not the copies that it left behind when it moved the row."""
    other, draw = make_study(db, name="other"), random.Random(1)
    rows = [
        {"study_id": owner.id, "person": f"{draw.getrandbits(64):x}-of-{owner.name}"}
        for owner in draw.choices([study, other], k=6000)
    ]
    with db.write() as session:
        session.execute(insert(Identity), rows)
    with db.write() as session:
        session.execute(delete(Identity).filter_by(study_id=study.id))
        leave_no_copy(session)
    assert "-of-other" in kept(db) and kept(db).count("-of-news") == 0


def test_someone_imported_by_address_is_found_and_withdrawn_by_it(db, run, admin, study):
    store(db, answers_file(pages(study, "Zed@Example.org"), pages(study, "amy@example.org", 1)))
    assert len(admin.open(f"{STUDY}/participants?q=zed@example.ORG").rows()) == 1
    assert "are erased" in run("withdraw", "news", " zed@example.org", "--yes").stderr
    assert len(stored(db, study)) == 3

    answer(db, start(db, study, "amy@example.org"))
    run("withdraw", "news", "amy@example.org", "--yes")
    assert len(stored(db, study)) == 0


@pytest.mark.parametrize(
    ("words", "text"),
    [
        (("withdraw", "news", "Ysolde", "--yes"), "a private thought"),
        (("erase-ids", "news", "--yes"), "ysolde"),
    ],
)
def test_a_command_says_erased_only_once_no_reader_keeps_a_copy(
    db, run, study, reader, monkeypatch, words, text
):
    answer(db, start(db, study, "Ysolde"), name="a private thought")
    run("close", "news")
    other = reader()

    held = run(*words)
    assert held.exit_code == 1 and "are erased" not in held.stderr and "another program" in held.stderr
    assert text in kept(db)

    monkeypatch.setattr("ciphe.service.cli.privacy.WAIT_SECONDS", 30)
    Timer(1, other.rollback).start()
    waited = run(*words)
    assert "Waiting" in waited.stderr and "are erased" in waited.stderr
    assert text not in kept(db)


def test_the_dashboard_shows_an_unfinished_erasure_until_the_server_finishes_it(db, admin, study, reader):
    person = finish(db, study, name="a private thought")
    other = reader()
    page = admin.open(f"{STUDY}/participants/{person.pseudonym}").press("Withdraw").press("Erase their")
    assert "are erased" not in page.text(".done") and "another program" in page.text()
    background.tidy(db)
    assert "a private thought" in kept(db) and "another program" in admin.open(STUDY).text()

    other.rollback()
    background.tidy(db)
    assert "a private thought" not in kept(db) and "another program" not in admin.open(STUDY).text()
