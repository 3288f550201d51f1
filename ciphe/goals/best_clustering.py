"""The question "best": it is settled once the leader is shown to be ahead of each rival or within the margin.

That is a group sequential test of non-inferiority, with a constant boundary like Pocock's.
"""

import math
import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from operator import itemgetter
from statistics import NormalDist

from ciphe.design import ClusterKey, Page
from ciphe.estimation.estimates import Estimates, Evidence, Interval
from ciphe.estimation.mixed_model import estimate
from ciphe.goals.findings import Finding
from ciphe.scoring.comparison import UNNAMED
from ciphe.scoring.corpus_coverage import clearly_less
from ciphe.scoring.intervals import Z
from ciphe.settings import GoalSettings

GROWTH = 1.35
"""The factor by which the people grow from one look to the next, which bounds the number of looks."""
FEWEST_PAGES, FEWEST_PEOPLE = 24, 6
"""Before a clustering can win or lose."""


def boundary(margin: float) -> float:
    """Return how many standard errors the leader must be clear of being `margin` behind.

    A smaller margin allows more looks. The level falls with them about as Pocock's does.
    """
    looks = max(5 + 2 * math.log(0.03 / margin, GROWTH), 3)
    return -NormalDist().inv_cdf(0.03 / looks**0.7)


def assess(goal: GoalSettings, evidence: Evidence, pages: int) -> Finding:
    estimates = _repeated(estimate(evidence), boundary(goal.margin) / Z)
    covered: Counter[str] = Counter()
    for key, size in (evidence.covered or evidence.sizes).items():
        covered[_name(key)] += size
    names = list(dict.fromkeys(map(_name, evidence.sizes)))
    most = max(covered[name] for name in names)
    covers_less = [name for name in names if clearly_less(covered[name], most)]
    seen = Counter(j.clustering or UNNAMED for j in evidence.judgments)
    means = {name or UNNAMED: mean.estimate for name, mean in estimates.clusterings.items()}
    contenders = [name for name in names if name in means and name not in covers_less]
    leader = max(contenders, key=means.__getitem__, default=None)

    # The pages that each clustering in the running still needs.
    needs = {name: FEWEST_PAGES - seen[name] for name in names if seen[name] < FEWEST_PAGES}
    beaten = []
    if leader is None or evidence.people < FEWEST_PEOPLE:
        needs = {name: needs.get(name, 1) for name in names}
    else:
        for rival in contenders:
            if rival == leader or seen[rival] < FEWEST_PAGES:
                continue
            lead = _difference(estimates, leader, rival)
            if lead.low < -goal.margin or seen[leader] < FEWEST_PAGES:
                narrowing = lead.margin / (lead.estimate + goal.margin)
                each = math.ceil(2 * narrowing**2 / (1 / seen[leader] + 1 / seen[rival]))
                for name in (leader, rival):
                    needs[name] = max(needs.get(name, 1), each - seen[name])
            elif lead.low > 0:
                beaten.append(rival)
        if needs:
            needs.setdefault(leader, 1)
    if not needs:
        return Finding(estimates, True, [], 0, leader, beaten, covers_less)

    undecided = [key for key in evidence.sizes if _name(key) in needs]
    clusters = Counter(map(_name, undecided))
    seats = max(sum(needs.values()) / pages, *(needs[name] / clusters[name] for name in needs))
    more = max(math.ceil(seats), FEWEST_PEOPLE - evidence.people)
    return Finding(estimates, False, undecided, more, None, beaten, covers_less)


def _name(key: ClusterKey) -> str:
    return key.clustering or UNNAMED


def _repeated(estimates: Estimates, factor: float) -> Estimates:
    """Widen the differences to the boundary, which makes them repeated confidence intervals."""
    differences = {
        pair: Interval(its.estimate, its.estimate - factor * its.margin, its.estimate + factor * its.margin)
        for pair, its in estimates.differences.items()
    }
    return replace(estimates, differences=differences)


def _difference(estimates: Estimates, first: str, second: str) -> Interval:
    if (first, second) in estimates.differences:
        return estimates.differences[first, second]
    value, low, high = estimates.differences[second, first]
    return Interval(-value, -high, -low)


def round_size(finding: Finding, people: int) -> int:
    """Return a round that grows with the study, or a smaller one if that should be plenty."""
    if people < FEWEST_PEOPLE:
        return finding.more_seats
    return min(math.ceil((GROWTH - 1) * people), max(2 * finding.more_seats, math.ceil(people / 6)))


def wanted(
    goal: GoalSettings, evidence: Evidence, finding: Finding, seats: int, rng: random.Random
) -> Iterator[Page]:
    """Return fresh samples in proportion to the clusters' sizes, by sequential Poisson sampling.

    Every seat first gets two pages of each clustering in the running, so that strictness cancels out.
    """
    seen = Counter(ClusterKey(j.clustering, j.cluster) for j in evidence.judgments)
    totals: Counter[str | None] = Counter()
    for key in finding.undecided:
        totals[key.clustering] += evidence.sizes[key]
    queue = []
    for key in finding.undecided:
        start, weight = seen[key] + rng.random(), evidence.sizes[key] / totals[key.clustering]
        queue += [((start + n) / weight, key) for n in range(seats)]
    places: Counter[str | None] = Counter()
    ranked = []
    for turn, key in sorted(queue, key=itemgetter(0)):
        ranked.append((min(places[key.clustering], 2 * seats), turn, key))
        places[key.clustering] += 1
    return (key for *_, key in sorted(ranked, key=itemgetter(0, 1)))
