"""Simulated people whose true CPs are known exactly."""

import random

from ciphe.design import ClusterKey, SampleKey
from ciphe.estimation.estimates import Evidence
from ciphe.judgments import Judgment
from ciphe.prediction.predictions import Predictions


class Crowd:
    """People keep 80% of the documents that belong and 20% of the rest, give or take up to 20 points."""

    def __init__(self, shares, size=50, seed=1):
        self.rng, self.judgments, self.people = random.Random(seed), [], 0
        self.belongs = {
            ClusterKey(name, str(cluster)): {f"{name} {cluster} {n}": n < share * size for n in range(size)}
            for name, its in shares.items()
            for cluster, share in enumerate(its)
        }
        self.sizes = dict.fromkeys(self.belongs, size)
        self.truth = {key: 0.2 + 0.6 * sum(its.values()) / size for key, its in self.belongs.items()}

    def sample(self, key, shown=10):
        return SampleKey(*key, frozenset(self.rng.sample(list(self.belongs[key]), shown)))

    def answer(self, pages, leniency=None):
        self.people += 1
        leniency = self.rng.uniform(-0.2, 0.2) if leniency is None else leniency
        for page in pages:
            key = ClusterKey(page.clustering, page.cluster)
            shown = tuple(sorted((page if isinstance(page, SampleKey) else self.sample(key)).documents))
            chances = {id: 0.2 + 0.6 * self.belongs[key][id] + leniency for id in shown}
            excluded = tuple(id for id in shown if self.rng.random() > chances[id])
            self.judgments.append(
                Judgment(f"p{self.people}", key.cluster, shown, excluded, clustering=key.clustering)
            )

    def survey(self, times, pages=10):
        """Have each cluster judged so many times, on fresh samples."""
        for _ in range(times):
            keys = self.rng.sample(list(self.sizes), len(self.sizes))
            for start in range(0, len(keys), pages):
                self.answer(keys[start : start + pages])
        return self

    def predictions(self, tidy=()):
        """Return fits that follow the truth, except that `tidy` clusters look perfect."""
        fits = {
            key: {id: 0.3 * (key in tidy or belongs) + self.rng.gauss(0, 0.05) for id, belongs in its.items()}
            for key, its in self.belongs.items()
        }
        return Predictions(None, {key: sum(its.values()) / len(its) for key, its in fits.items()}, fits)

    def evidence(self, predictions=None):
        return Evidence(list(self.judgments), self.sizes, predictions)
