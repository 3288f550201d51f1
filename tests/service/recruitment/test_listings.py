"""Made-up ids, pilots, and what a list of Prolific's may change."""

from contextlib import closing
from datetime import timedelta

import pytest

from ciphe.service import clock
from ciphe.service.demo.walker import Walker
from ciphe.service.imports import history
from ciphe.service.recruitment.overview import overview
from ciphe.service.results import stored_answers
from ciphe.service.study import links
from ciphe.service.survey import arrivals, seats
from ciphe.service.survey.arrivals import Refusal, TurnedAway
from tests.adapters.tables.builders import file_of
from tests.prolific_stand_in import oddities
from tests.service import builders
from tests.service.builders import current, fetch, finish, prolific_ids, typed
from tests.service.imports.builders import prolific_file, store
from tests.service.screening.test_records import as_released

PILOT = "7" * 24


@pytest.fixture
def study(db):
    return builders.make_study(db, clusters=1, seats=6)


def scored(db, study):
    with db.read() as session:
        return {
            judgment.participant
            for judgment in stored_answers.answers(session, fetch(session, study))
            if judgment.verdict != "failed"
        }


def to_pay(db, study):
    with db.read() as session:
        return set(overview(session, fetch(session, study)).ids_to_approve)


def made_up(world, who, **options):
    participant = builders.consent(world.db, world.study, who, prolific_study=world.remote["id"])
    return builders.answer(world.db, participant, **options)


def from_pilot(db, study, who):
    return builders.answer(db, builders.consent(db, study, who, prolific_study=PILOT))


def reviewed(*people, status="AWAITING REVIEW"):
    """Return an export whose last event is now."""
    rows = [[*prolific_ids(who), status, clock.now().isoformat()] for who in people]
    return file_of([["Participant id", "Submission id", "Status", "Reviewed at"], *rows], "prolific.csv")


def test_someone_unlisted_gets_no_code_until_prolific_lists_them(world, prolific, app):
    walker, submission = Walker(app), prolific.arrive()
    url = links.filled_in(
        links.prolific("", world.study), submission["participant"], submission["study_id"], submission["id"]
    )
    page = walker.submit(walker.submit(walker.open(url)))
    del prolific.submissions[submission["id"]]
    world.sync()
    end = walker.answer_all(page, typed)
    assert (world.codes.completion_code in end.html, "NOCODE" in end.html) == (False, True)
    prolific.submissions[submission["id"]] = submission
    world.sync()
    assert world.codes.completion_code in walker.open(end.url).html


@pytest.mark.parametrize(
    ("seat_count", "strangers", "excluded"), [(2, 2, (0,)), (1, 5, ())], ids=["filled", "blocked"]
)
def test_made_up_finishers_in_an_outage_do_not_turn_a_real_worker_away(
    make_world, prolific, seat_count, strangers, excluded
):
    world = make_world(seats=seat_count).publish()
    prolific.fault = lambda call: 503
    for who in range(strangers):
        made_up(world, who, excluded=excluded)
    worker = world.arrive()
    world.sync()
    with world.admin() as (session, study):
        assert seats.is_full(session, study)
        assert arrivals.retry_claim(session, fetch(session, world.person(worker))) == seats.Claim.SEATED
    world.submit(world.answer(worker))
    prolific.fault = lambda call: None
    world.sync(2)
    assert scored(world.db, world.study) == {world.person(worker).pseudonym}
    assert (worker["status"], world.places) == ("APPROVED", seat_count)


def test_the_owner_of_an_id_counts_although_a_stranger_finished_under_it_first(world, prolific):
    owner = prolific.arrive()
    world.answer(world.arrive({**owner, "id": "0" * 24}))
    world.answer(world.arrive(owner))
    world.sync()
    assert scored(world.db, world.study) == {world.person(owner).pseudonym}


@pytest.mark.parametrize(
    "odd",
    [
        oddities.empty,
        oddities.with_status("PROCESSING"),
        oddities.with_status("ACTIVE"),
        lambda reply: {"results": [row | {"participant_id": "f" * 24} for row in reply["results"]]},
    ],
)
def test_no_reading_removes_what_prolific_has_confirmed(world, prolific, odd):
    person = world.finish()
    world.sync(2)
    prolific.misreport(oddities.LIST, odd, times=99)
    world.sync(2)
    assert (world.person(person).payment, world.quota().filled) == ("approved", 1)


def test_publishing_keeps_a_pilots_people_and_its_export_settles_them(db, make_world, walker):
    world = make_world(seats=3)
    stranger, pilot = from_pilot(db, world.study, "stranger"), from_pilot(db, world.study, 1)
    world.publish().sync(2)
    assert scored(db, world.study) == {pilot.pseudonym, stranger.pseudonym}
    assert prolific_ids(1)[0] in to_pay(db, world.study)
    assert world.codes.completion_code in walker.open(builders.link(world.study, 1, PILOT)).html
    with pytest.raises(TurnedAway, match=Refusal.OTHER_SUBMISSION):
        builders.consent(
            db, world.study, ids=(prolific_ids(1)[0], "1" * 24), prolific_study=world.remote["id"]
        )

    worker = world.answer(world.arrive())
    store(db, reviewed(1, status="APPROVED"))
    world.sync(2)
    assert scored(db, world.study) == {pilot.pseudonym, world.person(worker).pseudonym}
    assert to_pay(db, world.study) == {worker["participant"]}
    assert world.places <= 3


def test_the_sync_still_checks_those_who_came_under_the_first_release(world, tmp_path):
    stranger = made_up(world, 1)
    with closing(as_released(world.db, tmp_path / "released.sqlite")) as world.db:
        world.sync()
        assert current(world.db, stranger).unlisted


def test_an_admin_counts_someone_unlisted_for_good(world, run):
    person = made_up(world, 1)
    world.sync()
    for verdict in ("failed", "flagged"):
        refused = run("verdict", "news", person.pseudonym, verdict, "--reason", "why")
        assert (refused.exit_code, "already left out" in refused.stderr) == (1, True)
    assert "now count" in run("verdict", "news", person.pseudonym, "accepted", "--reason", "why").stderr
    world.sync(2)
    assert (scored(world.db, world.study), to_pay(world.db, world.study)) == (
        {person.pseudonym},
        {prolific_ids(1)[0]},
    )


def test_an_export_unlists_the_absent_until_it_is_undone(db, study):
    real, stranger = finish(db, study, 1), finish(db, study, 2)
    store(db, reviewed(1))
    assert (scored(db, study), to_pay(db, study)) == ({real.pseudonym}, {prolific_ids(1)[0]})
    assert store(db, reviewed(1))["number"] is None
    history.undo(db, "news", 1, "test")
    assert scored(db, study) == {real.pseudonym, stranger.pseudonym}


def test_a_later_export_lists_someone_again_and_an_older_one_cannot_undo_that(db, study):
    finish(db, study, 1)
    late = finish(db, study, 2)
    first = reviewed(1)
    for export in (first, reviewed(1, 2), first):
        store(db, export)
    assert not current(db, late).unlisted
    history.undo(db, "news", 2, "test")
    assert current(db, late).unlisted


def test_an_export_without_times_is_dated_by_the_finishers_in_it(db, study):
    before, _, after = (finish(db, study, who) for who in (1, 2, 3))
    store(db, prolific_file({2: "AWAITING REVIEW"}))
    assert [current(db, each).unlisted for each in (before, after)] == [True, False]


def test_those_who_may_have_come_after_the_export_count_until_an_admin_unlists_them(db, study, run):
    pilot, real = from_pilot(db, study, "pilot"), finish(db, study, 1)
    export = reviewed(1)
    clock.advance(timedelta(minutes=1))
    finish(db, study, 2), builders.answer(db, builders.consent(db, study, 3, prolific_study="9" * 24))
    assert run("unlist", "news", "--yes").exit_code == 1
    store(db, export)
    assert run("unlist", "news", input="n\n").exit_code == 1
    assert len(scored(db, study)) == 4
    assert "Left out 2 finishers" in run("unlist", "news", "--yes").stderr
    assert scored(db, study) == {pilot.pseudonym, real.pseudonym}


def test_an_export_says_nothing_of_another_prolific_studys_people_or_of_the_counted(db, study, run):
    counted = finish(db, study, 1)
    finish(db, study, 2), from_pilot(db, study, 3)
    store(db, reviewed(2))
    run("verdict", "news", counted.pseudonym, "accepted", "--reason", "why")
    store(db, reviewed(2, status="APPROVED"))
    assert len(scored(db, study)) == 3


def test_an_export_gives_a_borrowed_submission_back_to_its_owner(db, study):
    finish(db, study, 1)
    export = reviewed(1, 2, status="ACTIVE")
    borrower = builders.answer(db, builders.consent(db, study, ids=("f" * 24, prolific_ids(2)[1])))
    store(db, export)
    assert (current(db, borrower).unlisted, current(db, borrower).payment) == (True, None)
    assert finish(db, study, 2).verdict == "accepted"
