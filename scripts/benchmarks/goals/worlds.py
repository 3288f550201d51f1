"""Clusterings together with the people who judge them and the truth that a study should find."""

import heapq
from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass

import numpy as np

from ciphe.design import ClusterKey, Corpus
from ciphe.prediction.predicting import ENGLISH_MODEL, predict
from ciphe.prediction.predictions import Predictions
from ciphe.settings import PredictionSettings, Settings
from scripts.benchmarks.goals.crowds import PAGE, Crowd

SETTINGS = Settings("benchmark", prediction=PredictionSettings(ENGLISH_MODEL))


@dataclass(frozen=True)
class World:
    corpus: Corpus
    predictions: Predictions | None
    people: Callable
    """From a NumPy generator to what a rehearsal takes as `people`."""
    truth: Mapping[ClusterKey, float]
    """The CP of each cluster that can fill a page."""
    disliked: Set[ClusterKey] = frozenset()

    @property
    def means(self):
        """Each clustering's true CP, weighted by size."""
        return self.weighted(self.truth)

    def weighted(self, cp):
        return _means(cp, self.corpus.clusters)


def build(texts, clusterings, kind, seed, *, useless=False, disliked=0, gaps=None):
    """Return a world of `clusterings`, which give each document's cluster by the clustering's name.

    With `useless`, the texts are shuffled between documents. People dislike the `disliked` tidiest clusters
    of the first clustering. `gaps` says by name how far behind the best a clustering shall be.
    """
    rng, documents = np.random.default_rng(seed), texts.documents
    if useless:
        others = (documents[i] for i in rng.permutation(len(documents)))
        documents = [other._replace(id=own.id) for own, other in zip(documents, others, strict=True)]

    def corpus_of(clusters):
        return Corpus({key: [documents[i] for i in members] for key, members in clusters.items()})

    def crowd_of(clusters):
        return Crowd(kind, texts, clusters, unloved, seed)

    clusters, unloved = _clusters(clusterings), frozenset()
    if disliked:
        first = next(iter(clusterings))
        usable = {key: its for key, its in clusters.items() if key.clustering == first and len(its) >= PAGE}
        fits = predict(corpus_of(usable), SETTINGS).clusters
        unloved = frozenset(heapq.nlargest(disliked, fits, key=fits.get))
    if gaps:
        clusters = _clusters(_spaced(clusterings, gaps, crowd_of, rng))
    corpus, crowd = corpus_of(clusters), crowd_of(clusters)
    return World(corpus, predict(corpus, SETTINGS), crowd.people, crowd.truth(), unloved)


def _clusters(clusterings):
    return {
        ClusterKey(name, str(cluster)): np.flatnonzero(assigned == cluster)
        for name, assigned in clusterings.items()
        for cluster in np.unique(assigned)
    }


def _means(truth, clusters):
    means = {}
    for name in dict.fromkeys(key.clustering for key in truth):
        keys = [key for key in truth if key.clustering == name]
        means[name] = np.average([truth[key] for key in keys], weights=[len(clusters[key]) for key in keys])
    return means


def _spaced(clusterings, gaps, crowd_of, rng):
    """Swap random documents between the clusters of those that are too good, until they are `gaps` apart."""
    order = rng.permutation(len(next(iter(clusterings.values()))))
    swaps, spoilt = dict.fromkeys(gaps, 0), dict(clusterings)
    for _ in range(12):
        clusters = _clusters(spoilt)
        means = _means(crowd_of(clusters).truth(pages=400), clusters)
        level = min(means[name] + gap for name, gap in gaps.items())
        excess = {name: means[name] + gap - level for name, gap in gaps.items()}
        if max(excess.values()) < 0.001:
            break
        for name in gaps:
            # A moved document costs at most about 0.7 of a kept one, so these steps approach from above.
            swaps[name] += round(1.3 * excess[name] * len(order))
            spoilt[name] = clusterings[name].copy()
            pairs = order[: swaps[name] // 2 * 2].reshape(-1, 2)
            spoilt[name][pairs] = clusterings[name][pairs[:, ::-1]]
    return spoilt
