"""One simulated study in a world, with a goal or with a fixed design."""

from dataclasses import replace

import numpy as np

from ciphe import instrument
from ciphe.answers import Answers
from ciphe.estimation.mixed_model import estimate
from ciphe.goals import steering
from ciphe.goals.rehearsal import rehearse
from ciphe.judgments import Judgment, Verdict
from ciphe.sampling import compile_design
from ciphe.settings import DesignSettings, ProlificSettings, Settings
from scripts.benchmarks.goals import measures
from scripts.benchmarks.goals.cases import AMPLE

PLAIN, TEXTLESS = "plain ", "textless "
"""Before a fixed design's figures for the paper's CP, and for the estimate without predictions."""


def measure(world, case, seed):
    """Run one study, and return its values for each figure."""
    if case.design:
        return _measure_fixed(world, case, seed)
    goal = case.goal
    outcome = with_goal(world, goal, seed)
    values = measures.of_estimates(world, outcome.finding.estimates) | {
        "judgments a cluster": [outcome.judgments / len(world.truth)],
        "cost": [outcome.cost],
        "over budget": [outcome.cost > goal.budget],
        "rounds": [len(outcome.course.looks)],
        "settled": [outcome.settled],
    }
    if goal.question == "weak":
        values |= measures.of_sides(world, goal, outcome.finding.weak, outcome.finding.undecided)
    if goal.explain:
        values |= measures.of_explanations(outcome)
    if goal.question == "best":
        values |= measures.of_winner(world, goal, outcome.winner)
    if case.continued and not outcome.settled:
        # The same seed gives the same rounds for as long as the smaller budget lasted.
        more = with_goal(world, replace(goal, budget=AMPLE), seed).cost - outcome.cost
        values |= measures.of_forecast(outcome.finding.more_seats, round(more / outcome.course.place_cost))
    return values


def _measure_fixed(world, case, seed):
    answers = fixed(world, *case.design, seed)
    evidence = steering.evidence_of(answers)
    place = steering.place_cost(answers.settings, answers.settings.design.pages_per_participant + 1)
    values = measures.of_estimates(world, estimate(evidence)) | {
        "judgments a cluster": [len(answers) / len(world.truth)],
        "cost": [place * len({each.participant for each in answers})],
    }
    textless = measures.of_estimates(world, estimate(replace(evidence, predictions=None)))
    plain = measures.of_plain_means(world, case.goal, answers)
    values |= {TEXTLESS + name: its for name, its in textless.items()}
    return values | {PLAIN + name: its for name, its in plain.items()}


def with_goal(world, goal, seed):
    """Return the outcome of a study with the default design: ten pages and a control for each person."""
    settings = Settings("benchmark", design=DesignSettings(controls=0, seed=seed), goal=goal)
    # Drawing controls would take most of the time, and a rehearsal only pays for them.
    pages = min(settings.design.pages_per_participant, len(world.truth)) + 1
    settings = replace(settings, prolific=ProlificSettings(minutes=instrument.minutes(settings, pages)))
    return rehearse(world.corpus, settings, world.predictions, world.people(np.random.default_rng(seed)))


def fixed(world, samples, judgments, seed):
    """Return the answers to a fixed design of so many samples a cluster and judgments a sample."""
    wanted = DesignSettings(
        samples_per_cluster=samples, judgments_per_sample=judgments, controls=0, seed=seed
    )
    settings = Settings("benchmark", design=wanted)
    design, people = compile_design(world.corpus, settings).design, world.people(np.random.default_rng(seed))
    given = []
    for number, seat in design.seats.items():
        person = people()
        given += [
            Judgment(
                str(number), page.cluster, page.documents, tuple(person(page.documents)), sample=page.name,
                clustering=page.clustering, verdict=Verdict.ACCEPTED, simulated=True,
            )
            for page in (design.samples[id] for id in seat.samples)
        ]  # fmt: skip
    return Answers(
        given,
        cluster_sizes=design.cluster_sizes,
        settings=settings,
        predictions=world.predictions,
        same_as=design.same_as,
    )
