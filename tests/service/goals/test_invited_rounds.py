"""Rounds with an invited panel, and what the survey says between them."""

import pytest

from ciphe.goals.findings import Stage
from ciphe.service.goals.advancing import advance
from ciphe.service.people import ledger
from ciphe.service.recruitment import money
from ciphe.service.server import background
from ciphe.service.study import creating
from ciphe.service.study.extending import extend
from ciphe.service.study.extension_records import Request
from ciphe.service.study.transactions import reading
from ciphe.service.survey import seats
from ciphe.service.survey.arrivals import TurnedAway
from ciphe.settings import DesignSettings, GoalSettings
from tests.service import builders
from tests.service.goals.goal_world import embedded

LATER = "Please come back a little later"


def test_an_invitation_outlasts_a_round_that_is_taken(make_world, script, walker):
    world = make_world()
    link = f"/i/{world.invitation('Cy')}"
    consent = walker.open(link)
    working = [world.seat_invitee("Ann"), world.seat_invitee("Bo")]
    assert LATER in walker.submit(consent).html
    for each in working:
        builders.answer(world.db, each)
    assert LATER in walker.open(link).html

    world.advance()
    first_page = walker.submit(walker.submit(walker.open(link)))
    assert first_page.documents
    walker.answer_all(first_page, builders.typed)
    world.finish_invitee("Di")
    world.advance()
    assert world.course.stage == Stage.SETTLED
    assert "This study is full" in walker.open(f"/i/{world.invitation('Ed')}").html


def test_the_budget_caps_the_invited_people_who_are_seated(make_world, endless):
    world = make_world(people=3)
    idle = world.seat_invitee("Ann")
    world.finish_invitee("Bo", excluded=())
    world.wait(days=2)
    world.finish_invitee("Cy")
    world.advance()
    with pytest.raises(TurnedAway, match="full"):
        world.seat_invitee("Di")
    builders.answer(world.db, idle)
    world.advance()
    assert (world.course.stage, world.course.cost, world.rounds) == (Stage.OUT_OF_BUDGET, 6, [2])


def test_a_round_waits_a_day_for_an_invited_person_who_can_still_finish_later(make_world, script):
    world = make_world()
    idle = builders.answer(world.db, world.seat_invitee("Ann"), upto=1)
    world.finish_invitee("Bo")
    world.wait(hours=23)
    assert not world.advance()
    world.wait(hours=2)
    background.tidy(world.db)
    assert world.advance() and world.rounds == [2, 2]
    assert world.read(ledger.histories)[0].holders[0].left == "hold expired"

    builders.answer(world.db, idle)
    for name in ("Cy", "Di"):
        world.finish_invitee(name)
    world.advance()
    assert (world.course.stage, world.course.looks[-1].judgments) == (Stage.SETTLED, 12)


def test_a_fixed_study_that_gains_a_goal_stops_waiting_for_ever(make_world, script):
    world = make_world(goal=None)
    creating.create(world.db, world.study.settings, embedded(builders.corpus(3)), "ada")
    world.seat_invitee("Ann")
    world.finish_invitee("Bo")
    extend(world.db, world.name, Request(budget=10, question="scores"), "ada")
    assert not world.advance()
    world.wait(days=2)
    assert world.advance() and world.rounds == [2, 2]


def test_an_invited_person_never_takes_money_that_prolifics_places_need(make_world, endless):
    world = make_world(people=2).publish()
    with pytest.raises(TurnedAway, match="between_rounds"):
        world.seat_invitee("Ann")


def test_shorter_seats_keep_their_control_reward_and_hold_and_the_consent_page_stays_true(db, script, walker):
    script.later_pages = 1
    study = builders.make_study(
        db,
        documents=embedded(builders.corpus(4)),
        design=DesignSettings(),
        goal=GoalSettings("scores", 0.16, 50),
    )
    assert "<li>5 groups" in walker.open(builders.link(study, 3)).html

    def terms():
        with reading(db, study.name) as (session, stored):
            return money.reward(stored), seats.hold_time(session, stored)

    before = terms()
    for who in (1, 2):
        builders.finish(db, study, who)
    assert advance(db, study.name) and terms() == before
    consent = walker.open(builders.link(study, 3))
    assert "<li>2 to 5 groups" in consent.html and "Up to about" in consent.html
    assert "Group 1 of 2" in walker.submit(walker.submit(consent)).html
