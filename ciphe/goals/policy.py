"""When a goal is settled, and which pages to ask for next. Each question's own rules have a module."""

import math
import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Protocol

from ciphe.design import ClusterKey, Page
from ciphe.estimation.estimates import Evidence
from ciphe.estimation.mixed_model import FEWEST_PEOPLE
from ciphe.goals import best_clustering, precise_scores, weak_clusters
from ciphe.goals.findings import Finding
from ciphe.settings import GoalSettings


class Question(Protocol):
    def assess(self, goal: GoalSettings, evidence: Evidence, pages: int) -> Finding:
        """Fit the model, apply the stopping rule, and forecast the seats that would meet it."""

    def round_size(self, finding: Finding, people: int) -> int:
        """Return how many seats to fill before the next look, after so many `people`."""

    def wanted(
        self, goal: GoalSettings, evidence: Evidence, finding: Finding, seats: int, rng: random.Random
    ) -> Iterable[Page]:
        """Return the pages that are worth a place in a round of so many seats, the most useful first."""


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
    people = len({j.participant for j in evidence.judgments})
    seats = max(question.round_size(finding, people), FEWEST_PEOPLE - people, 1)
    if seats > most - math.ceil(seats / 4):  # What would be left is too little for a round of its own.
        seats = most
    chosen: defaultdict[ClusterKey, list[Page]] = defaultdict(list)
    room = seats * pages
    for page in question.wanted(goal, evidence, finding, seats, rng):
        its = chosen[ClusterKey(page.clustering, page.cluster)]
        if room and len(its) < seats:
            its.append(page)
            room -= 1
    return _dealt(list(chosen.values()), seats, rng)


def _dealt(clusters: Sequence[Sequence[Page]], count: int, rng: random.Random) -> list[list[Page]]:
    """Deal each cluster's pages to different seats, one clustering after another, so that each seat has all.

    The seats are shuffled for each pass, which links every person to many others through shared clusters.
    """
    seats: list[list[Page]] = [[] for _ in range(count)]
    waiting: list[int] = []
    ordered = sorted(
        (its for its in clusters if its), key=lambda its: (its[0].clustering or "", rng.random())
    )
    for pages in ordered:
        taken, waiting = waiting[: len(pages)], waiting[len(pages) :]
        if missing := len(pages) - len(taken):
            fresh = rng.sample(range(count), count)
            taken += [seat for seat in fresh if seat not in taken][:missing]
            waiting = [seat for seat in fresh if seat not in taken[-missing:]]
        for seat, page in zip(taken, pages, strict=True):
            seats[seat].append(page)
    return [seat for seat in seats if seat]
