"""Measures cost and coverage on simulated sweeps in which most clusters are identical, shared and apart.

Usage: python -m scripts.benchmarks.shared_clusters [--studies 100] [--seed 0] [best weak scores fixed]

Four clusterings have 20 clusters of 60 documents. Each keeps 14 of the same 16 clusters, which are the better
ones, and regroups the other documents in its own way.
"""

import argparse
from collections import defaultdict
from statistics import NormalDist, fmean

import numpy as np

from ciphe.answers import Answers
from ciphe.design import ClusterKey, Corpus, Document
from ciphe.goals.rehearsal import rehearse
from ciphe.judgments import Judgment, Verdict
from ciphe.sampling import compile_design
from ciphe.scoring import score
from ciphe.settings import DesignSettings, GoalSettings, Settings

CLUSTERS, STABLE, KEPT, SIZE = 20, 16, 14, 60
PERSON, DOCUMENT, DECISION = 0.4, 0.6, 0.8
"""Standard deviations on the probit scale."""
GOALS = {
    "best": GoalSettings("best", 0.03, 5000),
    "weak": GoalSettings("weak", 0.05, 5000),
    "scores": GoalSettings("scores", 0.15, 5000),
    "fixed": None,
}


class Sweep:
    def __init__(self, seed):
        self.rng = rng = np.random.default_rng(seed)
        ids = np.arange(CLUSTERS * SIZE).reshape(CLUSTERS, SIZE)
        stable, self.appeal = rng.normal(1, 0.4, STABLE), rng.normal(0, DOCUMENT, ids.size)
        self.members, self.quality = {}, {}
        for name in "abcd":
            kept, own = rng.choice(STABLE, KEPT, replace=False), rng.normal(0.4, 0.3)
            rest = rng.permutation(np.delete(ids, kept, axis=0).ravel()).reshape(-1, SIZE)
            qualities = [*stable[kept], *rng.normal(own, 0.4, len(rest))]
            for label, (its, quality) in enumerate(zip([*ids[kept], *rest], qualities, strict=True)):
                key = ClusterKey(name, str(label))
                self.members[key], self.quality[key] = set(its.tolist()), quality
        self.corpus = Corpus(
            {key: [Document(str(id), "", "") for id in sorted(its)] for key, its in self.members.items()}
        )
        kept_by = NormalDist(0, np.hypot(PERSON, DECISION)).cdf
        self.truth = {
            key: fmean(kept_by(self.quality[key] + self.appeal[id]) for id in its)
            for key, its in self.members.items()
        }
        self.means = {
            name: fmean(v for k, v in self.truth.items() if k.clustering == name) for name in "abcd"
        }

    def person(self):
        bar = self.rng.normal(0, PERSON)

        def excluded(shown):
            ids = list(map(int, shown))
            quality = next(self.quality[key] for key, its in self.members.items() if its.issuperset(ids))
            felt = quality + self.appeal[ids] + self.rng.normal(0, DECISION, len(ids))
            return [id for id, value in zip(shown, felt, strict=True) if value < bar]

        return excluded


def covers(interval, truth):
    return interval.low - 1e-9 <= truth <= interval.high + 1e-9


def with_goal(sweep, settings, design):
    outcome = rehearse(sweep.corpus, settings, None, sweep.person, design)
    found, goal, means = outcome.finding.estimates, settings.goal, sweep.means
    values = {
        "judgments": [outcome.judgments],
        "clusters covered": [covers(its, sweep.truth[key]) for key, its in found.clusters.items()],
        "clusterings covered": [covers(its, means[name]) for name, its in found.clusterings.items()],
        "differences covered": [
            covers(its, means[a] - means[b]) for (a, b), its in found.differences.items()
        ],
    }
    if goal.question == "best":
        values["wrong winner"] = [means[outcome.winner] < max(means.values()) - goal.margin]
    if goal.question == "weak":
        clear = {key: cp for key, cp in sweep.truth.items() if abs(cp - goal.threshold) > goal.margin}
        values["wrong side"] = [outcome.finding.weak[k] != (cp < goal.threshold) for k, cp in clear.items()]
    return values


def fixed(sweep, settings, design):
    given = []
    for number, seat in design.seats.items():
        person = sweep.person()
        given += [
            Judgment(
                str(number), page.cluster, page.documents, tuple(person(page.documents)),
                clustering=page.clustering, verdict=Verdict.ACCEPTED, simulated=True,
            )
            for page in map(design.samples.get, seat.samples)
        ]  # fmt: skip
    answers = Answers(given, cluster_sizes=design.cluster_sizes, settings=settings, same_as=design.same_as)
    scores = score(answers, load_model=False)
    gaps = [(row, sweep.means[row.first] - sweep.means[row.second]) for row in scores.differences]
    return {
        "judgments": [len(given)],
        "differences in CP covered": [covers(row.mean["cp"], gap) for row, gap in gaps],
        "their margin": [(row.mean["cp"].high - row.mean["cp"].low) / 2 for row, _ in gaps],
        "clusterings covered": [covers(row.estimate, sweep.means[row.name]) for row in scores.clusterings],
        "differences covered": [covers(row.estimate, gap) for row, gap in gaps],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(GOALS))
    parser.add_argument("--studies", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for case in arguments.cases:
        for share in (True, False):
            found = defaultdict(list)
            for seed in range(arguments.seed, arguments.seed + arguments.studies):
                sweep = Sweep(seed)
                settings = Settings("sweep", design=DesignSettings(controls=0, seed=seed), goal=GOALS[case])
                design = compile_design(sweep.corpus, settings, share=share).design
                for name, values in (with_goal if settings.goal else fixed)(sweep, settings, design).items():
                    found[name] += values
            figures = ", ".join(f"{name} {fmean(values):.3f}" for name, values in found.items())
            print(f"{case}, {'shared' if share else 'apart'}: {figures}", flush=True)


if __name__ == "__main__":
    main()
