"""Studies from publishing to the end, with simulated participants and nobody at the dashboard."""

import os
import random
from collections import Counter
from contextlib import suppress

import pytest
import requests

from ciphe.judgments import Verdict
from ciphe.settings import ProlificSettings
from service import ledger
from service.recruitment import sync, webhooks
from service.survey import arrivals, seats
from tests.prolific_stand_in import Died
from tests.service import builders


class Crowd:
    """Prolific's participants, and the server's background process, taking turns in a seeded order."""

    def __init__(self, world, seed):
        self.world, self.prolific, self.random = world, world.prolific, random.Random(seed)
        self.working = []
        self.troubles = 0
        self.deliver = lambda: None

    def second_passes(self, seconds=1):
        self.world.wait(seconds=seconds)
        self.deliver()
        with suppress(Died):
            sync.sync_due(self.world.db, self.world.api)

    def seat(self, submission):
        """Consent, and sit out the waiting page. Return whether they got a seat."""
        try:
            person = self.world.people[self.world.arrive(submission)["id"]]
            while person.seat is None:
                self.second_passes(2)
                with self.world.db.write() as session:
                    person = builders.fetch(session, person)
                    if arrivals.retry_claim(session, person) == seats.Claim.FULL:
                        return False
        except arrivals.TurnedAway:
            return False
        return True


def run_the_papers_study(crowd):
    world, prolific, chance = crowd.world, crowd.prolific, crowd.random
    leavers = {3: "RETURNED", 17: "TIMED-OUT", 40: "RETURNED", 62: "TIMED-OUT", 66: "RETURNED"}
    seen, idle = Counter(), 0
    while idle < 8:
        idle += 1
        while len(crowd.working) < 8 and (submission := prolific.arrive()):
            if len(prolific.submissions) == 68:
                world.submit(world.arrive(submission, agreed=False), world.codes.no_consent_code)
                crowd.second_passes(30)
                world.lapse(submission, "RETURNED")
            else:
                assert crowd.seat(submission)
                crowd.working.append((len(prolific.submissions), submission))
        if crowd.working:
            idle = 0
            number, submission = crowd.working.pop(chance.randrange(len(crowd.working)))
            if number in leavers:
                world.lapse(submission, leavers[number])
            else:
                condition = world.person(submission).condition
                seen[condition] += 1
                fails = seen[condition] in (4, 21)  # The second is the one who would have filled the quota.
                world.submit(world.answer(submission, fails))
        crowd.second_passes(30 if idle else 8)


def unreliable_webhooks(crowd, hooks):
    world, prolific, chance = crowd.world, crowd.prolific, crowd.random
    webhooks.enable(world.db, world.api, world.name, "ada")
    delayed = []

    def deliver():
        delayed.extend(body for body in prolific.events for _ in range(chance.choice([0, 0, 1, 2])))
        prolific.events.clear()
        chance.shuffle(delayed)
        for _ in range(len(delayed) // 2):
            body = delayed.pop()
            reply = hooks.post(webhooks.PATH, data=body, headers=prolific.webhook_headers(body))
            assert reply.status_code == 204
            crowd.troubles += 1

    crowd.deliver = deliver


def unreliable_api(crowd, _):
    def fault(call):
        if crowd.random.random() < 0.3:
            crowd.troubles += 1
            return crowd.random.choice(
                [(429, False), (500, False), (500, True), (requests.ReadTimeout(), True)]
            )
        return None

    crowd.prolific.fault = fault


def dying_server(crowd, _):
    """Every purchase of places, and many other calls, are carried out but never recorded."""

    def fault(call):
        if crowd.random.random() < {"PATCH": 1, "POST": 0.5, "GET": 0.05}[call.method]:
            crowd.troubles += 1
            return Died(), True
        return None

    crowd.prolific.fault = fault


@pytest.mark.parametrize("trouble", [None, unreliable_webhooks, unreliable_api, dying_server])
def test_the_papers_study_ends_full_with_66_places_bought_and_approved(make_world, hooks, prolific, trouble):
    funds = prolific.funds
    world = make_world(
        conditions=("FT", "UF", "TAX"), seats=20, clusters=2, terms=ProlificSettings(minutes=25)
    )
    crowd = Crowd(world.publish(), seed=1)
    if trouble:
        trouble(crowd, hooks)
    run_the_papers_study(crowd)
    assert (crowd.troubles > 10) == bool(trouble)

    quotas = builders.quotas(world.db, world.study)
    assert [(quota.filled, quota.failed, quota.replaced) for quota in quotas] == [(20, 2, 2)] * 3
    assert world.places == 66
    assert prolific.counts() == {"APPROVED": 66, "RETURNED": 4, "TIMED-OUT": 2}
    with world.admin() as (session, study):
        flow = ledger.flow(session, study)
        holders = [holder for seat in ledger.histories(session, study) for holder in seat.holders]
    assert (flow.accepted, flow.declined, flow.abandoned, flow.over_quota) == (60, 1, 5, 0)
    assert len([h for h in holders if h.left == "instruction failure" and h.replaced_by]) == 6
    standing = world.overview()
    assert standing.money.spent == funds - prolific.funds == 36696
    assert (standing.unpaid, standing.owed, standing.unfinished, standing.stalled) == ([], [], [], False)


@pytest.mark.parametrize("seed", range(int(os.environ.get("CIPHE_TEST_SEEDS", 6))))
def test_any_sequence_of_events_keeps_the_cap_pays_finishers_and_ends_full_or_stalled(
    make_world, prolific, seed
):
    allowance = [1, 3, 12][seed % 3]
    world = make_world(
        conditions=("FT", "UF"), seats=3, terms=ProlificSettings(allowance=allowance)
    ).publish()
    crowd = Crowd(world, seed)
    [lambda *_: None, unreliable_api, dying_server, unreliable_api][seed % 4](crowd, None)
    chance, working, late, finishers, standing = crowd.random, [], [], [], []

    def pick(people):
        return people.pop(chance.randrange(len(people)))

    def arrive():
        if submission := prolific.arrive():
            working.append(submission) if crowd.seat(submission) else world.lapse(submission, "RETURNED")

    def finish(submission, fails=False):
        finishers.append(world.answer(submission, fails))
        standing.append(submission)
        return submission

    def decline():
        if submission := prolific.arrive():
            world.submit(world.arrive(submission, agreed=False), world.codes.no_consent_code)
            if chance.random() < 0.5:
                world.lapse(submission, "RETURNED")

    events = {
        arrive: 10,
        decline: 1,
        lambda: working and world.submit(finish(pick(working))): 3,
        lambda: working and world.submit(finish(pick(working), fails=True)): 2,
        lambda: working and world.submit(finish(pick(working)), "NOCODE"): 1,
        lambda: working and world.submit(pick(working), "NOCODE"): 1,
        lambda: working and world.lapse(pick(working), "RETURNED"): 1,
        lambda: working and late.append(world.lapse(pick(working))): 2,
        lambda: working and world.lapse(finish(pick(working)), "RETURNED"): 1,
        lambda: late and finish(pick(late), fails=chance.random() < 0.3): 2,
        lambda: standing and world.withdraw(pick(standing)): 1,
        lambda: standing and world.decide(chance.choice(standing), chance.choice(list(Verdict))): 2,
        lambda: crowd.second_passes(chance.choice([1, 30, 900])): 6,
    }
    for happen in chance.choices(list(events), list(events.values()), k=80):
        happen()
        assert world.places <= 6 + allowance

    # The troubles end, and whoever comes from now on does the task.
    prolific.fault = lambda call: None
    for _ in range(40):
        while working:
            world.submit(finish(pick(working)))
        world.wait(minutes=10)
        world.sync(2)
        arrive()
        if not working:
            break

    end = world.sync()
    assert world.places <= end.cap == 6 + allowance
    assert {s["id"] for s in finishers if s["status"] != "APPROVED"} == {each.submission for each in end.owed}
    assert {s["id"] for s in prolific.submissions.values() if s["status"] == "APPROVED"} <= {
        s["id"] for s in finishers
    }
    full = all(quota.filled == quota.seats for quota in builders.quotas(world.db, world.study))
    assert full != end.stalled
    assert full or world.places + len(end.owed) >= end.cap
    assert (end.error, end.halted, prolific.arrive()) == (None, False, None)
