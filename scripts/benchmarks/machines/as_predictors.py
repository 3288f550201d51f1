"""What a good, a useless and a misleading simulated model do to the estimates, in the held-out worlds."""

from collections import defaultdict
from dataclasses import replace
from unittest.mock import patch

import numpy as np

from ciphe.design import ClusterKey
from ciphe.estimation.mixed_model import estimate
from ciphe.goals import steering
from scripts.benchmarks.goals import measures, suites, trials
from scripts.benchmarks.goals.cases import SCORES, WEAK, Case
from scripts.benchmarks.goals.crowds import PAGE

STUDIES = 48
PANEL = 5
"""A good model is as good as the mean of so many people."""
MODELS = [
    (None, False),
    *((kind, whole) for whole in (False, True) for kind in ("good", "useless", "misleading")),
]
FIGURES = (
    "RMSE",
    "coverage",
    "coverage: CP under 0.5",
    "wrong side",
    "judgments a cluster",
)


def fits_of(world, kind, whole, judgments, seed):
    """Return a model's fits of the pages that people saw, or of whole clusters.

    The misleading model is the good one, except that it rates the worst fifth of the clusters as the best.
    """
    if kind is None:
        return {}
    rng = np.random.default_rng([seed, 1])
    person, fits = world.people(rng), defaultdict(dict)
    pages = dict.fromkeys((ClusterKey(j.clustering, j.cluster), j.shown) for j in judgments)
    for key, ids in _all_pages(world, rng) if whole else pages:
        votes = [id for _ in range(PANEL) for id in person()(ids)]
        fits[key] |= {id: rng.random() if kind == "useless" else 1 - votes.count(id) / PANEL for id in ids}
    if kind == "misleading":
        for key in sorted(fits, key=world.truth.get)[: len(fits) // 5]:
            shift = max(world.truth.values()) - world.truth[key]
            fits[key] = {id: fit + shift for id, fit in fits[key].items()}
    return fits


def _all_pages(world, rng):
    for key in world.truth:
        ids = rng.permutation([document.id for document in world.corpus.clusters[key]]).tolist()
        for start in range(0, len(ids), PAGE):
            yield key, (ids + ids)[start : start + PAGE]


def with_goal(world, goal, kind, whole, seed):
    fixed = []

    def at_first_look(answers):
        if not answers.judgments:
            return {}
        if not fixed:
            fixed.append(fits_of(world, kind, whole, answers.judgments, seed))
        return fixed[0]

    with patch.object(steering, "predictor_fits", at_first_look):
        return trials.measure(world, Case(goal), seed)


def with_design(world, design, kind, whole, seed):
    answers = trials.fixed(world, *design, seed)
    evidence = replace(steering.evidence_of(answers), rater_fits=fits_of(world, kind, whole, answers, seed))
    return measures.of_estimates(world, estimate(evidence))


def measure():
    suite = suites.SUITES["held-out"]
    cases = {"fixed 2x3": (with_design, (2, 3)), "weak": (with_goal, WEAK), "scores": (with_goal, SCORES)}
    for name, (run, setting) in cases.items():
        for kind, whole in MODELS:
            worlds = (suites.world(suite, suites.Setting(), n % suites.WORLDS) for n in range(STUDIES))
            figures = measures.summary(
                [run(world, setting, kind, whole, n) for n, world in enumerate(worlds)]
            )
            found = (
                f"{key} {figures[key].value:.3f} ± {figures[key].error:.3f}"
                for key in FIGURES
                if key in figures
            )
            print(
                f"{name}, {kind or 'no'} model{' of whole clusters' if whole else ''}:",
                "; ".join(found),
                flush=True,
            )
