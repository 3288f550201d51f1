"""Closing, opening, stopping and unlinking a study, from the command line."""

import pytest

from ciphe.service.recruitment import decisions, orders
from tests.prolific_stand_in.oddities import LIST, empty


def test_closing_pauses_on_prolific_and_opening_restarts_it_for_nothing(world, run):
    run("close", "news")
    assert world.sync().status == "paused"
    assert run("open", "news").exit_code == 0
    assert (world.sync().status, world.places) == ("active", 2)


def test_stopping_takes_a_yes_and_closes_the_study(world, run):
    working = world.arrive()
    run("prolific", "stop", "news", input="n\n")
    assert world.sync().status == "active"
    run("prolific", "stop", "news", input="y\n")
    assert world.sync().status == "completed"
    world.submit(world.answer(working, fails=True))
    assert (world.sync(2).places, working["status"]) == (2, "APPROVED")
    assert "is closed" in run("status", "news").stdout


def test_opening_before_the_sync_calls_a_stop_off(world, run):
    run("prolific", "stop", "news", "--yes")
    run("open", "news")
    assert world.sync().status == "active"


@pytest.mark.parametrize("command", [["open"], ["prolific", "resume"]])
@pytest.mark.parametrize("halt", ["stopped here", "stopped there", "paused here", "paused there"])
def test_a_restart_that_buys_a_place_asks_with_its_price(world, run, prolific, command, halt):
    if halt.startswith("paused"):
        world.finish(fails=True)
    {
        "stopped here": lambda: run("prolific", "stop", "news", "--yes"),
        "stopped there": prolific.stop,
        "paused here": lambda: run("pause", "news"),
        "paused there": lambda: world.api.move_study(world.remote["id"], "PAUSE"),
    }[halt]()
    world.sync()
    refused = run(*command, "news", input="n\n")
    assert f"1 place on Prolific, for £{prolific.cost(world.remote['reward'], 1) / 100:.2f}" in refused.stderr
    assert (refused.exit_code, world.sync().places, prolific.arrive()) == (1, 2, None)
    run(*command, "news", input="y\n")
    assert (world.sync(2).places, world.remote["status"]) == (3, "ACTIVE")


def test_resuming_a_stopped_study_that_is_full_buys_nothing_later_either(world, run, prolific):
    people = [world.arrive(), world.arrive()]
    prolific.stop()
    world.sync()
    for person in people:
        world.submit(world.answer(person))
    assert run("prolific", "resume", "news").exit_code == 0
    world.withdraw(people[0])
    assert (world.sync(2).halted, world.places) == (True, 2)


def test_a_stop_that_prolific_holds_final_is_shown(world, run, prolific):
    prolific.restarts_stopped = False
    prolific.stop()
    world.sync()
    run("open", "news", "--yes")
    assert "cannot be started again" in world.sync().error


def test_a_restart_for_which_the_cap_has_no_room_left_shows_as_halted(world, prolific):
    prolific.stop()
    world.sync()
    world.do(decisions.resume)
    world.do(decisions.set_allowance, 0)
    assert world.sync().halted


def unlink(run):
    return run("prolific", "unlink", "news", "--yes")


def test_unlinking_leaves_prolific_paused_and_everyone_unpaid_listed(world, run):
    owed = world.answer(world.lapse(world.arrive()))
    waiting, quitter = world.finish(), world.submit(world.arrive(), "NOCODE")
    run("pause", "news")
    asked = run("prolific", "unlink", "news", input="n\n").stderr
    assert all(each["participant"] in asked for each in (owed, waiting, quitter))
    assert world.overview().prolific_id
    assert unlink(run).exit_code == 0
    after = world.sync()
    assert (after.prolific_id, world.quota().filled, world.prolific.arrive()) == (None, 2, None)
    assert [each.submission for each in (*after.owed, *after.unpaid)] == [owed["id"], waiting["id"]]


def test_an_open_study_is_not_unlinked(world, run):
    assert "Pause or close" in unlink(run).stderr
    assert world.overview().status == "active"


def test_unlinking_waits_for_someone_who_has_a_place_but_has_yet_to_arrive(world, run, prolific):
    coming = prolific.arrive()
    run("close", "news")
    assert "1 participant still at work" in unlink(run).stderr
    world.lapse(coming)
    assert (unlink(run).exit_code, world.remote["status"]) == (0, "PAUSED")


def test_unlinking_waits_for_pay_that_is_under_way(world, run):
    world.answer(world.lapse(world.arrive()))
    world.sync()
    world.do(orders.pay_owed)
    run("close", "news")
    assert "Settle 1 order" in unlink(run).stderr


@pytest.mark.parametrize("trouble", ["refuses the pause", "refuses the token", "lists nobody"])
def test_nothing_is_unlinked_unless_prolific_shows_it_at_rest(world, run, prolific, trouble):
    world.arrive()
    world.sync()
    run("close", "news")
    {
        "refuses the pause": lambda: prolific.fail("POST", "/transition/", 400),
        "refuses the token": lambda: prolific.fail("GET", "/studies/", 401),
        "lists nobody": lambda: prolific.misreport(LIST, empty, times=9),
    }[trouble]()
    assert (unlink(run).exit_code, world.overview().prolific_id) == (1, world.remote["id"])


def test_a_study_that_is_gone_from_prolific_is_unlinked_with_a_warning(world, run, prolific):
    prolific.studies.clear()
    run("pause", "news")
    assert "does not show the study" in unlink(run).stderr
    assert world.overview().prolific_id is None


def test_after_unlinking_another_study_fills_the_rest_and_the_first_ones_people_stay(world, run, prolific):
    world.finish()
    run("prolific", "stop", "news", "--yes")
    world.sync(2)
    unlink(run)
    run("open", "news")
    copied = {key: value for key, value in world.remote.items() if key not in ("id", "stopped")}
    world.remote = prolific.add_study(**copied | {"status": "ACTIVE", "total_available_places": 1})
    assert run("prolific", "link", "news", world.remote["id"], "--yes").exit_code == 0
    world.finish()
    end = world.sync(12)
    assert (world.quota().filled, world.places, end.error, end.unpaid, end.owed) == (2, 1, None, [], [])
