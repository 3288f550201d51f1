"""Studies from publishing to the end, with simulated participants and nobody at the dashboard."""

import random
from collections import Counter
from contextlib import suppress

import pytest
import requests

from ciphe.service.people import ledger
from ciphe.service.recruitment import sync, webhooks
from ciphe.service.survey import arrivals, seats
from ciphe.settings import ProlificSettings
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
