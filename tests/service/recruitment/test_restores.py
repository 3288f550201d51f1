"""A store that has lost work which Prolific knows of, and the ordinary things that look like that."""

import pytest

from ciphe.service.erasure import privacy
from ciphe.service.recruitment import decisions
from ciphe.service.storage.models import StudyState
from ciphe.service.study import studies
from tests.prolific_stand_in import Died
from tests.prolific_stand_in.oddities import LIST, empty


def lose_a_finished_study(world):
    backup = world.back_up()
    gone = [world.finish(), world.finish()]
    world.sync(2)
    world.restore(backup)
    return gone


def test_a_restore_buys_and_restarts_nothing_and_names_the_paid(world, run):
    gone = lose_a_finished_study(world)
    assert (world.sync(3).halted, world.places, world.remote["status"]) == (True, 2, "COMPLETED")
    shown = run("prolific", "status", "news").stdout
    assert all(each["participant"] in shown for each in gone) and "ciphe prolific resume news" in shown


def test_going_on_after_a_restore_takes_a_yes_to_the_names_and_the_price(world, run, prolific):
    gone = lose_a_finished_study(world)
    world.sync()
    asked = run("prolific", "resume", "news", input="n\n").stderr
    assert all(each["participant"] in asked for each in gone)
    assert f"2 places on Prolific, for £{prolific.cost(world.remote['reward'], 2) / 100:.2f}" in asked
    assert (world.sync().halted, world.places) == (True, 2)
    run("prolific", "resume", "news", input="y\n")
    assert (world.sync(2).halted, world.places, world.remote["status"]) == (False, 4, "ACTIVE")


def test_a_running_study_is_paused_after_a_restore_and_its_finishers_are_still_paid(make_world):
    world = make_world(seats=3).publish()
    lost, working = world.arrive(), world.arrive()
    world.sync()
    backup = world.back_up()
    world.submit(world.answer(lost))
    world.sync(2)
    world.restore(backup)
    world.submit(world.answer(working))
    assert (world.sync(2).halted, world.remote["status"], working["status"]) == (True, "PAUSED", "APPROVED")
    world.do(decisions.resume)
    assert (world.sync().places, world.remote["status"]) == (4, "ACTIVE")


def test_a_restored_study_that_is_closed_and_erased_asks_nothing_more(world):
    lose_a_finished_study(world)
    world.do(studies.set_state, StudyState.CLOSED)
    assert world.sync().restored
    world.do(privacy.erase_ids)
    world.wait(hours=1)
    assert (world.sync().halted, world.places) == (False, 2)


def test_a_restore_is_noticed_after_an_empty_list(world, prolific):
    lose_a_finished_study(world)
    prolific.misreport(LIST, empty)
    assert (world.sync(3).halted, world.places) == (True, 2)


def test_a_restore_is_noticed_by_a_place_that_the_store_never_bought(world):
    world.do(decisions.set_review_hours, 24)
    backup = world.back_up()
    failure = world.finish(fails=True)
    world.sync()
    world.restore(backup)
    assert (world.sync().halted, failure["status"]) == (True, "AWAITING REVIEW")


def test_a_restore_is_noticed_before_anyone_was_paid(world):
    backup = world.back_up()
    world.finish(), world.finish()
    world.wait(hours=1)
    world.restore(backup)
    assert (world.sync(2).halted, world.places) == (True, 2)


def test_a_restore_that_lost_nobody_goes_on(world):
    world.finish(fails=True)
    backup = world.back_up()
    world.sync(2)
    world.restore(backup)
    assert (world.sync().halted, world.places, world.remote["status"]) == (False, 3, "ACTIVE")


@pytest.mark.parametrize("code", ["NOCODE", None])
@pytest.mark.parametrize("minutes", [0, 60])
def test_someone_who_submits_without_finishing_is_no_restore_even_once_paid(world, code, minutes):
    quitter = world.submit(world.arrive(), code)
    world.wait(minutes=minutes)
    assert (world.sync().halted, world.places) == (False, 3)
    world.lapse(quitter, "APPROVED")
    assert not world.sync().halted


def test_a_code_that_was_passed_on_to_several_is_no_restore(world, prolific):
    world.submit(prolific.arrive()), world.submit(prolific.arrive())
    assert (world.sync().halted, world.places) == (False, 4)


def test_a_quitter_approved_by_hand_between_two_syncs_is_no_restore(world):
    world.lapse(world.submit(world.arrive(), "NOCODE"), "APPROVED")
    assert (world.sync().halted, world.places) == (False, 3)


def test_a_code_that_approves_at_once_is_no_restore(world):
    world.remote["completion_codes"][0]["actions"] = [{"action": "AUTOMATICALLY_APPROVE"}]
    assert world.submit(world.arrive())["status"] == "APPROVED"
    assert (world.sync().halted, world.places) == (False, 3)


def test_a_place_bought_just_before_a_crash_is_no_restore(world, prolific):
    world.finish(fails=True)
    prolific.fail("PATCH", "/studies/", Died(), after=True)
    with pytest.raises(Died):
        world.sync()
    world.submit(prolific.arrive())
    assert (world.sync().halted, world.places) == (False, 4)
