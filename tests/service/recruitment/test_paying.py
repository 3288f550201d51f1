"""Whether a finisher has been paid: every list agrees, and nobody is paid twice unasked."""

import json

import pytest
from sqlalchemy import delete

from ciphe.judgments import Verdict
from ciphe.service.errors import Conflict
from ciphe.service.people import roster
from ciphe.service.recruitment import decisions, orders
from ciphe.service.storage.models import Identity
from tests.service import builders
from tests.service.recruitment.test_orders import MESSAGE
from tests.service.recruitment.test_publishing import made_by_hand


def shown(world, submission):
    """Return the payment and pay that the list of participants gives."""
    with world.db.read() as session:
        person = roster.one(session, builders.fetch(session, world.person(submission)))
    return person.payment, person.pay


def listed(world):
    standing = world.overview()
    return [name for name in ("unpaid", "owed", "held") if getattr(standing, name)]


@pytest.fixture
def late(world):
    submission = world.answer(world.lapse(world.arrive()))
    world.sync()
    return submission


@pytest.fixture
def under_review(world):
    world.do(decisions.set_review_hours, 24)
    submission = world.finish(fails=True)
    world.sync()
    return submission


def test_someone_paid_by_bonus_shows_as_paid_even_without_their_id(world, late, run):
    assert (shown(world, late), listed(world)) == (("timed_out", "owed"), ["owed"])
    run("prolific", "pay-owed", "news", "--yes")
    assert (shown(world, late), listed(world)) == (("paid_by_bonus", "paid_by_bonus"), [])
    assert "paid by bonus" in run("participants", "news").stdout
    assert json.loads(run("participants", "news", "--format", "json").stdout)[0]["payment"] == "paid_by_bonus"
    with world.db.write() as session:
        session.execute(delete(Identity))
    assert shown(world, late) == ("paid", "paid")


def test_a_second_payment_is_warned_of_and_needs_a_yes(world, late, run):
    run("prolific", "pay-owed", "news", "--yes")
    bonus = "prolific", "bonus", "news", late["id"], "1", "--reason", "pay"
    assert "has already been paid the reward as a bonus" in run(*bonus, input="n\n").stderr
    assert len(late["bonus_payments"]) == 1
    run(*bonus, input="y\n")
    assert len(late["bonus_payments"]) == 2


def test_a_bonus_that_covers_the_reward_is_the_pay_that_was_owed(world, late):
    amount = world.remote["reward"] + 10
    world.do(orders.give_bonus, late["id"], amount, "timed out")
    with pytest.raises(Conflict, match="already ordered"):
        world.do(orders.give_bonus, late["id"], amount, "timed out")
    world.sync(2)
    assert (shown(world, late)[0], listed(world), late["bonus_payments"]) == ("paid_by_bonus", [], [amount])
    with pytest.raises(Conflict, match="Nothing is owed"):
        world.do(orders.pay_owed)


def test_a_smaller_bonus_is_named_before_the_reward_is_paid(world, late, run):
    quitter = world.submit(world.arrive(), "NOCODE")
    world.sync()
    for submission, command in ((late, "pay-owed"), (quitter, "approve")):
        world.do(orders.give_bonus, submission["id"], 10, "trouble")
        world.sync()
        result = run("prolific", command, "news", submission["id"], input="n\n")
        assert (result.exit_code, "has been given £0.10 in bonuses" in result.stderr) == (1, True)
    assert (world.sync().orders, late["bonus_payments"], quitter["status"]) == ([], [10], "AWAITING REVIEW")


@pytest.mark.parametrize(("decision", "payments"), [("close", 1), ("again", 2)])
def test_a_bonus_that_was_paid_on_prolific_holds_the_next_payment_back(world, late, run, decision, payments):
    late["bonus_payments"].append(world.remote["reward"])
    assert "Prolific shows a bonus" in run("prolific", "pay-owed", "news", "--yes").stderr
    (order,) = world.sync(2).orders
    assert run("prolific", "settle", "news", order.id, "again", input="n\n").exit_code == 1
    assert (listed(world), len(late["bonus_payments"])) == (["owed"], 1)
    run("prolific", "settle", "news", order.id, decision, "--yes")
    assert (world.sync(2).orders, listed(world), len(late["bonus_payments"])) == ([], [], payments)


def test_paying_by_hand_is_recorded_in_place_of_a_refused_order(world, late, run):
    world.prolific.funds = 0
    assert "insufficient funds" in run("prolific", "pay-owed", "news", "--yes").stderr
    run("prolific", "record-paid", "news", late["participant"], input="y\n")
    assert (world.sync().orders, shown(world, late), late["bonus_payments"]) == ([], ("paid", "paid"), [])
    assert "Nothing is owed" in run("prolific", "record-paid", "news", late["id"], "--yes").stderr


def test_someone_asked_to_return_is_held_until_accepted_and_then_approved(world, under_review):
    world.do(orders.request_return, under_review["id"], "Careless")
    world.wait(hours=25)
    world.sync(2)
    assert (under_review["status"], listed(world), world.overview().ids_to_approve) == (
        "AWAITING REVIEW",
        ["held"],
        [],
    )
    world.decide(under_review, Verdict.ACCEPTED)
    world.sync(2)
    assert (shown(world, under_review), listed(world)) == (("approved", "paid"), [])


@pytest.mark.parametrize("refused", [False, True])
def test_accepting_someone_whose_rejection_has_not_happened_pays_them(world, under_review, refused):
    world.do(orders.reject, under_review["id"], "LOW_EFFORT", MESSAGE)
    if refused:
        world.prolific.fail("POST", "/submissions/.*/transition/", 400)
        world.sync()
    world.decide(under_review, Verdict.ACCEPTED)
    assert (world.sync(2).orders, under_review["status"]) == ([], "APPROVED")


@pytest.mark.parametrize("here", [True, False])
def test_someone_rejected_and_then_accepted_is_owed_and_paid_once(world, under_review, here):
    if here:
        world.do(orders.reject, under_review["id"], "LOW_EFFORT", MESSAGE)
    else:
        world.lapse(under_review, "REJECTED")
    world.sync()
    assert (shown(world, under_review), listed(world)) == (("rejected", "rejected"), [])
    world.decide(under_review, Verdict.ACCEPTED)
    world.sync()
    assert (shown(world, under_review), listed(world)) == (("rejected", "owed"), ["owed"])
    world.do(orders.pay_owed)
    world.sync(2)
    assert (under_review["bonus_payments"], listed(world)) == ([world.remote["reward"]], [])


def test_someone_who_withdrew_before_being_rejected_is_not_owed(world):
    submission = world.finish()
    world.withdraw(submission)
    world.lapse(submission, "REJECTED")
    world.sync()
    assert (shown(world, submission)[1], listed(world)) == ("rejected", [])


@pytest.mark.parametrize("lapsed", [False, True])
def test_a_pilots_finisher_needs_no_place_and_is_paid_through_the_pilot(make_world, lapsed):
    world = make_world()
    made_by_hand(world)
    early = world.answer(world.lapse(world.arrive())) if lapsed else world.finish()
    assert "keep their seats" in world.quote().warnings[0]
    standing = world.publish().sync(2)
    assert (world.places, listed(world), standing.ids_to_approve) == (1, ["owed"], [early["participant"]])
    world.do(orders.pay_owed)
    world.sync(2)
    assert (shown(world, early)[0], listed(world)) == ("paid_by_bonus" if lapsed else "approved", [])
    assert world.places == 1


def test_someone_counted_although_unlisted_is_owed_but_never_paid_through_anothers_submission(make_world):
    world = make_world()
    made_by_hand(world)
    theirs = world.submit(world.prolific.arrive(world.remote))
    world.publish()
    borrowed = world.answer(world.arrive(theirs | {"participant": "f" * 24, "study_id": world.remote["id"]}))
    world.sync()
    assert listed(world) == []
    world.decide(borrowed, Verdict.ACCEPTED)
    assert (world.sync().ids_to_approve, listed(world)) == (["f" * 24], ["owed"])
    world.do(orders.pay_owed)
    assert ("someone else's" in world.sync().orders[0].error, theirs["status"]) == (True, "AWAITING REVIEW")
