"""The labelled corpus and real clusterings of it. Embeddings and clusterings are kept in CIPHE_HOME."""

import csv
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ciphe.design import Document
from ciphe.embeddings import embed
from ciphe.home import home
from ciphe.prediction.predicting import ENGLISH_MODEL

SHARED = Path("../shared")
DOCUMENTS = SHARED / "corpus/documents.csv"


class Texts(NamedTuple):
    documents: list[Document]
    labels: np.ndarray
    """The number of each document's gold label, which only the simulated people see."""


@cache
def whole_corpus():
    with DOCUMENTS.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return Texts(
        [Document(row["id"], row["title"], row["text"]) for row in rows],
        np.unique([row["label"] for row in rows], return_inverse=True)[1],
    )


def narrowed(texts, subjects, seed):
    """Return the texts of so many random subjects, and one stray from the others for every four of them."""
    rng = np.random.default_rng(seed)
    chosen = np.isin(texts.labels, rng.choice(np.unique(texts.labels), subjects, replace=False))
    chosen[rng.choice(np.flatnonzero(~chosen), chosen.sum() // 4, replace=False)] = True
    return Texts([texts.documents[i] for i in np.flatnonzero(chosen)], texts.labels[chosen])


def clustering(texts, method, clusters, seed):
    """Return each document's cluster by "kmeans" on embeddings, "tfidf" k-means, "nmf" or "lda"."""
    whole = [f"{document.title}\n{document.text}" for document in texts.documents]
    digest = sha256(repr((whole, method, clusters, seed)).encode()).hexdigest()[:16]
    path = home() / f"clustering-{digest}.npy"
    if not path.exists():
        np.save(path, _fit(whole, method, clusters, seed))
    return np.load(path)


def _fit(texts, method, clusters, seed):
    from sklearn.cluster import KMeans
    from sklearn.decomposition import NMF, LatentDirichletAllocation
    from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

    if method == "kmeans":
        return KMeans(clusters, random_state=seed).fit_predict(embed(texts, ENGLISH_MODEL))
    counts = CountVectorizer(stop_words="english", min_df=5, max_df=0.3).fit_transform(texts)
    if method == "lda":
        return LatentDirichletAllocation(clusters, random_state=seed).fit_transform(counts).argmax(axis=1)
    weights = TfidfTransformer().fit_transform(counts)
    if method == "tfidf":
        return KMeans(clusters, random_state=seed).fit_predict(weights)
    return NMF(clusters, init="random", tol=1e-3, random_state=seed).fit_transform(weights).argmax(axis=1)
