"""How often the intervals of agreement cover the truth, with simulated people and a simulated model."""

from collections import defaultdict

import numpy as np

from ciphe.design import ClusterKey
from ciphe.judgments import Judgment
from ciphe.machines.agreement import agreements
from ciphe.machines.fits import Machine

STUDIES, PAGE = 400, 10
DESIGNS = ((8, 2, 5, 8), (24, 1, 5, 1), (30, 4, 5, 10), (60, 1, 2, 10))
"""Clusters, samples a cluster, judgments a sample, and pages a person."""
TRUTH_JUDGMENTS = 120_000


def study(rng, clusters, samples, judges, pages):
    """Return one study's agreement. People keep their strictness, and the model misreads whole clusters."""
    judgments, fits = [], defaultdict(dict)
    strictness = rng.normal(0, 0.9, (-(-clusters // pages), samples, judges))
    for cluster in range(clusters):
        level, misreading = rng.normal(1, 1), rng.normal(0, 0.7)
        for sample in range(samples):
            ids = np.array([f"{sample}-{n}" for n in range(PAGE)])
            odds = level + rng.normal(0, 1.6, PAGE)
            rated = odds + misreading + rng.normal(0, 1.2, PAGE)
            fits[ClusterKey(None, str(cluster))] |= dict(zip(ids.tolist(), rated.tolist(), strict=True))
            for judge in range(judges):
                person = cluster // pages, sample, judge
                out = rng.logistic(size=PAGE) + strictness[person] + rng.normal(0, 0.5) > odds
                judgments.append(
                    Judgment(str(person), str(cluster), tuple(ids.tolist()), tuple(ids[out].tolist()))
                )
    [found] = agreements(judgments, [Machine("model", "ratings", fits)])
    return {f"{level} {name}": e for level, its in found.levels.items() for name, e in its._asdict().items()}


def measure():
    rng = np.random.default_rng(2)
    for clusters, samples, judges, pages in DESIGNS:
        truth = study(rng, TRUTH_JUDGMENTS // (samples * judges), samples, judges, pages)
        studies = [study(rng, clusters, samples, judges, pages) for _ in range(STUDIES)]
        print(f"{clusters} clusters at {samples} x {judges}, {pages} pages a person")
        for key, true in truth.items():
            covered = [s[key].low <= true.value <= s[key].high for s in studies if s[key].low is not None]
            print(f"  {key:22} truth {true.value:5.2f}  covered {np.mean(covered):.3f}", flush=True)
