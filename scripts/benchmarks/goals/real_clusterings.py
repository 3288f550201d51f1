"""The labelled corpus, its embeddings and real clusterings of it. The slow parts are kept in CIPHE_HOME."""

import csv
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ciphe.design import Document
from ciphe.embeddings import embed
from ciphe.home import home

SHARED = Path("../shared")
MODEL = "sentence-transformers/all-MiniLM-L6-v2"
CLUSTERS = 30


class Texts(NamedTuple):
    documents: list[Document]
    labels: np.ndarray
    """The number of each document's gold label, which only the simulated people see."""
    vectors: np.ndarray


@cache
def texts():
    with (SHARED / "corpus/documents.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return Texts(
        [Document(row["id"], row["title"], row["text"]) for row in rows],
        np.unique([row["label"] for row in rows], return_inverse=True)[1],
        embed([f"{row['title']}\n{row['text']}" for row in rows], MODEL),
    )


def clustering(method, seed):
    """Return each document's cluster by "kmeans" on embeddings, "tfidf" k-means, "nmf" or "lda"."""
    path = home() / f"benchmark-{method}-{seed}.npy"
    if not path.exists():
        np.save(path, _fit(method, seed))
    return np.load(path)


def _fit(method, seed):
    from sklearn.cluster import KMeans
    from sklearn.decomposition import NMF, LatentDirichletAllocation
    from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

    if method == "kmeans":
        return KMeans(CLUSTERS, random_state=seed).fit_predict(texts().vectors)
    words = CountVectorizer(stop_words="english", min_df=5, max_df=0.3)
    counts = words.fit_transform(f"{each.title} {each.text}" for each in texts().documents)
    if method == "lda":
        return LatentDirichletAllocation(CLUSTERS, random_state=seed).fit_transform(counts).argmax(axis=1)
    weights = TfidfTransformer().fit_transform(counts)
    if method == "tfidf":
        return KMeans(CLUSTERS, random_state=seed).fit_predict(weights)
    return NMF(CLUSTERS, init="random", tol=1e-3, random_state=seed).fit_transform(weights).argmax(axis=1)
