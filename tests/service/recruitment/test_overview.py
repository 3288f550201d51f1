import pytest
from sqlalchemy import event

from ciphe.service.people import invitations
from ciphe.service.storage.models import StudyState
from ciphe.service.study import studies
from ciphe.service.survey import arrivals
from ciphe.settings import ProlificSettings
from tests.service import builders


@pytest.fixture
def by_hand(make_world, configure):
    configure(PROLIFIC_API_TOKEN="")
    return make_world(seats=4, terms=ProlificSettings(reward=4))


def test_without_a_token_it_says_how_many_places_to_add_and_whom_to_approve(by_hand, db):
    builders.finish(db, by_hand.study, 1)
    builders.finish(db, by_hand.study, 2, excluded=())
    builders.consent(db, by_hand.study, 3)
    builders.consent(db, by_hand.study, 4, agreed=False)
    standing = by_hand.overview()
    assert (standing.automatic, standing.places_needed, standing.places_to_add) == (False, 5, 1)
    assert standing.ids_to_approve == [builders.prolific_ids(who)[0] for who in (1, 2)]
    assert (standing.money.spent, standing.money.at_most, standing.stalled) == (0, 2000, False)


def finish_invited(world, name):
    with world.admin() as (session, study):
        secret = invitations.invite(session, study, name).invitation
        arrival = arrivals.from_invitation(session, secret, lock=True)
        person = arrivals.answer_consent(session, arrival, True, studies.consent_version(study.settings))
    builders.answer(world.db, person)


def test_seats_that_invited_people_filled_need_no_place(by_hand, db, run):
    for name in ("Ann", "Bo", "Cy"):
        finish_invited(by_hand, name)
    assert "1 in all: 1 for the seats, and 0 more" in run("prolific", "status", "news").stdout
    builders.finish(db, by_hand.study, excluded=())
    standing = by_hand.overview()
    assert (standing.places_needed, standing.places_to_add, standing.stop_advice) == (2, 1, None)


def test_a_full_study_keeps_its_total_and_says_to_stop(by_hand, db, run):
    builders.finish(db, by_hand.study, 0, excluded=())
    for who in range(1, 5):
        assert (by_hand.overview().places_needed, by_hand.overview().stop_advice) == (5, None)
        builders.finish(db, by_hand.study, who)
    shown = run("prolific", "status", "news").stdout
    assert "5 in all" in shown and "Stop the study on Prolific" in shown
    by_hand.do(studies.set_state, StudyState.CLOSED)
    assert (by_hand.overview().places_needed, "closed here" in by_hand.overview().stop_advice) == (5, True)


@pytest.mark.parametrize(
    ("reward", "minutes", "warning"),
    [
        (0.9, None, "the pay is 5.40 an hour. That is below Prolific’s minimum of £6.00 or $8.00."),
        (1.2, None, "minimum of $8.00, if you pay in that currency."),
        (1.5, None, None),
        (1.5, 30, "real median time, the pay is 3.00 an hour"),
        (0.9, 5, None),
    ],
)
def test_low_pay_is_pointed_out_without_a_token(make_world, configure, db, run, reward, minutes, warning):
    configure(PROLIFIC_API_TOKEN="")
    world = make_world(terms=ProlificSettings(reward=reward, minutes=10))
    if minutes:
        person = builders.consent(db, world.study)
        world.wait(minutes=minutes)
        builders.answer(db, person)
    shown = run("prolific", "status", "news").stdout
    assert warning in shown if warning else "Low pay" not in shown


def test_the_number_of_queries_does_not_grow(make_world, db):
    world, counts = make_world(seats=9).publish(), []
    statements = []
    event.listen(db.engine, "before_cursor_execute", lambda *arguments: statements.append(arguments[2]))
    for _ in range(2):
        world.finish(fails=True)
        world.lapse(world.answer(world.arrive()))
        world.submit(world.arrive(), "NOCODE")
        world.sync()
        statements.clear()
        standing = world.overview()
        counts.append(len(statements))
    assert counts[0] == counts[1]
    assert [len(standing.unpaid), len(standing.owed), len(standing.unfinished)] == [1, 2, 2]
