"""Creates the demo's study, and sends simulated participants through its real pages."""

import random
from datetime import timedelta
from pathlib import Path

from flask import Flask
from sqlalchemy import select

from ciphe.adapters.study_file import read_study
from ciphe.service import clock
from ciphe.service.demo.readers import Reader
from ciphe.service.demo.walker import Fields, Page, Walker
from ciphe.service.errors import Conflict
from ciphe.service.people import verdicts
from ciphe.service.storage.database import Database
from ciphe.service.storage.models import Participant, Study
from ciphe.service.study import creating, links, studies
from ciphe.service.survey import seats
from ciphe.service.web.app import create_app

STUDY_FILE = Path(__file__).with_name("study.toml")
# As in the paper, two people in each condition exclude nothing and are replaced: its 3rd and 12th.
FAIL = {3, 12}
# The rest are by order of arrival.
DECLINE = {5}
LEAVE = {15, 26}
RUSH = {19, 49}
ARRIVALS = 68
"""Leaves one seat open, for the user."""


def create(database: Database) -> Study:
    """Store the demo's study afresh. Raises Conflict if a real study has its name."""
    settings, corpus = read_study(STUDY_FILE)
    with database.write() as session:
        if earlier := studies.find(session, settings.name):
            if not earlier.demo:
                raise Conflict(
                    f"You have a study called “{settings.name}”. Give the demo another CIPHE_HOME."
                )
            studies.remove(session, earlier)
    creating.create(database, settings, corpus, "demo", demo=True)
    with database.read() as session:
        return studies.get(session, settings.name)


def simulate(database: Database, study: Study) -> None:
    """Play each arrival in turn, on a clock that starts two days ago."""
    app = create_app(database)
    start = clock.offset.set(timedelta(days=-2))
    try:
        for number in range(ARRIVALS):
            _play(app, database, study, number)
    finally:
        clock.offset.reset(start)
    with database.write() as session:
        seats.expire_holds(session)
    verdicts.settle(database, study.name)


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
        clock.advance(timedelta(seconds=(8 if number in RUSH else 125) * rng.lognormvariate(0, 0.35)))
        return reader.answer(page)

    page = walker.submit(page)
    if number in LEAVE:
        for _ in range(rng.randint(1, 4)):
            page = walker.submit(page, answer(page))
    else:
        walker.answer_all(page, answer)
