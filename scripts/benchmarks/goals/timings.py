"""The CPU time of a rehearsal and of a refit, once the texts are embedded."""

import time
from itertools import product

import numpy as np
import pandas as pd

import ciphe
from ciphe.design import ClusterKey
from ciphe.estimation.estimates import Evidence
from ciphe.goals import policy
from ciphe.judgments import Judgment
from ciphe.prediction.predictions import Predictions
from scripts.benchmarks.goals.cases import BEST, SCORES, WEAK
from scripts.benchmarks.goals.crowds import PAGE

SECONDS = 2
GROWTH = 12
"""The most that ten times the work may multiply the time by."""
PAGES = 10


def measure(world):
    """Print the times for a world of 60 clusters, and return the targets that were missed."""
    documents = _table(world)
    clusterings = {name: documents.pop(name) for name in world.means}
    seconds = {}
    for goal in (SCORES, WEAK, BEST):
        wanted = {"question": goal.question, "margin": goal.margin, "budget": goal.budget}
        seconds[f"ciphe.rehearse, {goal.question}"] = _least(ciphe.rehearse, documents, clusterings, wanted)
    refits = {
        size: _least(policy.assess, WEAK, _evidence(world, *size), PAGES)
        for size in ((300, 6000), (300, 60_000), (3000, 60_000))
    }
    seconds["refit, 300 clusters and 6,000 judgments"] = small = refits.pop((300, 6000))
    limits = dict.fromkeys(seconds, SECONDS)
    for (clusters, judgments), taken in refits.items():
        name = f"refit, {clusters:,} clusters and {judgments:,} judgments"
        seconds[name], limits[name] = taken, GROWTH * small
    for name, taken in seconds.items():
        print(f"  {name:45}{taken:9.2f} s")
    return [f"{name} takes over {limits[name]:.2f} s" for name in seconds if seconds[name] > limits[name]]


def _least(function, *arguments):
    times = []
    for _ in range(3):
        start = time.process_time()
        function(*arguments)
        times.append(time.process_time() - start)
    return min(times)


def _table(world):
    rows = {}
    for key, documents in world.corpus.clusters.items():
        for document in documents:
            rows.setdefault(document.id, document._asdict())[key.clustering] = key.cluster
    return pd.DataFrame(rows.values())


def _evidence(world, clusters, judgments):
    """Return fresh samples of copies of the world's clusters. Each copy has documents of its own."""
    rng = np.random.default_rng(1)
    people, known = world.people(rng), world.predictions
    copies = {
        ClusterKey(key.clustering, f"{key.cluster}.{copy}"): (key, copy)
        for copy, key in list(product(range(clusters), world.truth))[:clusters]
    }
    keys, given = list(copies), []
    for number in range(judgments // PAGES):
        person = people()
        for key in (keys[i] for i in rng.choice(clusters, PAGES, replace=False)):
            original, copy = copies[key]
            members = world.corpus.clusters[original]
            page = [members[i].id for i in rng.choice(len(members), PAGE, replace=False)]
            shown, excluded = (tuple(f"{id}.{copy}" for id in ids) for ids in (page, person(page)))
            given.append(Judgment(str(number), key.cluster, shown, excluded, clustering=key.clustering))
    predictions = Predictions(
        known.model,
        {key: known.clusters[original] for key, (original, _) in copies.items()},
        {
            key: {f"{id}.{copy}": fit for id, fit in known.documents[original].items()}
            for key, (original, copy) in copies.items()
        },
    )
    sizes = {key: len(world.corpus.clusters[original]) for key, (original, _) in copies.items()}
    return Evidence(given, sizes, predictions)
