"""Measures the predictor and a rehearsal, in CPU time. It needs ../shared.

python scripts/benchmarks/predictions.py
"""

import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer

import ciphe
from ciphe.design import ClusterKey, Corpus, Document
from ciphe.prediction.pools import pools
from ciphe.prediction.predicting import predict
from ciphe.settings import Settings

SHARED = Path(__file__).parents[3] / "shared"
SETTINGS = Settings("benchmark")


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def proxann() -> None:
    folder, keys = SHARED / "people" / "proxann", ["clustering", "cluster"]
    documents = pd.read_csv(folder / "documents.csv", dtype=str)
    clusters = {
        ClusterKey(*map(str, key)): [
            Document(id, "", text) for id, text in zip(its.id, its.text, strict=True)
        ]
        for key, its in documents.groupby(keys)
    }
    predict(Corpus({ClusterKey(None, "load"): [Document("1", "", "This loads the model.")]}), SETTINGS)
    with tempfile.TemporaryDirectory() as empty, patch.dict(os.environ, CIPHE_HOME=empty):
        rate = documents.id.nunique() / seconds(predict, Corpus(clusters), SETTINGS)
        fits = predict(Corpus(clusters), SETTINGS).documents
    rows = [
        (j.clustering, j.cluster, id, fits[ClusterKey(j.clustering, j.cluster)][id], id not in j.excluded)
        for j in ciphe.read(folder / "judgments.jsonl")
        for id in j.shown
    ]
    by_document = pd.DataFrame(rows, columns=[*keys, "id", "fit", "kept"]).groupby([*keys, "id"]).mean()
    by_cluster = by_document.groupby(keys).mean()
    print(f"r by document {by_document.fit.corr(by_document.kept):.2f}")
    print(f"r by cluster {by_cluster.fit.corr(by_cluster.kept):.2f}")
    print(f"{rate:.0f} documents embedded a second")


def pooled() -> None:
    """Count what is embedded of 20 unrelated clusterings, whose clusters differ in size."""
    rng, documents = np.random.default_rng(1), [Document(str(n), "", "") for n in range(100_000)]
    for most in (100, 500):
        clusters: dict[ClusterKey, list[Document]] = {}
        for count in np.linspace(10, most, 20, dtype=int):
            labels = rng.choice(count, len(documents), p=rng.dirichlet(np.full(count, 2)))
            for label, document in zip(labels.tolist(), documents, strict=True):
                clusters.setdefault(ClusterKey(str(count), str(label)), []).append(document)
        embedded = {document for pool in pools(clusters).values() for document in pool}
        print(f"10 to {most} clusters: {len(embedded):,} of 100,000 documents are embedded")


def rehearsals() -> None:
    documents = pd.read_csv(SHARED / "corpus" / "documents.csv")[["id", "title", "text"]]
    words = TfidfVectorizer(stop_words="english", min_df=3).fit_transform(documents.text)
    clusterings = {f"k-means {seed}": KMeans(30, random_state=seed).fit_predict(words) for seed in (0, 1)}
    for question in ("best", "weak", "scores"):
        goal = {"question": question}
        times = [seconds(ciphe.rehearse, documents, clusterings, goal, None, seed) for seed in range(6)][1:]
        print(f"A rehearsal of {question}: median {median(times):.2f} s, most {max(times):.2f} s")


if __name__ == "__main__":
    proxann()
    pooled()
    rehearsals()
