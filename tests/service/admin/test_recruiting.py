"""Closing, opening, stopping and unlinking a study on the dashboard."""

from tests.service.admin.visitor import STUDY
from tests.service.recruitment.test_restores import lose_a_finished_study

PROLIFIC, SETTINGS = f"{STUDY}/prolific", f"{STUDY}/settings"


def test_close_pauses_on_prolific_and_open_again_restarts_it(admin, world):
    page = admin.open(SETTINGS).press("Close")
    assert world.sync().status == "paused"
    page.press("Open again")
    assert (world.sync().status, world.places) == ("active", 2)


def test_stopping_and_opening_again_each_ask_first(admin, world):
    question = admin.open(PROLIFIC).press("Stop…")
    assert world.sync().status == "active"
    question.press("Stop it")
    assert world.sync().status == "completed"
    question = admin.open(SETTINGS).press("Open again")
    assert "This buys 1 place on Prolific, for £" in question.text() and world.sync().places == 2
    question.press("Recruit again, and spend £")
    assert (world.sync().status, world.places) == ("active", 3)


def test_a_price_that_has_risen_since_the_question_is_asked_anew(admin, world, prolific):
    people = [world.arrive(), world.arrive()]
    prolific.stop()
    world.sync()
    question = admin.open(PROLIFIC).press("Resume recruitment")
    for person in people:
        world.submit(world.answer(person, fails=True))
    world.sync()
    assert "This buys 2 places" in question.press("Recruit again").text() and world.sync().places == 2


def test_a_restore_names_the_people_and_offers_a_way_on(admin, world):
    gone = lose_a_finished_study(world)
    world.sync()
    page = admin.open(PROLIFIC)
    assert "restoring a backup" in page.text() and all(each["participant"] in page.text() for each in gone)
    page.press("Resume recruitment").press("Recruit again, and spend £")
    assert world.sync().places == 4


def test_unlinking_takes_a_pause_and_a_yes(admin, world):
    assert "Pause or close the study first" in admin.open(PROLIFIC).press("Unlink…").text()
    admin.open(SETTINGS).press("Pause")
    question = admin.open(PROLIFIC).press("Unlink…")
    assert world.overview().prolific_id
    assert "no longer linked" in question.press("Unlink it").text()
    assert (world.overview().prolific_id, world.remote["status"]) == (None, "PAUSED")
    assert question.press("Unlink it").status == 409
