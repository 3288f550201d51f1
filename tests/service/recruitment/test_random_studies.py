"""Seeded studies in which anything may happen. CIPHE_TEST_SEEDS runs more of them."""

import os
from contextlib import suppress

import pytest

from ciphe.judgments import Verdict
from ciphe.service.errors import Conflict
from ciphe.service.people import invitations
from ciphe.service.recruitment import decisions, orders
from ciphe.service.storage.models import StudyState
from ciphe.service.study import studies
from ciphe.service.survey import arrivals, seats
from ciphe.settings import ProlificSettings
from tests.prolific_stand_in.oddities import ODDITIES
from tests.service import builders
from tests.service.recruitment.test_whole_studies import Crowd, dying_server, unreliable_api

SEATS = 6


class Story(Crowd):
    """The events of a study, with an account of what really happened that no restore can change."""

    def __init__(self, world, seed):
        super().__init__(world, seed)
        self.late, self.returning, self.finishers, self.lost, self.made_up = [], [], [], [], []
        self.backup = world.back_up(), 0
        self.paused_there = False

    def pick(self, people):
        return people.pop(self.random.randrange(len(people)))

    def finish(self, submission, fails=False):
        self.finishers.append(self.world.answer(submission, fails))
        return submission

    def arrive(self):
        if submission := self.prolific.arrive():
            if self.seat(submission):
                self.working.append(submission)
            else:
                self.world.lapse(submission, "RETURNED")

    def decline(self):
        if submission := self.prolific.arrive():
            with suppress(arrivals.TurnedAway):
                self.world.arrive(submission, agreed=False)
            self.returning.append(self.world.submit(submission, self.world.codes.no_consent_code))

    def quit(self):
        self.returning.append(self.world.submit(self.pick(self.working), "NOCODE"))

    def invite(self):
        with suppress(arrivals.TurnedAway):
            with self.world.admin() as (session, study):
                identity = invitations.invite(session, study, f"Expert {self.random.random()}")
                arrival = arrivals.from_invitation(session, identity.invitation, lock=True)
                expert = arrivals.answer_consent(
                    session, arrival, True, studies.consent_version(study.settings)
                )
            if expert.seat is not None:
                builders.answer(self.world.db, expert)

    def make_up_ids(self):
        person, key = builders.prolific_ids(self.random.random())
        submission = {"participant": person, "id": key, "study_id": self.world.remote["id"]}
        if self.seat(submission):
            self.made_up.append(self.world.answer(submission, fails=self.random.random() < 0.3))

    def misreport(self):
        self.prolific.misreport(*self.random.choice(list(ODDITIES.values())), times=self.random.randint(1, 3))

    def pause_there(self):
        if self.world.remote["status"] == "ACTIVE":
            self.prolific.set_study_status(self.world.remote, "PAUSED")
            self.paused_there = True

    def resume(self):
        self.paused_there = False
        with suppress(Conflict):
            self.world.do(decisions.resume)

    def pay_owed(self):
        with suppress(Conflict):
            self.world.do(orders.pay_owed)

    def back_up(self):
        self.backup = self.world.back_up(), len(self.finishers)

    def restore(self):
        rows, kept = self.backup
        lost, self.finishers = self.finishers[kept:], self.finishers[:kept]
        self.lost += lost
        self.late, self.made_up = [], []
        self.world.restore(rows)
        self.calm()
        places = self.world.places
        code = self.world.codes.completion_code
        paid = {each["id"] for each in lost if (each["status"], each["entered_code"]) == ("APPROVED", code)}
        standing = self.world.sync()
        if paid:
            assert standing.halted and paid <= {each.submission for each in standing.without_answers}
            assert self.world.places == places and self.world.remote["status"] != "ACTIVE"
        self.returning += [each for each in self.working if not self.seat(each)]
        self.working = [each for each in self.working if each not in self.returning]

    def calm(self):
        self.prolific.fault, self.prolific.oddity = lambda call: None, lambda call, reply: reply

    def events(self):
        """Return what can happen now, with how likely each is."""
        world, chance, working, pick = self.world, self.random, self.working, self.pick
        events = {
            self.arrive: 20,
            self.decline: 3,
            self.invite: 0.5,
            self.make_up_ids: 2,
            self.misreport: 3,
            self.pause_there: 0.3,
            self.pay_owed: 1,
            self.resume: 2,
            self.back_up: 1,
            self.restore: 0.6,
            lambda: world.do(studies.set_state, chance.choice([StudyState.PAUSED, StudyState.CLOSED])): 0.3,
            lambda: self.second_passes(chance.choice([1, 30, 30, 900])): 14,
        }
        if working:
            events |= {
                lambda: world.submit(self.finish(pick(working))): 8,
                lambda: world.submit(self.finish(pick(working), fails=True)): 4,
                lambda: world.submit(self.finish(pick(working)), "NOCODE"): 2,
                self.quit: 2,
                lambda: world.lapse(pick(working), "RETURNED"): 2,
                lambda: self.late.append(world.lapse(pick(working))): 3,
                lambda: world.lapse(self.finish(pick(working)), "RETURNED"): 1,
            }
        if self.late:
            events[lambda: self.finish(pick(self.late), fails=chance.random() < 0.3)] = 3
        if self.returning:
            events[lambda: world.lapse(pick(self.returning), chance.choice(["RETURNED", "REJECTED"]))] = 1
        if self.finishers:
            events[lambda: self.judge(chance.choice(self.finishers))] = 4
        return events

    def judge(self, finisher):
        with suppress(Conflict):  # They may have withdrawn.
            if self.random.random() < 0.3:
                self.world.withdraw(finisher)
            else:
                self.world.decide(finisher, self.random.choice(list(Verdict)))

    def settle(self):
        """The troubles end, whoever comes from now on does the task, and those who said so return."""
        self.calm()
        for _ in range(40):
            while self.working:
                self.world.submit(self.finish(self.pick(self.working)))
            self.world.wait(minutes=10)
            self.world.sync(2)
            self.arrive()
            if not self.working:
                if not self.returning:
                    return self.world.sync()
                self.world.lapse(self.pick(self.returning), "RETURNED")
        raise AssertionError("The study never came to rest.")


def times_paid(submission):
    return (submission["status"] == "APPROVED") + len(submission["bonus_payments"])


@pytest.mark.parametrize("seed", range(int(os.environ.get("CIPHE_TEST_SEEDS", 6))))
def test_any_study_keeps_its_cap_pays_each_finisher_once_and_ends_full_or_visibly_stalled(
    make_world, prolific, seed
):
    allowance = [1, 3, 12][seed % 3]
    terms = ProlificSettings(allowance=allowance)
    world = make_world(conditions=("FT", "UF"), seats=SEATS // 2, terms=terms).publish()
    story = Story(world, seed)
    trouble = [None, unreliable_api, dying_server, None][seed % 4]
    restored = False
    for _ in range(80):
        if trouble:
            trouble(story, None)
        events = story.events()
        (happen,) = story.random.choices(list(events), list(events.values()))
        happen()
        restored |= happen == story.restore
        assert world.places <= SEATS + allowance
        assert not story.paused_there or world.remote["status"] == "PAUSED"
        assert story.lost or "halted" not in world.history("Prolific")

    end = story.settle()
    closed = builders.current(world.db, world.study).state != StudyState.OPEN
    assert not end.halted or story.paused_there or restored
    if end.halted or closed:
        story.resume()
        end = story.settle()

    assert world.places <= end.cap == SEATS + allowance
    owed = {each.submission for each in end.owed}
    unpaid = {each["id"] for each in story.finishers if not times_paid(each)}
    # A restore forgets bonuses, so those people are listed too, and paying them is put in doubt.
    forgotten = {each["id"] for each in story.finishers if restored and each["bonus_payments"]}
    assert unpaid <= owed <= unpaid | forgotten and not end.unpaid
    for each in story.lost:
        listed = each["id"] in {unfinished.submission for unfinished in end.unfinished}
        assert times_paid(each) <= 1 and listed == (each["status"] == "AWAITING REVIEW")
    assert all(each in story.finishers + story.lost for each in prolific.of(world.remote) if times_paid(each))
    assert all(world.person(each).unlisted for each in story.made_up)

    with world.admin() as (session, study):
        full = not seats.wanted(session, study)
    assert full != end.stalled
    on_top = [each for each in story.finishers if each["status"] != "APPROVED"]
    assert full or world.places + len(on_top) >= end.cap
    assert (end.error, end.halted, prolific.arrive()) == (None, False, None)

    story.pay_owed()
    for order in world.sync(2).orders:  # In doubt, so the admin looks on Prolific.
        assert order.state == "in doubt"
        world.do(orders.settle, order.id, again=not times_paid(prolific.submissions[order.submission]))
    assert not world.sync(2).owed
    assert [times_paid(each) for each in story.finishers] == [1] * len(story.finishers)
