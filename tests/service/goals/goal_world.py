"""A study with a goal, on the stand-in or with an invited panel."""

from dataclasses import replace

import numpy as np

from ciphe.design import VECTOR_TYPE, ClusterKey, Corpus
from ciphe.service.goals import course
from ciphe.service.goals.advancing import advance
from ciphe.service.people import invitations
from ciphe.service.study import studies, transactions
from ciphe.service.survey import arrivals
from ciphe.settings import GoalSettings, ProlificSettings
from tests.service import builders
from tests.service.recruitment.world import World

PLACE = 2
"""What one participant costs, in the plan and on the stand-in."""
TERMS = ProlificSettings(reward=1.5, minutes=6)


def embedded(corpus):
    """Return the corpus with vectors of its own, so that no model is loaded."""
    ids = [document.id for its in corpus.clusters.values() for document in its]
    return replace(corpus, vectors=dict.fromkeys(ids, np.array([1, 0], VECTOR_TYPE).tobytes()))


def two_models():
    clusters = builders.corpus(6).clusters
    return Corpus(
        {
            ClusterKey("good" if n < 3 else "poor", key.cluster): clusters[key]
            for n, key in enumerate(clusters)
        }
    )


class GoalWorld(World):
    def __init__(self, db, prolific, api, people=10, documents=None, **options):
        options = {
            "documents": embedded(documents or builders.corpus(3)),
            "goal": GoalSettings("scores", 0.16, people * PLACE),
            **options,
        }
        super().__init__(db, prolific, api, TERMS, **options)

    def tick(self):
        """Do what the server's duties do within half a minute."""
        self.sync()
        self.advance()
        return self.sync()

    def advance(self):
        return advance(self.db, self.name)

    def read(self, what):
        with transactions.reading(self.db, self.name) as found:
            return what(*found)

    @property
    def course(self):
        return self.read(course.course)

    @property
    def waiting(self):
        return self.read(course.waiting)

    @property
    def rounds(self):
        """How many seats each round has."""
        return self.read(lambda _, study: [len(each.seats) for each in study.design.rounds.values()])

    def fill(self):
        """Let everyone whom Prolific sends now finish, and return them."""
        came = [self.arrive(each) for each in iter(self.prolific.arrive, None)]
        return [self.submit(self.answer(each)) for each in came]

    def run(self):
        """Go on until Prolific sends nobody more, and return those who finished."""
        finishers = []
        self.tick()
        while came := self.fill():
            finishers += came
            self.tick()
        return finishers

    def invitation(self, name):
        with self.admin() as (session, study):
            return invitations.invite(session, study, name).invitation

    def seat_invitee(self, name):
        secret = self.invitation(name)
        with self.admin() as (session, study):
            arrival = arrivals.from_invitation(session, secret, lock=True)
            return arrivals.answer_consent(session, arrival, True, studies.consent_version(study.settings))

    def finish_invitee(self, name, **options):
        return builders.answer(self.db, self.seat_invitee(name), **options)
