"""Measures `ciphe predict` and a rehearsal. It needs ../shared.

python scripts/benchmarks/predictions.py [proxann] [sweep] [sampled] [rehearsals] [large]

Without arguments it runs all but `large`, which takes some minutes.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

import ciphe
from ciphe.prediction import pools

SHARED = Path(__file__).parents[3] / "shared"
LARGE = 100_000


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def corpus() -> pd.DataFrame:
    return pd.read_csv(SHARED / "corpus" / "documents.csv")[["id", "title", "text"]]


def k_means(documents: pd.DataFrame) -> dict[str, np.ndarray]:
    """Return twenty clusterings, of 10 to 48 clusters."""
    words = TfidfVectorizer(stop_words="english", min_df=3).fit_transform(documents.text)
    points = normalize(TruncatedSVD(50, random_state=0).fit_transform(words))
    return {f"k{k}": KMeans(k, random_state=0).fit_predict(points) for k in range(10, 50, 2)}


def run_command(path: Path, labels: list[str], title: str, **environment: str) -> None:
    """Run `ciphe predict` in a process of its own, and print its time and peak memory."""
    command = [sys.executable, "-c", "from ciphe.service.cli import main; main()", "predict", str(path)]
    start = time.monotonic()
    child = subprocess.Popen(
        [*command, *(f"--label={label}" for label in labels)],
        env=os.environ | environment,
        stdout=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit("ciphe predict failed")
    print(
        f"{title}: {usage.ru_utime + usage.ru_stime:.1f} s of CPU, {time.monotonic() - start:.1f} s in all, "
        f"at most {usage.ru_maxrss / 1024:,.0f} MB"
    )


def proxann() -> None:
    folder, keys = SHARED / "people" / "proxann", ["clustering", "cluster"]
    documents = pd.read_csv(folder / "documents.csv", dtype=str)[[*keys, "id", "text"]]
    answers = ciphe.read(folder / "judgments.jsonl")
    rows = [(j.clustering, j.cluster, id, id not in j.excluded) for j in answers for id in j.shown]
    kept = pd.DataFrame(rows, columns=[*keys, "id", "kept"]).groupby([*keys, "id"], as_index=False).mean()

    labels = {
        name: documents.cluster.where(documents.clustering == name) for name in kept.clustering.unique()
    }
    together = ciphe.predict(documents, labels, calibration=answers)
    apart = [ciphe.predict(its, {str(key[0]): "cluster"}).documents for key, its in documents.groupby(keys)]
    for title, fits in (("One call", together.documents), ("A call for each cluster", pd.concat(apart))):
        both = kept.merge(fits)
        means = both.groupby(keys)[["fit", "kept"]].mean()
        # The planted intruders are the only documents that stand in many clusters.
        others = both[both.groupby("id").id.transform("size") < 4]
        print(
            f"{title}: r = {both.fit.corr(both.kept):.3f} over {len(both)} documents, "
            f"{others.fit.corr(others.kept):.3f} over the {len(others)} that were not planted, and "
            f"{means.fit.corr(means.kept):.3f} over {len(means)} clusters"
        )
    print(together.calibration)


def sweep() -> None:
    documents = corpus()
    clusterings = k_means(documents)
    ciphe.predict(documents, clusterings)
    took = seconds(lambda: ciphe.predict(documents, clusterings).documents)
    print(f"Twenty clusterings in Python, once embedded: {took:.1f} s of CPU")
    with tempfile.TemporaryDirectory() as folder:
        documents.assign(**clusterings).to_csv(path := Path(folder, "sweep.csv"), index=False)
        run_command(path, list(clusterings), "By the command")


def sampled() -> None:
    """Compare predictions from a part of the corpus with those from all of it."""
    documents = corpus()
    clusterings = k_means(documents)
    whole = ciphe.predict(documents, clusterings).clusterings.set_index("clustering").estimate
    with patch.object(pools, "MOST_EMBEDDED", 1000):
        found = ciphe.predict(documents, clusterings)
    errors = found.clusterings.set_index("clustering").estimate - whole
    print(
        f"With at most {found.clusters.predicted.max()} documents of each cluster, a clustering's prediction "
        f"moves by {errors.mean():+.3f} on average, and at most {errors.abs().max():.3f}"
    )


def large() -> None:
    """Rank unrelated clusterings of 10 to 500 clusters, which share the fewest pools, with an empty cache."""
    rng, source = np.random.default_rng(1), corpus()
    documents = source.sample(LARGE, replace=True, random_state=1).reset_index(drop=True)
    documents["id"] = documents.index
    documents["title"] += " " + documents.id.astype(str)  # So that no embedding serves twice.
    clusterings = {
        f"k{k}": rng.choice(k, LARGE, p=rng.dirichlet(np.full(k, 2)))
        for k in np.linspace(10, 500, 20, dtype=int)
    }
    with tempfile.TemporaryDirectory() as folder:
        documents.assign(**clusterings).to_csv(path := Path(folder, "large.csv"), index=False)
        run_command(path, list(clusterings), f"Twenty clusterings of {LARGE:,}, from cold", CIPHE_HOME=folder)


def rehearsals() -> None:
    documents = corpus()
    words = TfidfVectorizer(stop_words="english", min_df=3).fit_transform(documents.text)
    clusterings = {f"k-means {seed}": KMeans(30, random_state=seed).fit_predict(words) for seed in (0, 1)}
    for question in ("best", "weak", "scores"):
        goal = {"question": question}
        times = [seconds(ciphe.rehearse, documents, clusterings, goal, None, seed) for seed in range(6)][1:]
        print(f"A rehearsal of {question}: median {median(times):.2f} s, most {max(times):.2f} s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (proxann, sweep, sampled, rehearsals, large)}
    for name in sys.argv[1:] or list(parts)[:-1]:
        parts[name]()
