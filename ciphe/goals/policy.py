"""When a goal is settled, and which pages to ask for next. Each question's own rules have a module."""

import math
import random
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice
from typing import Protocol

from ciphe.design import ClusterKey, Page
from ciphe.estimation.estimates import Evidence
from ciphe.estimation.mixed_model import FEWEST_PEOPLE
from ciphe.goals import best_clustering, precise_scores, weak_clusters
from ciphe.goals.findings import Finding
from ciphe.sampling import deal
from ciphe.settings import GoalSettings


class Question(Protocol):
    def assess(self, goal: GoalSettings, evidence: Evidence, pages: int) -> Finding:
        """Fit the model, apply the stopping rule, and forecast the seats that would meet it."""

    def round_size(self, finding: Finding, people: int, pages: int) -> int:
        """Return how many seats to fill before the next look, after so many `people`."""

    def wanted(
        self,
        goal: GoalSettings,
        evidence: Evidence,
        finding: Finding,
        seats: int,
        pages: int,
        rng: random.Random,
    ) -> Iterable[Page]:
        """Return the pages that are worth a place, the most useful first, and at most `seats` a cluster."""


QUESTIONS: dict[str, Question] = {"best": best_clustering, "weak": weak_clusters, "scores": precise_scores}


def assess(goal: GoalSettings, evidence: Evidence, pages: int) -> Finding:
    """Fit the model and apply the stopping rule. `pages` is the most that a seat may have."""
    return QUESTIONS[goal.question].assess(goal, evidence, pages)


def next_seats(
    goal: GoalSettings, evidence: Evidence, finding: Finding | None, pages: int, most: int, rng: random.Random
) -> list[list[Page]]:
    """Return the next round: from 1 to `most` seats of up to `pages` pages, each of a different cluster.

    `finding` is `None` before the first round, whose seats all have `pages` pages.
    """
    question = QUESTIONS[goal.question]
    finding = finding or assess(goal, evidence, pages)
    people = evidence.people
    seats = max(question.round_size(finding, people, pages), FEWEST_PEOPLE - people, 1)
    if seats > most - math.ceil(seats / 4):  # What would be left is too little for a round of its own.
        seats = most
    chosen: defaultdict[ClusterKey, list[Page]] = defaultdict(list)
    for page in islice(question.wanted(goal, evidence, finding, seats, pages, rng), seats * pages):
        chosen[ClusterKey(page.clustering, page.cluster)].append(page)
    # Seats take a page in turn, so one clustering after another gives every person a share of each.
    ordered = sorted(chosen.values(), key=lambda its: (str(its[0].clustering), rng.random()))
    return [seat for seat in deal(ordered, seats, rng) if seat]
