"""The real ratings of Hoyle et al. (2021) as a world, in which each topic is a cluster without texts.

A rating of 1, 2 or 3 becomes a page on which 0, 5 or 10 documents are kept, so a topic's true CP is its mean
rating on a scale of 0 to 1. Each rater saw only a quarter of the topics. A participant is therefore a rank in
strictness, and gives each topic the rating of the real rater who has that rank among those who rated it.
"""

import csv
from collections import defaultdict
from statistics import fmean

from ciphe.design import ClusterKey, Corpus, Document
from scripts.benchmarks.goals.real_clusterings import SHARED
from scripts.benchmarks.goals.worlds import World

DOCUMENTS = 100


def replayed(models, parity, path=SHARED / "people/hoyle-2021/ratings.csv"):
    """Return the world of these models' even topics if `parity` is 0, and their odd ones if it is 1."""
    ratings = {
        key: its for key, its in _by_strictness(path).items()
        if key.clustering in models and int(key.cluster) % 2 == parity
    }  # fmt: skip
    clusters = {
        key: [Document(f"{key.clustering} {key.cluster} {i}", "", "") for i in range(DOCUMENTS)]
        for key in ratings
    }
    topics = {document.id: key for key, its in clusters.items() for document in its}

    def people(rng):
        def participant():
            rank = rng.random()

            def judge(ids):
                given = ratings[topics[ids[0]]]
                excluded = round(len(ids) * (1 - given[int(rank * len(given))]))
                return rng.permutation(ids)[:excluded].tolist()

            return judge

        return participant

    return World(Corpus(clusters), None, people, {key: fmean(its) for key, its in ratings.items()})


def _by_strictness(path):
    """Return each topic's ratings from 0 to 1, ordered by their raters' leniency on other topics."""
    topics, leniencies = defaultdict(dict), defaultdict(dict)
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            topics[ClusterKey(row["model"], row["topic"])][row["participant"]] = (int(row["rating"]) - 1) / 2
    for key, its in topics.items():
        for rater, rating in its.items():
            leniencies[rater][key] = rating - fmean(its.values())

    def elsewhere(rater, key):
        return fmean(leniency for other, leniency in leniencies[rater].items() if other != key)

    return {
        key: [its[r] for _, r in sorted((elsewhere(r, key), r) for r in its)] for key, its in topics.items()
    }
