"""Verdicts that take the embedding model, and so come after the last page."""

import json
from dataclasses import replace
from datetime import timedelta

import pytest

from ciphe import embeddings, screening
from ciphe.errors import CipheError
from ciphe.judgments import Verdict
from ciphe.name_models import MULTILINGUAL_MODEL
from ciphe.service import clock
from ciphe.service.erasure import privacy
from ciphe.service.jobs import runner
from ciphe.service.people import participants, retakes, verdicts
from tests.service.builders import answer, consent, current, fetch, finish, flow, make_study, quotas
from tests.service.imports.builders import answers_file, pages, store, stored

GIBBERISH = "sdfghj"


@pytest.fixture
def study(db):
    return make_study(db, controls=1)


def junk(db, study, who=1):
    return finish(db, study, who, name=GIBBERISH, settle=False)


def break_the_model(monkeypatch):
    def refuse(texts, model):
        raise CipheError(f"The embedding model {model} could not be loaded: no network")

    monkeypatch.setattr(embeddings, "_encode", refuse)


def test_until_the_verdict_a_finisher_keeps_the_seat_and_is_not_scored(db, study, admin):
    person = junk(db, study)
    assert (person.verdict, flow(db, study), quotas(db, study)[0].open) == (None, {"unscreened": 1}, 1)
    assert not stored(db, study).judgments
    assert "will be scored once screened" in admin.open("/admin/studies/news").text()
    assert "yet to be read" in admin.open(f"/admin/studies/news/participants/{person.pseudonym}").text()

    verdicts.settle_due(db)
    assert current(db, person).verdict == Verdict.FAILED
    assert consent(db, study, 2).seat == person.seat


def test_names_in_the_documents_own_words_need_no_model(db, monkeypatch):
    break_the_model(monkeypatch)
    assert finish(db, make_study(db), settle=False).verdict == Verdict.ACCEPTED


@pytest.mark.parametrize("command", ["status news", "score news", "export news --to archive -o a.zip"])
def test_a_command_reaches_the_verdict_when_no_server_runs(db, study, run, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    person = junk(db, study)
    run(*command.split())
    assert current(db, person).verdict == Verdict.FAILED


def test_an_import_does_not_wait_for_the_verdict_and_still_replaces_someone_who_fails(db):
    study = make_study(db, seats=1, controls=1)
    person = junk(db, study)
    store(db, answers_file(pages(study, "cy")[:-1]))
    assert current(db, person).verdict is None
    verdicts.settle(db, "news")
    assert (quotas(db, study)[0].failed, quotas(db, study)[0].replaced) == (1, 1)


def test_a_download_reaches_the_verdict(db, study, app, token):
    person = junk(db, study)
    app.test_client().get("/api/v1/studies/news/scores", headers=token).close()
    assert current(db, person).verdict == Verdict.FAILED


def test_someone_failed_later_is_paid_and_replaced_once(make_world):
    world = make_world(clusters=3, seats=1, controls=1).publish()
    submission = world.arrive()
    answer(world.db, world.person(submission), name=GIBBERISH, settle=False)
    world.sync()
    assert (world.places, world.remote["status"]) == (1, "PAUSED")
    world.submit(submission)
    world.sync(2)
    assert world.places == 1

    verdicts.settle_due(world.db)
    world.sync(3)
    assert (submission["status"], world.places, world.remote["status"]) == ("APPROVED", 2, "ACTIVE")
    world.finish()
    world.sync(2)
    assert (world.places, world.quota().filled, world.quota().replaced) == (2, 1, 1)


@pytest.mark.parametrize("decision", list(Verdict))
def test_an_admins_verdict_stands_and_the_evidence_still_arrives(db, study, decision):
    person = junk(db, study)
    with db.write() as session:
        participants.decide(session, fetch(session, person), decision, "ada", "I know them")
    verdicts.settle(db, "news")
    person = current(db, person)
    assert person.verdict == decision
    assert "empty_names" in {finding.rule for finding in person.findings}


def test_a_retake_is_read_afresh(db):
    study = make_study(db)
    person = finish(db, study)
    with db.write() as session:
        retakes.ask(session, fetch(session, person), [1, 2, 3], "ada", "Again")
    assert answer(db, person, name=GIBBERISH, settle=False).verdict is None
    verdicts.settle(db, "news")
    assert current(db, person).verdict == Verdict.FLAGGED


def test_a_withdrawal_while_the_model_works_leaves_no_verdict_and_no_vector(db, study, monkeypatch):
    person, screen = junk(db, study), screening.screen

    def withdrawing(*arguments):
        with db.write() as session:
            privacy.withdraw(session, fetch(session, person), "participant")
        return screen(*arguments)

    monkeypatch.setattr(screening, "screen", withdrawing)
    verdicts.settle(db, "news")
    assert (current(db, person).verdict, current(db, person).findings) == (None, [])
    assert embeddings.missing([GIBBERISH], MULTILINGUAL_MODEL) == [GIBBERISH]


def test_without_the_model_people_wait_and_the_admin_is_told(db, study, run, admin, monkeypatch):
    person = junk(db, study)
    with monkeypatch.context() as patch:
        break_the_model(patch)
        result = run("status", "news", "--format", "json")
        assert "1 participant finished but cannot be screened" in result.stderr
        assert "no network" in json.loads(result.stdout)["screening_problem"]
        assert "no network" in admin.open("/admin/studies/news").text()
        with pytest.raises(CipheError, match="no network"):
            store(db, answers_file([replace(page, name=GIBBERISH) for page in pages(study, "cy")]))
        patch.setattr(runner, "run_now", lambda *_: pytest.fail("The duty must rest after a failure."))
        verdicts.settle_due(db)
    assert flow(db, study) == {"unscreened": 1}

    clock.advance(verdicts.RETRY_AFTER + timedelta(seconds=1))
    verdicts.settle_due(db)
    assert (current(db, person).verdict, current(db, study).screening_problem) == (Verdict.FAILED, None)
