from datetime import timedelta

import pytest
from sqlalchemy import event

from ciphe.judgments import Verdict
from ciphe.service.erasure import privacy
from ciphe.service.errors import Conflict
from ciphe.service.recruitment import decisions, sync
from ciphe.service.storage.models import StudyState
from ciphe.service.study import studies
from tests.prolific_stand_in import Died
from tests.service import builders
from tests.service.imports.builders import answers_file, pages, store


def test_a_failure_is_paid_and_replaced_once(world):
    failure = world.finish(fails=True)
    world.sync(3)
    assert (world.places, failure["status"], world.history("places")) == (3, "APPROVED", ["3"])
    assert world.person(failure).payment == "approved"


def test_a_failure_who_has_yet_to_submit_is_already_replaced(world):
    world.answer(world.arrive(), fails=True)
    assert (world.sync().places, world.prolific.called("POST", "approve")) == (3, [])


def test_a_submission_without_answers_is_replaced_and_shown_but_not_paid(world, prolific):
    quitter = world.submit(prolific.arrive(), "NOCODE")
    (shown,) = world.sync(2).unfinished
    assert (world.places, quitter["status"]) == (3, "AWAITING REVIEW")
    assert (shown.person, shown.pseudonym, shown.code) == (quitter["participant"], None, "NOCODE")
    assert shown.approves_itself_at - shown.completed_at == timedelta(days=21)


def test_a_finisher_without_a_code_is_paid(world):
    person = world.submit(world.answer(world.arrive()), "NOCODE")
    assert not world.sync(2).unfinished
    assert person["status"] == "APPROVED"


def test_someone_who_declines_has_ten_minutes_to_return_before_being_replaced(world):
    world.submit(world.arrive(agreed=False), world.codes.no_consent_code)
    assert world.sync().places == 2
    world.wait(minutes=10)
    assert world.sync().places == 3


def test_a_spent_allowance_stalls_until_it_is_raised(world):
    for _ in range(4):
        world.finish(fails=True)
        standing = world.sync()
    assert (world.places, standing.stalled, standing.allowance_needed) == (5, True, 4)
    world.do(decisions.set_allowance, 4)
    assert not world.sync().stalled
    assert (world.places, world.remote["status"]) == (6, "ACTIVE")


def test_someone_owed_counts_against_the_cap(world):
    world.lapse(world.answer(world.arrive(), fails=True))
    for _ in range(3):
        world.finish(fails=True)
        standing = world.sync()
    assert (world.places, len(standing.owed), standing.stalled) == (4, 1, True)
    assert standing.money.at_most == world.prolific.cost(world.remote["reward"], 5)


def fill_with_a_place_to_spare(world):
    first = world.finish(fails=True)
    world.sync()
    world.decide(first, Verdict.ACCEPTED)
    world.finish()
    return first


@pytest.mark.parametrize("dies", [False, True])
def test_a_full_study_is_paused_and_restarted_when_a_seat_opens(world, dies):
    first = fill_with_a_place_to_spare(world)
    if dies:
        world.prolific.fail("POST", "/transition/", Died(), after=True)
        with pytest.raises(Died):
            world.sync()
    world.sync()
    assert world.remote["status"] == "PAUSED"
    world.withdraw(first)
    world.sync()
    assert (world.remote["status"], world.places) == ("ACTIVE", 3)


def test_a_pause_that_prolific_refused_is_not_taken_for_ours(world, prolific):
    first = fill_with_a_place_to_spare(world)
    prolific.fail("POST", "/transition/", 400)
    world.sync()
    world.remote["status"] = "PAUSED"
    world.withdraw(first)
    assert world.sync().halted


@pytest.mark.parametrize("halt", ["PAUSE", "STOP"])
def test_a_study_halted_on_prolific_gets_no_place_until_it_is_resumed(world, halt):
    failure, working = world.finish(fails=True), world.arrive()
    world.api.move_study(world.remote["id"], halt)
    world.sync()
    world.submit(world.answer(working))  # Now every place is taken, as if it had ended by itself.
    assert world.sync(2).halted
    assert (world.places, failure["status"]) == (2, "APPROVED")
    world.do(decisions.resume)
    assert not world.sync().halted
    assert (world.places, world.remote["status"]) == (3, "ACTIVE")


def test_a_stop_during_the_sync_buys_no_place(world, prolific):
    world.finish(fails=True)
    prolific.fault = lambda call: prolific.stop() if call.path == "/submissions/" else None
    assert world.sync(2).halted
    assert world.places == 2


def test_a_study_that_ends_during_the_sync_is_not_taken_for_stopped(world, prolific):
    world.finish(fails=True)
    last = world.answer(world.arrive())
    reads = []

    def submit_after_the_list(call):
        reads.append(call.path)
        if reads[-2:-1] == ["/submissions/"]:
            world.submit(last)

    prolific.fault = submit_after_the_list
    assert not world.sync(2).halted
    assert world.places == 3


def test_resuming_a_stopped_study_takes_one_place_within_the_cap(world, prolific):
    prolific.stop()
    world.sync()
    world.do(decisions.set_allowance, 0)
    with pytest.raises(Conflict, match="allowance"):
        world.do(decisions.resume)
    world.do(decisions.set_allowance, 3)
    world.do(decisions.resume)
    world.sync(3)
    assert (world.places, world.remote["status"]) == (3, "ACTIVE")


def test_prolific_follows_an_admins_pause_and_reopening(world):
    world.finish(fails=True)
    world.do(studies.set_state, StudyState.PAUSED)
    world.sync(2)
    assert (world.places, world.remote["status"]) == (2, "PAUSED")
    world.do(studies.set_state, StudyState.OPEN)
    world.sync()
    assert (world.places, world.remote["status"]) == (3, "ACTIVE")


def test_a_closed_study_is_paused_and_its_last_finisher_paid(world):
    working = world.arrive()
    world.do(studies.set_state, StudyState.CLOSED)
    world.sync()
    world.submit(world.answer(working, fails=True))
    money = world.sync(2).money
    assert (world.places, world.remote["status"], working["status"]) == (2, "PAUSED", "APPROVED")
    assert money.spent == money.at_most == world.prolific.cost(world.remote["reward"], 1)


def test_erased_ids_never_come_back_and_the_spending_stays(world, db):
    person = world.finish()
    spent = world.sync(2).money.spent
    world.do(studies.set_state, StudyState.CLOSED)
    world.do(privacy.erase_ids)
    assert world.sync(2).money.spent == spent > 0
    assert world.remote["status"] == "PAUSED"
    assert not {person["id"], person["participant"]} & set(world.stored_words())


def test_a_finisher_is_paid_after_withdrawing(world):
    person = world.finish()
    world.withdraw(person)
    world.sync(2)
    assert (person["status"], world.places) == ("APPROVED", 3)


def test_review_hours_hold_back_only_the_doubtful(world):
    world.do(decisions.set_review_hours, 2)
    good, bad = world.finish(), world.finish(fails=True)
    world.sync(2)
    assert (good["status"], bad["status"]) == ("APPROVED", "AWAITING REVIEW")
    world.wait(hours=2)
    world.sync(2)
    assert bad["status"] == "APPROVED"


def test_no_funds_for_a_place_is_shown_and_holds_up_nobodys_pay(world, prolific):
    failure = world.finish(fails=True)
    prolific.funds = 0
    assert "insufficient funds" in world.sync(2).error
    assert failure["status"] == "APPROVED"
    prolific.funds = 10_000
    assert (world.sync().error, world.places) == (None, 3)


def test_one_submission_that_cannot_be_approved_keeps_nobody_else_unpaid(world, prolific):
    first, second = world.finish(), world.finish()
    prolific.fault = lambda call: first.update(status="RETURNED") if "approve" in call.path else None
    error = world.sync().error
    assert (second["status"], "RETURNED" in error, first["id"] in error) == ("APPROVED", True, False)


@pytest.mark.parametrize("outcome", [404, 503, ZeroDivisionError()])
def test_one_studys_failure_is_recorded_and_stops_no_other(world, make_world, prolific, outcome):
    other = make_world(name="other").publish()
    other.finish(fails=True)
    prolific.fail("GET", world.remote["id"], outcome, times=99)
    assert world.sync().error
    assert (other.places, other.overview().error) == (3, None)


def test_people_are_seated_and_stay_listed_while_prolific_is_down(world, prolific):
    prolific.fail("GET", "/submissions/", 500, times=99)
    person = world.arrive()
    world.sync()
    assert (world.person(person).seat, world.person(person).unlisted) == (0, False)


def test_a_row_that_slips_from_one_reading_does_not_unlist_its_owner(world, prolific):
    person = world.finish()
    hidden = [{}, prolific.submissions]
    prolific.fault = lambda call: (
        setattr(prolific, "submissions", hidden.pop(0)) if hidden and call.path == "/submissions/" else None
    )
    world.sync()
    assert world.history("listing") == []
    assert world.person(person).payment == "awaiting_review"


def test_someone_who_arrives_while_the_list_is_read_is_not_unlisted(world, prolific):
    prolific.fault = lambda call: (
        builders.consent(world.db, world.study, prolific_study=world.remote["id"]) and None
        if call.path == "/submissions/"
        else None
    )
    world.sync()
    assert world.history("listing") == []
    world.sync()
    assert world.history("listing") == ["unlisted"]


def test_someone_listed_late_counts_again(world, prolific):
    person = world.finish()
    del prolific.submissions[person["id"]]
    world.sync()
    assert world.quota().filled == 0
    prolific.submissions[person["id"]] = person
    world.sync()
    assert (world.quota().filled, world.places) == (1, 2)


def test_a_borrowed_submission_is_not_paid_and_goes_back_to_its_owner(world, prolific):
    owner = prolific.arrive()
    world.answer(world.arrive({**owner, "participant": "f" * 24}))
    assert not world.sync().unpaid
    assert world.quota().filled == 0
    assert world.person(world.arrive(owner)).seat is not None


def test_a_study_is_synced_when_asked_and_every_thirty_seconds(world, prolific):
    def lists_after(seconds):
        prolific.calls.clear()
        world.wait(seconds=seconds)
        sync.sync_due(world.db, world.api)
        return len(prolific.called("GET", "/submissions/"))

    assert [lists_after(0), lists_after(25), lists_after(5)] == [1, 0, 1]
    world.do(studies.set_state, StudyState.CLOSED)
    assert [lists_after(0), lists_after(60), lists_after(3600)] == [1, 0, 1]


def test_a_study_that_another_process_is_syncing_is_left_alone(world, prolific):
    prolific.calls.clear()
    with sync.exclusively(world.db, world.study.id):
        world.sync()
    assert prolific.calls == []


def test_no_call_is_made_in_a_transaction_and_unchanged_rows_are_not_written(make_world, db, prolific):
    world = make_world(seats=150).publish()
    world.finish(fails=True)
    for _ in range(120):
        prolific.add_submission("RETURNED")
    busy, statements = [], []
    prolific.fault = lambda call: busy.append(db.engine.pool.checkedout() - (db.file is None))
    world.sync(2)
    event.listen(db.engine, "before_cursor_execute", lambda *arguments: statements.append(arguments[2]))
    world.sync()
    assert set(busy) == {0}
    assert {s.split(" SET")[0] for s in statements if s.startswith(("INSERT", "UPDATE"))} == {
        "UPDATE prolific_links"
    }


def test_someone_who_withdraws_before_finishing_is_not_approved(world):
    person = world.arrive()
    world.withdraw(person)
    world.submit(person)
    assert (len(world.sync(2).unfinished), person["status"]) == (1, "AWAITING REVIEW")


def test_a_stranger_who_fails_before_the_next_list_buys_no_place(world, prolific):
    def fail_after_the_list(call):
        if prolific.calls[-2].path == "/submissions/":
            stranger = builders.consent(world.db, world.study, prolific_study=world.remote["id"])
            builders.answer(world.db, stranger, excluded=())

    prolific.fault = fail_after_the_list
    assert (world.sync().places, world.quota().failed) == (2, 1)


def test_a_paused_study_with_no_place_to_offer_is_not_restarted(world, prolific):
    world.do(decisions.set_allowance, 0)
    working = [world.arrive(), world.arrive()]
    world.do(studies.set_state, StudyState.PAUSED)
    world.sync()
    for person in working:
        world.submit(world.answer(person, fails=True))
    world.do(studies.set_state, StudyState.OPEN)
    assert (world.sync().stalled, world.remote["status"]) == (True, "PAUSED")


def test_a_restart_keeps_to_an_allowance_that_was_lowered_since(world, prolific):
    prolific.stop()
    world.sync()
    world.do(decisions.resume)
    world.do(decisions.set_allowance, 0)
    assert world.sync().places == 2


def test_a_finisher_rejected_on_prolific_itself_fails_until_an_admin_says_otherwise(world):
    person = world.lapse(world.answer(world.arrive()), "REJECTED")
    assert (world.sync().places, world.person(person).verdict, world.quota().filled) == (2, Verdict.FAILED, 0)
    world.decide(person, Verdict.ACCEPTED)
    person["entered_code"] = "CHANGED"
    world.sync()
    assert world.quota().filled == 1


def test_a_finisher_whose_answers_were_imported_is_paid_or_listed_as_owed(world, prolific):
    done, late = world.submit(prolific.arrive()), world.lapse(prolific.arrive())
    world.sync()
    store(world.db, answers_file(*(pages(world.study, each["participant"]) for each in (done, late))))
    owed = [each.submission for each in world.sync(2).owed]
    assert (done["status"], owed) == ("APPROVED", [late["id"]])


def test_a_restart_leaves_room_for_someone_who_became_owed_since(world, prolific):
    world.do(decisions.set_allowance, 1)
    late = world.arrive()
    prolific.stop()
    world.sync()
    world.do(decisions.resume)
    world.answer(world.lapse(late))
    assert world.sync().places == 2


def test_a_finisher_whom_prolific_never_sent_is_not_listed_for_approval(world):
    builders.answer(world.db, builders.consent(world.db, world.study, prolific_study=world.remote["id"]))
    assert len(world.overview().ids_to_approve) == 1
    assert world.sync().ids_to_approve == []
