"""Clusterings together with the people who judge them and the truth that a study should find."""

from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass

import numpy as np

from ciphe.design import ClusterKey, Corpus
from ciphe.prediction.pools import pools
from ciphe.prediction.predictions import Predictions
from scripts.benchmarks.goals.crowds import PAGE, Crowd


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


def build(texts, clusterings, kind, seed, *, useless=False, disliked=0, few=None, gaps=None):
    """Return a world of `clusterings`, which give each document's cluster by the clustering's name.

    With `useless`, the vectors are shuffled between documents. People dislike the `disliked` tidiest
    clusters of the first clustering. `few` keeps that many clusters of each. `gaps` says by name how far
    behind the best a clustering shall be.
    """
    rng = np.random.default_rng(seed)
    if useless:
        texts = texts._replace(vectors=rng.permutation(texts.vectors))
    clusters = _clusters(clusterings)
    usable = [key for key in clusters if len(clusters[key]) >= PAGE]
    if few:
        by_name = ([key for key in usable if key.clustering == name] for name in clusterings)
        clusters = {keys[i]: clusters[keys[i]] for keys in by_name for i in rng.permutation(len(keys))[:few]}
    first = [key for key in usable if key.clustering == next(iter(clusterings)) and key in clusters]
    first.sort(key=lambda key: -_fits(texts.vectors[clusters[key]]).mean())
    unloved = frozenset(first[:disliked])

    def crowd_of(clusters):
        return Crowd(kind, texts, clusters, unloved, seed)

    if gaps:
        clusters = _clusters(_spaced(clusterings, gaps, crowd_of, rng))
    corpus = Corpus({key: [texts.documents[i] for i in members] for key, members in clusters.items()})
    crowd = crowd_of(clusters)
    return World(corpus, _predictions(corpus, texts), crowd.people, crowd.truth(), unloved)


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
            # No swap costs a whole document, so these steps never overshoot by much.
            swaps[name] += round(1.3 * excess[name] * len(order))
            spoilt[name] = clusterings[name].copy()
            pairs = order[: swaps[name] // 2 * 2].reshape(-1, 2)
            spoilt[name][pairs] = clusterings[name][pairs[:, ::-1]]
    return spoilt


def _fits(vectors):
    others = vectors.sum(axis=0) - vectors
    return (vectors * others).sum(axis=1) / np.linalg.norm(others, axis=1)


def _predictions(corpus, texts):
    vectors = dict(zip((document.id for document in texts.documents), texts.vectors, strict=True))
    documents = {}
    for key, pool in pools(corpus.clusters).items():
        if len(pool) > 1:
            ids = [document.id for document in pool]
            documents[key] = dict(
                zip(ids, _fits(np.array([vectors[id] for id in ids])).tolist(), strict=True)
            )
    return Predictions(
        None, {key: float(np.mean([*its.values()])) for key, its in documents.items()}, documents
    )
