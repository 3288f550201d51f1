"""When a goal is settled, and which pages to ask for next."""

import math
import random
from collections import Counter, defaultdict
from statistics import fmean

from ciphe.design import ClusterKey, Page
from ciphe.estimation.estimates import Estimates, Evidence, Interval
from ciphe.goals.findings import Finding
from ciphe.settings import GoalSettings


def assess(goal: GoalSettings, evidence: Evidence, pages: int) -> Finding:
    """Fit the model and apply the stopping rule. `pages` is the most that a seat may have."""
    kept = defaultdict(list)
    for j in evidence.judgments:
        kept[ClusterKey(j.clustering, j.cluster)].append(1 - len(j.excluded) / len(j.shown))
    clusters = {key: _interval(fmean(its), 0.2 / math.sqrt(len(its))) for key, its in kept.items()}
    means = {}
    for name in dict.fromkeys(key.clustering for key in kept):
        its = {key: evidence.sizes[key] for key in kept if key.clustering == name}
        total = sum(its.values())
        mean = sum(clusters[key].estimate * size for key, size in its.items()) / total
        means[name] = _interval(
            mean, math.hypot(*(clusters[k].margin * n for k, n in its.items())) / total / 2
        )
    differences = {
        (a, b): _interval(
            means[a].estimate - means[b].estimate, math.hypot(means[a].margin, means[b].margin) / 2
        )
        for a in means
        for b in means
        if a and b and a < b
    }
    undecided = [key for key in evidence.sizes if len(kept[key]) < 3]
    settled = not undecided
    return Finding(
        Estimates(clusters, means, differences, {}),
        settled,
        undecided,
        math.ceil(len(undecided) / pages),
        max(means, key=means.__getitem__) if settled and goal.question == "best" else None,
        weak={k: v.estimate < goal.threshold for k, v in clusters.items() if goal.question == "weak"},
    )


def _interval(estimate: float, error: float) -> Interval:
    return Interval(estimate, estimate - 2 * error, estimate + 2 * error)


def next_seats(
    goal: GoalSettings, evidence: Evidence, finding: Finding | None, pages: int, most: int, rng: random.Random
) -> list[list[Page]]:
    """Return the next round: from 1 to `most` seats of up to `pages` pages, each of a different cluster.

    `finding` is `None` before the first round, whose seats all have `pages` pages.
    """
    counts = Counter(ClusterKey(j.clustering, j.cluster) for j in evidence.judgments)
    keys = list(finding.undecided if finding else evidence.sizes)
    seats: list[list[Page]] = []
    for _ in range(min(most, math.ceil(len(keys) / pages))):
        rng.shuffle(keys)
        chosen = sorted(keys, key=counts.__getitem__)[:pages]
        counts.update(chosen)
        seats.append(list(chosen))
    return seats
