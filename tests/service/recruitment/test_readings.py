"""What the sync makes of a pause, and of readings that are not what Prolific really holds."""

from contextlib import closing
from dataclasses import replace

import pytest
from sqlalchemy import create_engine

from ciphe.service.recruitment import decisions
from ciphe.service.storage.database import Database
from tests.prolific_stand_in import Died
from tests.prolific_stand_in.oddities import LIST, ODDITIES, empty, with_status, without
from tests.service.screening import test_records


@pytest.mark.parametrize("status", ["RETURNED", "REJECTED"])
@pytest.mark.parametrize("seen_full", [True, False])
def test_prolifics_own_pause_is_restarted_at_no_cost(world, status, seen_full):
    world.finish()
    decliner = world.decline()
    if seen_full:
        world.sync()
    world.lapse(decliner, status)
    assert world.remote["status"] == "PAUSED"
    assert not world.sync().halted
    world.finish()
    assert (world.sync().places, world.quota().filled) == (2, 2)


def test_prolifics_own_pause_is_known_even_if_a_return_wipes_the_submission(world):
    world.finish()
    decliner = world.decline()
    world.sync()
    world.lapse(decliner, "RETURNED").update(completed_at=None, entered_code=None)
    assert world.sync().status == "active"


@pytest.mark.parametrize("trouble", ["dies", "processing"])
def test_prolifics_own_pause_is_restarted_after_a_sync_that_went_wrong(world, prolific, trouble):
    world.finish()
    world.lapse(world.decline(), "RETURNED")
    if trouble == "dies":
        prolific.fail("POST", "/transition/", Died())
        with pytest.raises(Died):
            world.sync()
    else:
        prolific.misreport(LIST, with_status("PROCESSING"))
        assert not world.sync().halted
    assert world.sync().status == "active"


def test_an_admins_pause_stands_when_someone_at_work_returns(world):
    world.finish()
    leaver = world.arrive()
    world.api.move_study(world.remote["id"], "PAUSE")
    world.lapse(leaver, "RETURNED")
    assert (world.sync(2).halted, world.remote["status"]) == (True, "PAUSED")


def test_an_admins_pause_stands_when_the_study_fills_and_then_loses_a_submission(world):
    world.finish()
    quitter = world.arrive()
    world.api.move_study(world.remote["id"], "PAUSE")
    world.submit(quitter, "NOCODE")
    world.sync()
    world.lapse(quitter, "RETURNED")
    assert (world.sync(2).halted, world.remote["status"]) == (True, "PAUSED")


@pytest.mark.parametrize("halt", ["PAUSE", "STOP"])
def test_an_admins_halt_just_after_a_restart_stands(world, halt):
    world.finish()
    world.lapse(world.decline(), "RETURNED")
    assert world.sync().status == "active"
    world.api.move_study(world.remote["id"], halt)
    assert (world.sync(2).halted, world.places, world.prolific.arrive()) == (True, 2, None)


def test_a_stop_during_prolifics_own_pause_stands(world, prolific):
    world.finish(fails=True)
    world.lapse(world.decline(), "RETURNED")
    prolific.stop()
    assert (world.sync(2).halted, world.places) == (True, 2)


@pytest.mark.parametrize("oddity", ODDITIES)
@pytest.mark.parametrize("seen_before", [True, False])
def test_an_odd_reading_buys_nothing_unlists_nobody_and_halts_nothing(world, prolific, oddity, seen_before):
    first, second = world.arrive(), world.arrive()
    if seen_before:
        world.sync()
    world.submit(world.answer(first))
    world.submit(world.answer(second, fails=True))
    prolific.misreport(*ODDITIES[oddity], times=2)
    standing = world.sync()
    assert (world.places, standing.halted, standing.error, world.history("listing")) == (2, False, None, [])
    assert (world.sync(3).halted, world.places, world.remote["status"]) == (False, 3, "ACTIVE")
    assert (first["status"], second["status"]) == ("APPROVED", "APPROVED")


@pytest.mark.parametrize("oddity", ODDITIES)
def test_no_run_of_odd_readings_removes_what_was_confirmed(world, prolific, oddity):
    people = [world.finish(), world.finish()]
    before = world.sync(2)
    prolific.misreport(*ODDITIES[oddity], times=99)
    after = world.sync(15)
    assert (after.money, after.status, after.unpaid, after.halted) == (before.money, "completed", [], False)
    assert (world.quota().filled, [world.person(each).payment for each in people]) == (2, ["approved"] * 2)
    assert "What it said before stands" in after.error


def test_a_status_that_stays_unknown_holds_recruitment_up_for_five_minutes(world, prolific):
    odd = world.finish()
    world.sync()
    prolific.misreport(LIST, with_status("UNDER_APPEAL", odd["id"]), times=99)
    world.finish(fails=True)
    assert world.sync(9).places == 2
    assert (world.sync(2).places, world.remote["status"]) == (3, "ACTIVE")


@pytest.mark.parametrize("change", [with_status("ACTIVE"), empty])
def test_a_false_list_that_looks_sound_halts_only_until_the_next(world, prolific, change):
    for _ in range(2):
        world.submit(prolific.arrive(), "NOCODE")
    prolific.misreport(LIST, change)
    assert (world.sync().halted, world.places) == (True, 2)
    assert (world.sync().halted, world.places) == (False, 4)


def test_a_reservation_that_vanishes_is_not_odd(world, prolific):
    reserved = prolific.add_submission("RESERVED")
    world.sync()
    del prolific.submissions[reserved["id"]]
    world.finish(fails=True)
    assert world.sync().places == 3


def test_a_submission_of_another_study_is_unlisted(world, make_world, prolific):
    elsewhere = prolific.arrive(make_world(name="other").publish().remote)
    world.answer(world.arrive({**elsewhere, "study_id": world.remote["id"]}))
    assert (world.sync().error, world.history("listing")) == (None, ["unlisted"])


def test_a_stop_is_not_lifted_by_an_odd_reading(world, prolific):
    failure = world.finish(fails=True)
    prolific.stop()
    world.sync()
    prolific.misreport(LIST, without(failure["id"]))
    assert (world.sync(3).halted, world.places) == (True, 2)
    world.do(decisions.resume)
    assert world.sync().status == "active"


@pytest.mark.parametrize("halt", ["PAUSE", "STOP"])
def test_a_halt_stored_by_the_first_release_stands(world, tmp_path, monkeypatch, halt):
    working = [world.arrive(), world.arrive()]
    world.api.move_study(world.remote["id"], halt)
    world.sync()
    for person in working:
        world.submit(world.answer(person, fails=True))
    world.sync(2)

    # An engine does not migrate.
    monkeypatch.setattr(test_records, "Database", lambda config: create_engine(config.database_url))
    released = test_records.as_released(world.db, tmp_path / "released.sqlite")
    with released.begin() as connection:
        connection.exec_driver_sql("UPDATE prolific_links SET stopped = ?", (halt == "STOP",))
    released.dispose()
    with closing(Database(replace(world.db.config, database_url=str(released.url)))) as world.db:
        assert world.overview().halted
        assert (world.sync(2).halted, world.places) == (True, 2)
