"""The metrics as the paper writes them (section 2.1), pair by pair, sharing no code with ciphe.scoring.

A sample is a list of objects that have `shown`, `excluded`, `name` and `ratings`.
"""

from itertools import combinations
from math import comb
from statistics import fmean

from numpy.linalg import norm

from ciphe.embeddings import embed

MODEL, LAMBDA = "sentence-transformers/sentence-t5-base", 0.6
LIKERT = {"strongly_disagree": 0, "disagree": 0.25, "neutral": 0.5, "agree": 0.75, "strongly_agree": 1}


def mean(values):
    values = [value for value in values if value is not None]
    return fmean(values) if values else None


def a_inc_2024(sample):
    documents = sample[0].shown
    return mean(
        sum((document in a.excluded) == (document in b.excluded) for document in documents) / len(documents)
        for a, b in combinations(sample, 2)
    )


def a_inc_2025(sample):
    """Count the pairs that agree on each document, from those of an even split (0) to all of them (1)."""
    n = len(sample)
    least = comb(n // 2, 2) + comb(n - n // 2, 2)
    excluders = [sum(document in j.excluded for j in sample) for document in sample[0].shown]
    return mean((comb(p, 2) + comb(n - p, 2) - least) / (comb(n, 2) - least) for p in excluders if n > 1)


def a_seg(sample):
    n = len(sample)
    return 1 - (len({frozenset(j.excluded) for j in sample}) - 1) / (n - 1) if n > 1 else None


def a_name(sample, version):
    vectors = embed([j.name.strip() for j in sample if j.name and j.name.strip()], MODEL)
    cosine = mean(float(u @ v / (norm(u) * norm(v))) for u, v in combinations(vectors, 2))
    return cosine if version == "2025" or cosine is None else (cosine - LAMBDA) / (1 - LAMBDA)


def sample_scores(sample, version):
    return {
        "cp": mean(1 - len(j.excluded) / len(j.shown) for j in sample),
        "a_inc": a_inc_2024(sample) if version == "2024" else a_inc_2025(sample),
        "a_seg": a_seg(sample),
        "a_name": a_name(sample, version),
        "l_inc": mean(LIKERT.get(j.ratings.get("inclusion")) for j in sample),
        "l_name": mean(LIKERT.get(j.ratings.get("naming")) for j in sample),
    }


def cluster_scores(samples, version):
    """Average each metric over the samples that have it. IA needs all its parts, and 2025 drops A_seg."""
    each = [sample_scores(sample, version) for sample in samples]
    scores = {metric: mean(values[metric] for values in each) for metric in each[0]}
    parts = [scores[key] for key in ("a_inc", "a_name", "l_inc", "l_name")]
    if version == "2024":
        parts.append(scores["a_seg"])
    return scores | {"ia": None if None in parts else fmean(parts)}
