"""Creates the demo's two studies, and sends simulated participants through their real pages."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from itertools import count, islice
from pathlib import Path

from flask import Flask
from sqlalchemy import select

from ciphe.adapters.study_file import read_study
from ciphe.service import clock
from ciphe.service.demo.readers import Reader
from ciphe.service.demo.walker import Fields, Page, Walker
from ciphe.service.errors import Conflict
from ciphe.service.goals import budget
from ciphe.service.people import verdicts
from ciphe.service.storage.database import Database
from ciphe.service.storage.models import Participant, Study
from ciphe.service.study import creating, links, studies, transactions
from ciphe.service.survey import seats
from ciphe.service.web.app import create_app
from ciphe.settings import MARGINS, DesignSettings, GoalSettings, Settings

STUDY_FILE = Path(__file__).with_name("study.toml")
# As in the paper, two people in each condition exclude nothing and are replaced: its 3rd and 12th.
FAIL = {3, 12}
# The rest are by order of arrival.
DECLINE = {5}
LEAVE = {15, 26}
RUSH = {19, 49}
ARRIVALS = 68
"""Leaves one seat open, for the user."""
GOAL = GoalSettings("best", MARGINS["best"], budget=300)


def create(database: Database) -> tuple[Study, Study]:
    """Store the paper's design and a study with a goal afresh. Raises Conflict if a name is taken."""
    from ciphe.service.demo import topic_models  # It loads scikit-learn.

    paper, news = read_study(STUDY_FILE)
    asking = Settings(
        f"{paper.name}-goal",
        design=DesignSettings(controls=0),
        screening=paper.screening,
        survey=paper.survey,
        goal=GOAL,
    )
    with database.write() as session:
        for settings in (paper, asking):
            if earlier := studies.find(session, settings.name):
                if not earlier.demo:
                    raise Conflict(
                        f"You have a study called “{settings.name}”. Give the demo another CIPHE_HOME."
                    )
                studies.remove(session, earlier)
    creating.create(database, paper, news, "demo", demo=True)
    creating.create(database, asking, topic_models.corpus(), "demo", demo=True)
    with database.read() as session:
        return studies.get(session, paper.name), studies.get(session, asking.name)


def simulate(database: Database, study: Study) -> None:
    """Play each arrival at the paper's design in turn."""
    app = create_app(database)
    with _two_days_ago():
        for number in range(ARRIVALS):
            _play(app, database, study, number)
    with database.write() as session:
        seats.expire_holds(session)
    verdicts.settle(database, study.name)


def pursue(database: Database, study: Study) -> None:
    """Play an arrival for each seat of a study with a goal, round after round, until it wants nobody."""
    app, numbers = create_app(database), count(ARRIVALS)
    with _two_days_ago():
        while wanted := _wanted(database, study):
            for number in islice(numbers, wanted):
                _play(app, database, study, number)


def _wanted(database: Database, study: Study) -> int:
    """Let the study take its next step, as the server would, and count the people that it then pays for."""
    with transactions.settled(database, study.name) as (session, now):
        return min(seats.wanted(session, now), budget.of(session, now).left)


@contextmanager
def _two_days_ago() -> Iterator[None]:
    start = clock.offset.set(timedelta(days=-2))
    try:
        yield
    finally:
        clock.offset.reset(start)


def link(base: str, study: Study, rng: random.Random) -> str:
    """Return the study's link with made-up ids, as Prolific would send it."""
    return links.filled_in(links.prolific(base, study), *(rng.randbytes(12).hex() for _ in range(3)))


def _play(app: Flask, database: Database, study: Study, number: int) -> None:
    rng = random.Random(number)
    walker = Walker(app)
    page = walker.submit(walker.open(link("", study, rng)), {"decline": "yes"} if number in DECLINE else {})
    with database.write() as session:
        *earlier, newest = session.scalars(
            select(Participant).filter_by(study_id=study.id).order_by(Participant.id)
        )
        newest.simulated = True
        rank = 1 + sum(other.condition == newest.condition for other in earlier)
    if number in DECLINE:
        return
    reader = Reader(rng, excludes=rank not in FAIL)

    def answer(page: Page) -> Fields:
        rng.seed(f"{number} {sorted(page.documents)}")  # So that the order of the pages changes nothing.
        clock.advance(timedelta(seconds=(8 if number in RUSH else 125) * rng.lognormvariate(0, 0.35)))
        return reader.answer(page)

    page = walker.submit(page)
    if number in LEAVE:
        for _ in range(rng.randint(1, 4)):
            page = walker.submit(page, answer(page))
    else:
        walker.answer_all(page, answer)
