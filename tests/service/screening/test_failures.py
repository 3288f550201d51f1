"""Why someone failed, and seats that keep failing people."""

import json

import pytest

from ciphe.adapters.prolific.status import SubmissionStatus
from ciphe.judgments import Verdict
from ciphe.service.people import ledger, participants, states
from ciphe.service.people.failures import ANY_FAILURES_TO_BLOCK, FAILURES_TO_BLOCK
from ciphe.service.survey import seats
from ciphe.service.survey.arrivals import TurnedAway
from ciphe.settings import ProlificSettings
from tests.service.builders import answer, consent, fetch, finish, flow, make_study, prolific_ids, quotas
from tests.service.imports.builders import answers_file, pages, store

STUDY = "/admin/studies/news"


def fail_in_turn(db, study, count=FAILURES_TO_BLOCK, first=100):
    return [finish(db, study, first + who, excluded=()) for who in range(count)]


def test_each_failure_is_shown_with_its_own_cause(db, admin, run):
    study = make_study(db, seats=3)
    confirmed, dismissed = finish(db, study, 1, excluded=()), finish(db, study, 2)
    rejected = finish(db, study, 3)
    with db.write() as session:
        for person in (confirmed, dismissed):
            participants.decide(session, fetch(session, person), Verdict.FAILED, "ada", "Not wanted")
        states.set_payment(session, fetch(session, rejected), SubmissionStatus.REJECTED, "listed")
        participants.fail_as_rejected(session, fetch(session, rejected), states.PROLIFIC)
    store(db, answers_file(pages(study, "cy", verdict=Verdict.FAILED), pages(study, prolific_ids(4)[0])))

    with db.read() as session:
        causes = [holder.left for seat in ledger.histories(session, study) for holder in seat.holders]
    assert set(causes) - {None} == {
        "instruction failure",
        "failed by an admin",
        "rejected on Prolific",
        "failed in the imported file",
    }
    counts = flow(db, study)
    assert [counts[key] for key in ("failed", "failed_screening", "overruled", "given_verdicts")] == [
        4,
        1,
        2,
        1,
    ]
    assert quotas(db, study)[0].failed == 1
    assert "other than the instructions: 3" in run("status", "news").stdout
    text = admin.open(f"{STUDY}/ledger").text(".flow")
    for row in ("In all5", "consent question here3", "imported2", "the instructions1", "another reason3"):
        assert row in text


def test_a_second_try_is_no_instruction_failure(db):
    study = make_study(db)
    person = consent(db, study, 1)
    store(db, answers_file(pages(study, prolific_ids(1)[0])))
    assert answer(db, person).verdict == Verdict.FAILED
    with db.read() as session:
        assert ledger.histories(session, study)[0].holders[0].left == "had already taken part"
    assert quotas(db, study)[0].failed == 0


def test_a_seat_that_keeps_failing_people_takes_no_more_until_it_is_reopened(db, run, admin, app, token):
    study = make_study(db)
    failed = fail_in_turn(db, study)
    assert {person.seat for person in failed} == {0}
    assert finish(db, study, 1).seat == 1
    with pytest.raises(TurnedAway):
        consent(db, study, 2)

    status = json.loads(run("status", "news", "--format", "json").stdout)
    assert status["blocked_seats"] == [{"seat": 1, "failed": [person.pseudonym for person in failed]}]
    assert "Seat 1 is blocked, after 5 people failed" in run("status", "news").stdout
    client = app.test_client()
    assert client.get("/api/v1/studies/news", headers=token).json["blocked_seats"] == status["blocked_seats"]

    assert "Seat 1 is blocked" not in admin.open(STUDY).press("Reopen").text()
    fail_in_turn(db, study, first=200)
    assert client.post("/api/v1/studies/news/seats/reopen", headers=token).json["blocked_seats"] == []
    fail_in_turn(db, study, first=300)
    assert run("reopen", "news").exit_code == 0
    assert "has no blocked seat" in run("reopen", "news").stderr
    assert consent(db, study, 2).seat == 0


def test_accepting_one_of_the_failed_fills_a_blocked_seat(db):
    study = make_study(db)
    person = fail_in_turn(db, study)[0]
    with db.write() as session:
        participants.decide(session, fetch(session, person), Verdict.ACCEPTED, "ada", "The control is bad")
        assert (seats.blocked(session, study), seats.wanted(session, study)) == ({}, 1)


def test_plain_junk_is_slower_to_block_a_seat(db):
    study = make_study(db, controls=1)
    people = [finish(db, study, who, excluded=range(10)) for who in range(ANY_FAILURES_TO_BLOCK + 1)]
    assert [person.seat for person in people] == [0] * ANY_FAILURES_TO_BLOCK + [1]


def test_no_place_is_bought_for_a_blocked_seat(make_world):
    world = make_world(seats=1, terms=ProlificSettings(allowance=20)).publish()
    for _ in range(FAILURES_TO_BLOCK):
        last = world.finish(fails=True)
        world.sync(2)
    assert (world.places, last["status"]) == (FAILURES_TO_BLOCK, "APPROVED")
    assert world.remote["status"] != "ACTIVE"

    world.do(seats.reopen)
    world.sync(2)
    assert (world.places, world.remote["status"]) == (FAILURES_TO_BLOCK + 1, "ACTIVE")
