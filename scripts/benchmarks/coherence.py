"""Compares NPMI and c_v with gensim's on the same tokens and top words, and times them.

Usage: python scripts/benchmarks/coherence.py DOCUMENTS.csv [--documents 100000]

The file needs `title` and `text` columns. The comparison needs gensim, which ciphe does not install.
With --documents, the texts are repeated up to that number, and only time and memory are measured.
"""

import argparse
import csv
import resource
import time
from collections import defaultdict
from pathlib import Path

from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

from ciphe.design import ClusterKey, Corpus, Document
from ciphe.prediction.coherence import coherence, tokens


def sweep(rows, count):
    """Return twenty k-means clusterings, with 5 to 43 clusters."""
    weights = TfidfVectorizer(stop_words="english", min_df=3).fit_transform(row["text"] for row in rows)
    vectors = normalize(TruncatedSVD(50, random_state=0).fit_transform(weights))
    documents = [
        Document(str(n), rows[n % len(rows)]["title"], rows[n % len(rows)]["text"]) for n in range(count)
    ]
    clusters = defaultdict(list)
    for k in range(5, 45, 2):
        labels = KMeans(k, n_init=1, random_state=k).fit_predict(vectors)
        keys = [ClusterKey(f"k{k}", str(label)) for label in labels]
        for n, document in enumerate(documents):
            clusters[keys[n % len(rows)]].append(document)
    return documents, Corpus(dict(clusters))


def compare(documents, found):
    from gensim.corpora import Dictionary
    from gensim.models import CoherenceModel

    texts = [tokens(document) for document in documents]
    ours = [each for each in found if each.npmi is not None][::5]
    for name, theirs in (("npmi", "c_npmi"), ("c_v", "c_v")):
        topics = [list(each.words) for each in ours]
        model = CoherenceModel(
            topics=topics, texts=texts, dictionary=Dictionary(texts), coherence=theirs, processes=1
        )
        values = model.get_coherence_per_topic()
        worst = max(abs(getattr(each, name) - value) for each, value in zip(ours, values, strict=True))
        print(f"{name}: at most {worst:.1e} from gensim, over {len(ours)} clusters")


def peak():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--documents", type=int)
    arguments = parser.parse_args()
    with arguments.file.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    documents, corpus = sweep(rows, arguments.documents or len(rows))
    before, start = peak(), time.process_time()
    found = coherence(corpus)
    print(
        f"{len(found)} clusters of {len(documents):,} documents: {time.process_time() - start:.1f} s of CPU, "
        f"and {peak() - before:.0f} MB more at the peak"
    )
    if not arguments.documents:
        compare(documents, found.values())


if __name__ == "__main__":
    main()
