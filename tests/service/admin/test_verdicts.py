"""Verdicts from stale tabs, and unlisting and counting people on the dashboard and in the API."""

from ciphe.service.people import participants
from tests.service.admin.visitor import STUDY
from tests.service.builders import current, fetch, finish, flow, prolific_ids
from tests.service.imports.builders import prolific_file, store

RECORD = "Record the verdict"


def review(admin, person):
    return admin.open(f"{STUDY}/participants/{person.pseudonym}")


def unlist(db, person):
    with db.write() as session:
        participants.set_unlisted(session, fetch(session, person), True, "Prolific", "absent")


def test_a_stale_tab_shows_the_newer_verdict_instead_of_overwriting_it(db, admin, study, run):
    person = finish(db, study)
    stale = review(admin, person)
    run("verdict", "news", person.pseudonym, "failed", "--reason", "Copied names")
    refused = stale.press(RECORD, verdict="accepted", reason="Looks fine")
    assert (refused.status, current(db, person).verdict) == (409, "failed")
    assert "(Copied names). Your verdict was not recorded" in refused.text()
    refused.press(RECORD, verdict="accepted", reason="Looks fine")
    assert current(db, person).verdict == "accepted"


def test_a_second_click_records_one_verdict_and_no_error(db, admin, study):
    page = review(admin, finish(db, study))
    after = [page.press(RECORD, verdict="failed", reason="Junk") for _ in range(2)][-1]
    assert (after.status, after.text(".record").count("Junk")) == (200, 1)


def test_only_an_admin_who_saw_that_someone_is_unlisted_counts_them(db, admin, study):
    person = finish(db, study)
    stale = review(admin, person)
    unlist(db, person)
    refused = stale.press(RECORD, verdict="accepted", reason="Good names")
    assert (refused.status, flow(db, study)) == (409, {"unlisted": 1})
    refused.press(RECORD, verdict="accepted", reason="She wrote to us")
    assert flow(db, study) == {"accepted": 1}


def test_the_api_counts_someone_unlisted_and_refuses_a_stale_verdict(db, app, token, study):
    person, client = finish(db, study), app.test_client()
    unlist(db, person)
    url = f"/api/v1/studies/news/participants/{person.pseudonym}"
    seen = {"verdict_version": client.get(url, headers=token).json["verdict_version"], "reason": "why"}
    counted = client.put(f"{url}/verdict", json=seen | {"verdict": "accepted"}, headers=token)
    stale = client.put(f"{url}/verdict", json=seen | {"verdict": "failed"}, headers=token)
    assert (counted.json["standing"], stale.status_code, flow(db, study)) == (
        "accepted",
        409,
        {"accepted": 1},
    )


def test_finishers_whom_the_export_lacks_are_named_before_they_are_left_out(db, admin, study):
    finish(db, study, 1), finish(db, study, 2)
    store(db, prolific_file({1: "APPROVED"}))
    question = admin.open(f"{STUDY}/participants").press("Leave them out")
    assert (prolific_ids(2)[0] in question.text(), flow(db, study)) == (True, {"accepted": 2})
    assert "lacks" not in question.press("Leave them out").text()
    assert flow(db, study) == {"accepted": 1, "unlisted": 1}
