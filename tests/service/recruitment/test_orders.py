import pytest
import requests

from ciphe.errors import CipheError
from ciphe.judgments import Verdict
from ciphe.service.errors import Conflict, NotFound
from ciphe.service.people import participants, retakes
from ciphe.service.recruitment import decisions, orders
from tests.prolific_stand_in import TOKEN, Died

MESSAGE = (
    "You submitted the study without answering any of its pages, so there is no work that we could pay for."
)


@pytest.fixture
def paid(world):
    person = world.finish()
    world.sync(2)
    return person


@pytest.fixture
def quitter(world):
    person = world.submit(world.arrive(), "NOCODE")
    world.sync()
    return person


def survive(world, times=3):
    for _ in range(times):
        try:
            world.sync()
        except Died:
            continue
    return world.overview()


def ask_retake(world, submission, pages=(1,)):
    with world.admin() as (session, study):
        person = participants.get(session, study, submission["id"])
        retakes.ask(session, person, pages, "ada", "a private note")


def test_a_bonus_is_paid_once_and_counted_with_its_fee(world, paid):
    before = world.overview().money
    world.do(orders.give_bonus, world.person(paid).pseudonym, 150, "careful work")
    assert world.overview().money.at_most - before.at_most == pytest.approx(200, abs=1)
    after = world.sync(2).money
    with pytest.raises(Conflict, match="already ordered"):
        world.do(orders.give_bonus, paid["participant"], 150, "careful work")
    assert paid["bonus_payments"] == [150]
    assert (after.spent - before.spent, after.at_most - before.at_most) == (200, 200)


@pytest.mark.parametrize(
    ("path", "outcome", "after"),
    [
        ("/pay/", Died(), True),
        ("/pay/", 500, True),
        ("/pay/", requests.ReadTimeout(), True),
        ("/pay/", 429, False),
        ("/bonus-payments/", Died(), True),
        ("/bonus-payments/", 500, True),
    ],
)
def test_a_bonus_is_paid_exactly_once_whatever_interrupts_it(world, paid, path, outcome, after):
    world.do(orders.give_bonus, paid["id"], 150, "thanks")
    world.prolific.fail("POST", path, outcome, after=after, times=6 if outcome == 429 else 1)
    assert survive(world).orders == []
    assert paid["bonus_payments"] == [150]


@pytest.mark.parametrize(("again", "payments"), [(True, [150]), (False, [])])
def test_a_bonus_in_doubt_waits_for_the_admin(world, paid, again, payments):
    world.do(orders.give_bonus, paid["id"], 150, "thanks")
    world.prolific.fail("POST", "/pay/", Died())
    (order,) = survive(world).orders
    assert (order.state, paid["bonus_payments"]) == ("in doubt", [])
    world.do(orders.settle, order.id, again=again)
    assert (world.sync(2).orders, paid["bonus_payments"]) == ([], payments)
    with pytest.raises(Conflict, match="done"):
        world.do(orders.settle, order.id, again=True)


def test_an_earlier_bonus_that_shows_late_settles_no_doubt(world, paid):
    world.do(orders.give_bonus, paid["id"], 100, "first")
    world.sync()
    slow = paid["bonus_payments"].pop()
    world.do(orders.give_bonus, paid["id"], 150, "second")
    world.prolific.fail("POST", "/pay/", 500)
    world.sync()
    paid["bonus_payments"].append(slow)
    world.do(orders.give_bonus, paid["id"], 50, "third")
    assert [order.state for order in world.sync(2).orders] == ["in doubt", "waiting"]


def test_a_refused_bonus_costs_nothing_and_can_be_sent_again(world, paid, prolific):
    spent, prolific.funds = world.overview().money.spent, 0
    world.do(orders.give_bonus, paid["id"], 150, "thanks")
    standing = world.sync(2)
    assert ("insufficient funds" in standing.orders[0].error, standing.money.spent) == (True, spent)
    prolific.funds = 1000
    world.do(orders.settle, standing.orders[0].id, again=True)
    world.sync()
    assert paid["bonus_payments"] == [150]


def test_a_refused_bonus_is_not_sent_again_beside_its_replacement(world, paid, prolific):
    prolific.fail("POST", "/pay/", 400)
    refused = world.do(orders.give_bonus, paid["id"], 150, "thanks")
    world.sync()
    world.do(orders.give_bonus, paid["id"], 150, "thanks")
    with pytest.raises(Conflict):
        world.do(orders.settle, refused.id, again=True)


def test_a_dropped_order_is_not_sent(world, paid):
    order = world.do(orders.give_bonus, paid["id"], 150, "thanks")
    world.do(orders.settle, order.id, again=False)
    assert (world.sync().orders, paid["bonus_payments"]) == ([], [])


@pytest.mark.parametrize("amount", [0, -5, 15000])
def test_an_implausible_bonus_is_refused(world, paid, amount):
    with pytest.raises(CipheError, match="5 times the reward"):
        world.do(orders.give_bonus, paid["id"], amount, "thanks")


def test_an_order_needs_a_listed_submission_of_a_linked_study(make_world):
    world = make_world()
    with pytest.raises(Conflict, match="not on Prolific"):
        world.do(orders.approve, "p-1")
    with pytest.raises(NotFound):
        world.publish().do(orders.approve, world.arrive()["id"])


@pytest.mark.parametrize("api_approves", [True, False])
def test_someone_owed_is_paid_once_by_approval_or_else_by_bonus(world, prolific, api_approves):
    prolific.approves_lapsed = api_approves
    late = world.answer(world.lapse(world.arrive()))
    world.sync()
    world.do(orders.pay_owed)
    with pytest.raises(Conflict):
        world.do(orders.pay_owed)
    standing, reward = world.sync(2), world.remote["reward"]
    expected = ("APPROVED", []) if api_approves else ("TIMED-OUT", [reward])
    assert (late["status"], late["bonus_payments"]) == expected
    assert (standing.owed, standing.money.spent) == ([], prolific.cost(reward, 1))


def test_someone_paid_by_bonus_who_then_submits_is_not_approved_too(world):
    late = world.answer(world.lapse(world.arrive()))
    world.sync()
    world.do(orders.pay_owed)
    world.sync()
    world.lapse(late, "AWAITING REVIEW")
    assert (world.sync(2).unpaid, late["status"]) == ([], "AWAITING REVIEW")


def test_someone_paid_by_bonus_who_then_submits_still_counts_against_the_cap(world):
    world.do(decisions.set_allowance, 1)
    late = world.answer(world.lapse(world.arrive()), fails=True)
    world.sync()
    world.do(orders.pay_owed)
    world.sync()
    world.lapse(late, "AWAITING REVIEW")
    standing = world.sync(2)
    assert (len(late["bonus_payments"]), world.places, standing.stalled) == (1, 2, True)
    assert [each.submission for each in standing.paid_by_bonus] == [late["id"]]


def test_someone_approved_by_hand_meanwhile_gets_no_bonus(world):
    late = world.answer(world.lapse(world.arrive()))
    world.sync()
    world.do(orders.pay_owed)
    world.lapse(late, "APPROVED")
    assert (world.sync().orders, late["bonus_payments"]) == ([], [])


def test_a_rejected_finisher_fails_and_buys_no_place(world):
    world.prolific.fail("POST", "approve", 400)
    person = world.finish()
    world.sync()
    world.do(orders.reject, person["id"], "LOW_EFFORT", MESSAGE)
    world.sync(2)
    assert (person["status"], world.person(person).verdict, world.places) == ("REJECTED", Verdict.FAILED, 2)


def test_a_refused_rejection_does_not_turn_into_an_approval(world, prolific):
    world.do(decisions.set_review_hours, 1)
    person = world.finish(fails=True)
    world.sync()
    world.do(orders.reject, person["id"], "LOW_EFFORT", MESSAGE)
    prolific.fail("POST", "/submissions/.*/transition/", 400)
    assert (world.sync(3).orders[0].state, person["status"]) == ("refused", "AWAITING REVIEW")


def test_a_rejection_that_worked_despite_an_error_is_done(world, quitter, prolific):
    world.do(orders.reject, quitter["id"], "NO_DATA", MESSAGE)
    prolific.fail("POST", "/transition/", 400, after=True)
    assert (world.sync().orders, quitter["status"]) == ([], "REJECTED")


@pytest.mark.parametrize(("category", "message"), [("NO_DATA", "Too short."), ("BORING", MESSAGE)])
def test_a_rejection_that_prolific_would_refuse_is_not_stored(world, quitter, category, message):
    with pytest.raises(CipheError, match="Prolific"):
        world.do(orders.reject, quitter["id"], category, message)
    assert world.overview().orders == []


def test_an_approval_and_a_rejection_rule_each_other_out(world, quitter):
    world.do(orders.approve, quitter["id"])
    with pytest.raises(Conflict, match="already ordered"):
        world.do(orders.reject, quitter["id"], "NO_DATA", MESSAGE)
    world.sync(2)
    with pytest.raises(Conflict, match="is approved"):
        world.do(orders.reject, quitter["id"], "NO_DATA", MESSAGE)


def test_a_return_is_requested_once_even_across_a_crash(world, quitter, prolific):
    world.do(orders.request_return, quitter["id"], "No answers reached us.")
    prolific.fail("POST", "request-return", Died(), after=True)
    standing = survive(world)
    assert (standing.orders, standing.unfinished[0].return_requested, len(prolific.messages)) == ([], True, 1)


def test_each_retake_sends_one_message_with_a_working_link(world, paid, prolific):
    ask_retake(world, paid)
    prolific.fail("POST", "/messages/", Died(), after=True)
    assert survive(world).orders == []
    (message,) = prolific.messages
    assert (message["recipient_id"], "private" in message["body"]) == (paid["participant"], False)
    assert message["body"].endswith(prolific.link(paid))
    ask_retake(world, paid)
    world.sync(2)
    assert len(prolific.messages) == 2


def test_only_the_identities_hold_ids_and_nothing_holds_the_token(world, paid, prolific, caplog):
    ask_retake(world, paid)
    world.do(orders.give_bonus, paid["id"], 150, "thanks")
    prolific.fail("GET", paid["id"], 400, times=9)
    assert world.sync().orders[0].error
    prolific.fail("GET", paid["id"], 500, times=9)
    world.do(orders.give_bonus, paid["id"], 150, "again")
    assert world.sync().error
    words = [*world.stored_words(but=["identities"]), caplog.text]
    assert not [word for word in words if paid["id"] in word or paid["participant"] in word or TOKEN in word]


def test_someone_rejected_on_prolific_meanwhile_gets_no_bonus(world):
    late = world.answer(world.lapse(world.arrive()))
    world.sync()
    world.do(orders.pay_owed)
    world.lapse(late, "REJECTED")
    assert (world.sync().orders[0].state, late["bonus_payments"]) == ("refused", [])
