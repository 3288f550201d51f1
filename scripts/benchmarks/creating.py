"""Time `ciphe.create` on made-up documents of 100 words, with 40 clusters from each of two models."""

import os
import tempfile
import time

import numpy as np
import pandas as pd

import ciphe

CLUSTERS, WORDS_PER_CLUSTER = 40, 400


def seconds_to_create(name: str, count: int) -> float:
    rng = np.random.default_rng(0)
    labels = rng.integers(CLUSTERS, size=count)
    weights = rng.dirichlet(np.ones(CLUSTERS), count) + np.eye(CLUSTERS)[labels]
    words = rng.integers(WORDS_PER_CLUSTER, size=(count, 100)) + WORDS_PER_CLUSTER * labels[:, None]
    documents = pd.DataFrame({"text": [" ".join(f"w{word}" for word in row) for row in words.tolist()]})
    start = time.process_time()
    ciphe.create(name, documents, {"labels": labels, "weights": weights})
    return time.process_time() - start


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["CIPHE_HOME"] = home
        os.environ.pop("CIPHE_DATABASE_URL", None)
        print(f"The first call, with its imports: {seconds_to_create('first', 2_000):.2f} s of CPU")
        for count in (2_000, 100_000):
            print(f"{count:,} documents: {seconds_to_create(f'of-{count}', count):.2f} s of CPU")
