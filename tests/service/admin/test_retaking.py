from ciphe.service.people import participants, retakes
from tests.service.admin.test_study_pages import review
from tests.service.builders import current, finish
from tests.service.recruitment.test_orders import ask_retake


def test_the_dashboard_adds_to_a_retake_and_cancels_it(db, admin, study):
    person = finish(db, study)
    review(admin, person).press("Reopen", pages=["3"], retake_reason="Look again")
    page = review(admin, person).press("Reopen", pages=["1"], retake_reason="This one too")
    assert "answer pages 1, 3 again" in page.text()
    assert "Retake: cancelled" in page.press("Cancel the retake").text(".record")
    assert current(db, person).retake == []
    assert "no retake to cancel" in page.press("Cancel the retake").text()


def test_the_api_asks_for_a_retake_and_cancels_it(db, app, token, study):
    client, address = (
        app.test_client(),
        f"/api/v1/studies/news/participants/{finish(db, study).pseudonym}/retake",
    )
    assert client.post(address, json={"pages": [4], "reason": "Unclear"}, headers=token).status_code == 422
    assert client.post(address, json={"pages": [2], "reason": "Unclear"}, headers=token).json["retake"] == [2]
    assert client.delete(address, headers=token).json["retake"] == []
    assert client.delete(address, headers=token).status_code == 409


def test_a_cancelled_retake_sends_no_message_that_was_still_waiting(world, prolific):
    submission = world.finish()
    world.sync(2)
    ask_retake(world, submission)
    prolific.fail("POST", "/messages/", 429, times=99)
    assert world.sync().orders
    with world.admin() as (session, study):
        retakes.cancel(session, participants.get(session, study, submission["id"]), "ada")
    assert (world.sync().orders, prolific.messages) == ([], [])
