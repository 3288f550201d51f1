import math
from dataclasses import dataclass, replace

import pytest

from ciphe.goals import policy
from ciphe.service import clock
from tests.prolific_stand_in import people
from tests.service.goals.goal_world import GoalWorld
from tests.service.recruitment.conftest import api, client_of_stand_in, prolific, waits

__all__ = ["api", "client_of_stand_in", "prolific", "waits"]


@dataclass
class Script:
    """A stopping rule that a test can foresee: rounds of `seats`, until `enough` people count."""

    enough: float = 4
    seats: int = 2
    later_pages: int | None = None


@pytest.fixture
def script(monkeypatch):
    script, assess = Script(), policy.assess

    def scripted(goal, evidence, pages):
        settled = len({judgment.participant for judgment in evidence.judgments}) >= script.enough
        undecided = [] if settled else list(evidence.sizes)
        return replace(assess(goal, evidence, pages), settled=settled, undecided=undecided)

    def next_seats(goal, evidence, finding, pages, most, rng):
        pages = (finding and script.later_pages) or pages
        return [list(evidence.sizes)[:pages]] * min(script.seats, most)

    monkeypatch.setattr(policy, "assess", scripted)
    monkeypatch.setattr(policy, "next_seats", next_seats)
    return script


@pytest.fixture
def endless(script):
    script.enough = math.inf
    return script


@pytest.fixture
def make_world(db, prolific, api, monkeypatch, configure):
    configure(CIPHE_PUBLIC_URL="https://survey.test")
    monkeypatch.setattr(people, "clock", clock.now)
    return lambda **options: GoalWorld(db, prolific, api, **options)


@pytest.fixture
def world(make_world, script):
    """A published study whose budget pays for ten people, and which two rounds of two settle."""
    return make_world().publish()
