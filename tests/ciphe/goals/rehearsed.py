"""Small rehearsals whose answers are plain under any sound policy."""

import random
from functools import cache

from ciphe.design import ClusterKey, Corpus, Document
from ciphe.goals.rehearsal import rehearse
from ciphe.settings import MARGINS, GoalSettings, Settings

MODELS = {"good": [0.95] * 5, "poor": [0.95, 0.95, 0.3, 0.3, 0.3]}
"""The share of each cluster's documents that belong in it."""


def rehearse_on(models, question, budget=400, size=40, **goal):
    def documents(model, cluster, share):
        ids = [f"{'in' if n < share * size else 'out'}-{model}-{cluster}-{n}" for n in range(size)]
        return [Document(id, f"Title of {id}", "A text") for id in ids]

    clusters = {
        ClusterKey(model, f"c{n}"): documents(model, n, share)
        for model, shares in models.items()
        for n, share in enumerate(shares)
    }
    rng = random.Random(1)

    def person():
        slip = rng.uniform(0, 0.12)
        return lambda shown: [id for id in shown if id.startswith("out") != (rng.random() < slip)]

    settings = Settings(
        "news", goal=GoalSettings(question, goal.pop("margin", MARGINS[question]), budget, **goal)
    )
    return rehearse(Corpus(clusters), settings, None, person)


@cache
def rehearsed(question, budget=400, **goal):
    return rehearse_on(MODELS, question, budget, **goal)
