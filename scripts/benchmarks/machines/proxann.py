"""Every predictor in the README of ../shared/people, given to ciphe as ratings."""

from pathlib import Path

import numpy as np
import pandas as pd
from sentence_transformers import SentenceTransformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

import ciphe
from ciphe.planning.assumptions import Assumptions

FOLDER = Path(__file__).parents[4] / "shared" / "people" / "proxann"
KEYS = ["clustering", "cluster"]


def cosines(documents, vectors, *, examples):
    """Return each document's cosine to the centroid of its cluster's examples, or of all the others."""
    vectors, fits = normalize(vectors), np.zeros(len(documents))
    for rows in documents.groupby(KEYS).indices.values():
        own = vectors[rows]
        chosen = documents.role.to_numpy()[rows] == "example"
        centroids = own[chosen].sum(axis=0, keepdims=True) if examples else own.sum(axis=0) - own
        fits[rows] = (own * normalize(centroids)).sum(axis=1)
    return fits


def measure():
    documents = pd.read_csv(FOLDER / "documents.csv", dtype={"cluster": str, "id": str})
    embedded = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2").encode(list(documents.text))
    words = TfidfVectorizer(stop_words="english").fit_transform(documents.text).toarray()
    fits = {
        "MiniLM, to the examples": cosines(documents, embedded, examples=True),
        "MiniLM, to the other 13": cosines(documents, embedded, examples=False),
        "TF-IDF, to the examples": cosines(documents, words, examples=True),
        "the topic model's probability": documents.probability,
    }
    tables = {name: documents[[*KEYS, "id"]].assign(fit=its) for name, its in fits.items()}
    answers = ciphe.read(FOLDER / "judgments.jsonl", FOLDER / "model_ratings.csv", rated_by=tables)
    frame = ciphe.score(answers).to_frame("agreement")
    figures = ["r", "r_low", "r_high", "model", "person"]
    for level in ("document", "cluster"):
        print(frame[["rater", *(f"{level}_{name}" for name in figures), "stands_in"]].round(2).to_string())
    # The pilot's SDs must be those of the people alone, with every machine's ratings beside them.
    print(Assumptions.from_pilot(answers))
