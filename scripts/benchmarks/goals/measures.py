"""How far one study was from the truth, and the mean of that over studies.

A study gives each figure a list of values, one for each cluster, clustering or study that it is about.
"""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ciphe.design import ClusterKey
from ciphe.explanations import Kind, explain
from ciphe.scoring import score

BANDS = {
    "CP under 0.5": (0, 0.5),
    "CP 0.5 to 0.65": (0.5, 0.65),
    "CP 0.65 to 0.8": (0.65, 0.8),
    "CP over 0.8": (0.8, 2),
}
SIZES = {
    "under 30 documents": (0, 30),
    "30 to 99 documents": (30, 100),
    "100 or more documents": (100, math.inf),
}
BY_KIND = "coverage: "


class Figure(NamedTuple):
    value: float
    error: float
    """The Monte Carlo standard error, with studies as the independent units."""


def of_estimates(world, estimates):
    values, means = defaultdict(list), world.means
    for key, truth in world.truth.items():
        values["estimated"].append(key in estimates.clusters)
        if interval := estimates.clusters.get(key):
            values["RMSE"].append((interval.estimate - truth) ** 2)
            values["width"].append(interval.high - interval.low)
            for name in ("coverage", *(BY_KIND + kind for kind in _kinds(world, key))):
                values[name].append(interval.low <= truth <= interval.high)
    of_means = [(interval, means[name]) for name, interval in estimates.clusterings.items()]
    of_differences = [(interval, means[a] - means[b]) for (a, b), interval in estimates.differences.items()]
    for name, pairs in (("means", of_means), ("differences", of_differences)):
        values[f"coverage of {name}"] = [interval.low <= truth <= interval.high for interval, truth in pairs]
        values[f"width of {name}"] = [interval.high - interval.low for interval, _ in pairs]
    return values


def of_sides(world, goal, weak, undecided=()):
    """`weak` says which side each cluster was put on. One that was put on neither counts as wrong."""
    clear = {key: cp for key, cp in world.truth.items() if abs(cp - goal.threshold) > goal.margin}
    wrong = {key: weak.get(key) != (cp < goal.threshold) for key, cp in clear.items()}
    return {
        "wrong side": list(wrong.values()),
        "wrong side: decided": [wrong[key] for key in wrong if key not in undecided],
        "wrong side: disliked": [wrong[key] for key in world.disliked if key in wrong],
    }


def of_winner(world, goal, winner):
    """A "wrong" winner is more than the margin behind the best, and an "other" one is behind at all."""
    means = world.means
    behind = max(means.values()) - means[winner] if winner else math.nan
    return {
        "right winner": [behind == 0],
        "other winner": [behind > 0],
        "wrong winner": [behind > goal.margin],
    }


def of_explanations(outcome):
    """Whether the report can say what kind of cluster each one is that was called weak."""
    kinds = {(e.clustering, e.cluster): e.kind for e in explain(score(outcome.answers, load_model=False))}
    return {"explained": [kinds[key] != Kind.UNKNOWN for key, weak in outcome.finding.weak.items() if weak]}


def of_forecast(said, needed):
    ratio = math.log2(max(said, 1) / max(needed, 1))
    return {
        "more seats, said": [said],
        "more seats, needed": [needed],
        "more seats, log2 of said over needed": [ratio],
        "more seats, within a factor of 2": [abs(ratio) <= 1],
    }


def of_plain_means(world, goal, judgments):
    """Return the figures of the paper's own CP, which is the mean share kept."""
    kept = defaultdict(list)
    for each in judgments:
        kept[ClusterKey(each.clustering, each.cluster)].append(1 - len(each.excluded) / len(each.shown))
    cp = {key: np.mean(its) for key, its in kept.items()}
    values = {"RMSE": [(cp[key] - truth) ** 2 for key, truth in world.truth.items()]}
    if goal.question == "best":
        means = world.weighted(cp)
        return values | of_winner(world, goal, max(means, key=means.get))
    return values | of_sides(world, goal, {key: its < goal.threshold for key, its in cp.items()})


def summary(studies):
    """Return each figure's mean over all the studies' values, with the error of that ratio estimate."""
    figures = {}
    for name in dict.fromkeys(name for study in studies for name, values in study.items() if values):
        totals, counts = np.array([(sum(its := study.get(name, ())), len(its)) for study in studies], float).T
        mean, n = totals.sum() / counts.sum(), len(studies)
        error = math.sqrt(((totals - mean * counts) ** 2).sum() * n / max(n - 1, 1)) / counts.sum()
        figures[name] = Figure(mean**0.5, error / (2 * mean**0.5)) if "RMSE" in name else Figure(mean, error)
    return figures


def _kinds(world, key):
    truth, size = world.truth[key], len(world.corpus.clusters[key])
    yield from (name for name, (low, high) in BANDS.items() if low <= truth < high)
    yield from (name for name, (low, high) in SIZES.items() if low <= size < high)
    if key in world.disliked:
        yield "disliked"
