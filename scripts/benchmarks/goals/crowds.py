"""Simulated people who keep the documents whose gold label is the subject that they see in a page."""

from typing import NamedTuple

import numpy as np
from scipy import special, stats

TRUTH_PAGES = 4000
PAGE = 10
DISLIKE = 0.45
"""The share of the documents that would have been kept, and are not, in a cluster that people dislike."""
LENIENCY = {
    "normal": stats.norm(),
    "skewed": stats.pearson3(-1.4),
    "heavy-tailed": stats.t(4, scale=0.5**0.5),
    "uniform": stats.uniform(-(3**0.5), 2 * 3**0.5),
}
"""Each has a mean of 0 and a standard deviation of 1."""


class Kind(NamedTuple):
    """How a crowd judges. Amounts are chances if `link` is "linear", and log odds if it is "logistic"."""

    link: str
    subject: str
    """The commonest label of the "cluster" or of the "page", or that of one "document" taken at random."""
    keep: float
    """For a document on the subject; `stray` is for the others."""
    stray: float
    ambiguity: float
    """The standard deviation between documents, which their texts do not show."""
    leniency: float
    """The standard deviation between people."""
    shape: str = "normal"
    lasting: float = 1
    """The share of the variance in leniency that a person carries from page to page."""
    taste: float = 0
    """The standard deviation between subjects, which neither texts nor purity show."""


class Crowd:
    """People of one kind, faced with `clusters`, each an array of documents' positions."""

    def __init__(self, kind, texts, clusters, disliked, seed):
        rng = np.random.default_rng(seed)
        self._kind, self._labels, self._clusters = kind, texts.labels, clusters
        self._positions = {document.id: i for i, document in enumerate(texts.documents)}
        self._appeal = rng.normal(0, kind.ambiguity, len(texts.labels))
        self._taste = rng.normal(0, kind.taste, texts.labels.max() + 1)
        # People see only the page. If two clusters hold all of it, they take it for the smaller.
        keys = sorted(clusters, key=lambda key: len(clusters[key]))
        self._subjects = np.array([np.bincount(texts.labels[clusters[key]]).argmax() for key in keys])
        self._liking = np.array([1 - DISLIKE * (key in disliked) for key in keys])
        self._homes = np.full((len({key.clustering for key in keys}), len(texts.labels)), len(keys))
        rows = sorted({key.clustering for key in keys})
        for number, key in enumerate(keys):
            self._homes[rows.index(key.clustering), clusters[key]] = number

    def people(self, rng):
        """Return what a rehearsal takes as `people`."""
        kind = self._kind
        leniencies = LENIENCY[kind.shape].ppf((np.arange(TRUTH_PAGES) + 0.5) / TRUTH_PAGES)

        def participant():
            own = rng.choice(leniencies)

            def judge(ids):
                page = np.array([[self._positions[id] for id in ids]])
                chances = self._chances(page, np.array([own]), rng.choice(leniencies, 1), rng)[0]
                return [id for id, out in zip(ids, rng.random(len(ids)) >= chances, strict=True) if out]

            return judge

        return participant

    def truth(self, pages=TRUTH_PAGES):
        """Return each cluster's CP: the mean chance of being kept, over random pages and people."""
        rng = np.random.default_rng(0)
        leniencies = LENIENCY[self._kind.shape].ppf((np.arange(pages) + 0.5) / pages)
        found = {}
        for key, members in self._clusters.items():
            if len(members) >= PAGE:
                chances = self._chances(
                    _pages(members, pages, rng), leniencies, rng.permutation(leniencies), rng
                )
                found[key] = float(chances.mean())
        return found

    def _chances(self, pages, own, passing, rng):
        kind, labels, homes = self._kind, self._labels[pages], self._homes[:, pages]
        cluster = np.where((homes == homes[..., :1]).all(axis=2), homes[..., 0], len(self._liking)).min(
            axis=0
        )
        if kind.subject == "cluster":
            subject = self._subjects[cluster]
        else:
            weights = rng.random(labels.shape)  # These alone choose a document, and otherwise break ties.
            if kind.subject == "page":
                weights += (labels[:, :, None] == labels[:, None, :]).sum(axis=2)
            subject = labels[np.arange(len(labels)), weights.argmax(axis=1)]
        leniency = kind.leniency * (kind.lasting**0.5 * own + (1 - kind.lasting) ** 0.5 * passing)
        level = np.where(labels == subject[:, None], kind.keep, kind.stray) + self._appeal[pages]
        level += (leniency + self._taste[subject])[:, None]
        chances = level.clip(0, 1) if kind.link == "linear" else special.expit(level)
        return chances * self._liking[cluster][:, None]


def _pages(members, count, rng):
    """Return `count` random pages, which show every member about equally often."""
    each = len(members) // PAGE
    decks = rng.permuted(np.tile(members, (-(-count // each), 1)), axis=1)
    return decks[:, : each * PAGE].reshape(-1, PAGE)[:count]
