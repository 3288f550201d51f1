"""Control pages: closely similar documents and a few plain intruders, found by the words that they share."""

import random
from collections.abc import Mapping, Sequence, Set

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer

from ciphe.design import ClusterKey, Document, Sample
from ciphe.settings import DesignSettings

CONTROL = "control"
# A pool of this size holds tight groups, and keeps the cost the same for any corpus.
POOL_CLUSTERS = 30
POOL_PER_CLUSTER = 80
CHARACTERS_COMPARED = 1000


def add_controls(
    clusters: Mapping[ClusterKey, Sequence[Document]],
    wanted: DesignSettings,
    seats: Sequence[tuple[int, ...]],
    samples: list[Sample],
    documents: dict[str, Document],
    notes: list[str],
) -> list[tuple[int, ...]]:
    """Return the seats with their controls, which are added to `samples` and `documents`.

    Seats share a control wherever it holds none of their documents. If one seat can have none, none has.
    """
    clustering = samples[0].clustering
    pool = _Pool([its for key, its in clusters.items() if key.clustering == clustering], wanted.seed)
    controls: list[Sample] = []
    ended = []
    for seat in seats:
        seen = {id for index in seat for id in samples[index].documents}
        for _ in range(wanted.controls):
            number = next((i for i, c in enumerate(controls) if seen.isdisjoint(c.documents)), len(controls))
            if number == len(controls):
                control = pool.control(str(number + 1), wanted.documents_per_sample, seen)
                if control is None:
                    notes.append(
                        "No control page: too few documents are left over outside the samples. "
                        "Screening has no control to go by."
                    )
                    return list(seats)
                controls.append(control)
            seen.update(controls[number].documents)
            seat = (*seat, len(samples) + number)
        ended.append(seat)

    samples += controls
    used = {id for control in controls for id in control.documents}
    documents.update((document.id, document) for document in pool.documents if document.id in used)
    return ended


def most_distant(
    clusters: Sequence[Sequence[Document]], seed: int
) -> tuple[Sequence[Document], Sequence[Document]]:
    """Return two clusters that have little in common."""
    pool = _Pool(clusters, seed)
    between = np.array([[pool.similarity[np.ix_(a, b)].mean() for b in pool.members] for a in pool.members])
    within = np.sqrt(between.diagonal()) + 1e-9
    # Relative to their own tightness, or a cluster of unrelated documents would look far from everything.
    closeness = between / np.outer(within, within)
    np.fill_diagonal(closeness, np.inf)
    one, other = np.unravel_index(closeness.argmin(), closeness.shape)
    return pool.clusters[one], pool.clusters[other]


class _Pool:
    def __init__(self, clusters: Sequence[Sequence[Document]], seed: int) -> None:
        rng = random.Random(f"{seed} {CONTROL}")
        # The largest have the most documents to spare.
        self.clusters = sorted(clusters, key=len, reverse=True)[:POOL_CLUSTERS]
        self.documents: list[Document] = []
        self.members: list[NDArray[np.intp]] = []
        for cluster in self.clusters:
            drawn = rng.sample(cluster, min(len(cluster), POOL_PER_CLUSTER))
            self.members.append(np.arange(len(drawn)) + len(self.documents))
            self.documents += drawn

        # Titles count twice, since many participants read nothing else.
        texts = [f"{d.title} {d.title} {d.text[:CHARACTERS_COMPARED]}" for d in self.documents]
        counts = HashingVectorizer(stop_words="english", alternate_sign=False, norm=None).transform(texts)
        vectors = TfidfTransformer(sublinear_tf=True).fit_transform(counts)
        self.similarity: NDArray[np.float64] = (vectors @ vectors.T).toarray()

    def control(self, name: str, size: int, seen: Set[str]) -> Sample | None:
        intruders = 2 if size >= 6 else 1
        spare = np.array([document.id not in seen for document in self.documents])
        groups = [
            (*self._tightest(members[spare[members]], size - intruders), members)
            for members in self.members
            if spare[members].sum() >= size - intruders
        ]
        if not groups:
            return None
        _, alike, cluster = max(groups, key=lambda group: group[0])

        spare[cluster] = False
        others = np.flatnonzero(spare)
        if len(others) < intruders:
            return None
        # Far from the whole cluster, so that no wider reading of the group takes them in.
        distance = self.similarity[np.ix_(others, cluster)].mean(axis=1)
        distant = others[np.argsort(distance.round(9), kind="stable")[:intruders]]
        ids = tuple(self.documents[index].id for index in (*alike, *distant))
        return Sample(None, CONTROL, name, ids, ids[-intruders:])

    def _tightest(self, members: NDArray[np.intp], size: int) -> tuple[float, NDArray[np.intp]]:
        """Return the group whose least fitting document fits best, with that fit."""
        similarity = self.similarity[np.ix_(members, members)].round(9)
        np.fill_diagonal(similarity, 1)
        groups = np.argsort(-similarity, axis=1, kind="stable")[:, :size]
        fits = similarity[groups[:, :, None], groups[:, None, :]].mean(axis=2).min(axis=1)
        return float(fits.max()), members[groups[fits.argmax()]]
