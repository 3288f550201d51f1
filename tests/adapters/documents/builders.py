"""Twelve texts in three groups, and a topic model's weights for them."""

import io

import numpy as np
import pandas as pd

from ciphe.adapters.documents.layout import Columns
from ciphe.adapters.study_file import read_uploaded_study
from ciphe.adapters.study_file.drafting import draft_study
from ciphe.adapters.tables import File
from tests.adapters.tables.builders import file_of

WORDS = [
    "Apple",
    "Anvil",
    "Alto",
    "Bass",
    "Berry",
    "Bolt",
    "Chisel",
    "Cello",
    "Cherry",
    "Date",
    "Drill",
    "Drum",
]
TOPICS = [0, 1, 2, 2, 0, 1, 1, 2, 0, 0, 1, 2]
TEXTS = [f"{word} prices rose, as the café's sign said." for word in WORDS]
IDS = [f"item{number}" for number in range(1, 13)]
SHUFFLED = [6, 0, 11, 3, 9, 1, 7, 10, 2, 5, 8, 4]
WEIGHTS = np.array(
    [np.roll([0.7 + n / 100, 0.25 - n / 100, 0.05], topic) for n, topic in enumerate(TOPICS)]
).round(2)

DOCUMENTS = pd.DataFrame({"id": IDS, "text": TEXTS})
LABELLED = DOCUMENTS.assign(topic=TOPICS)
THETA = pd.DataFrame(WEIGHTS)
GROUPS = [
    ["Alto", "Bass", "Cello", "Drum"],
    ["Anvil", "Bolt", "Chisel", "Drill"],
    ["Apple", "Berry", "Cherry", "Date"],
]


def saved(save, *arguments, **options):
    out = io.BytesIO()
    save(out, *arguments, **options)
    return out.getvalue()


def as_file(content, name):
    if isinstance(content, File):
        return content
    return file_of(content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content, name)


def read(documents, matrix=None, **columns):
    """Return the corpus of a drafted study, having checked that its study file gives the same clusters."""
    files = [as_file(documents, "documents"), *([] if matrix is None else [as_file(matrix, "matrix")])]
    draft = draft_study(files[0], matrices=files[1:], columns=Columns(**columns))
    _, corpus = read_uploaded_study(file_of(draft.text), files)
    assert corpus.clusters == draft.corpus.clusters
    return corpus


def groups(corpus):
    """Return each cluster's first words, having checked that every text is whole."""
    assert {document.text for members in corpus.clusters.values() for document in members} <= set(TEXTS)
    return sorted(sorted(document.text.split()[0] for document in its) for its in corpus.clusters.values())


def without(*words):
    return sorted([word for word in group if word not in words] for group in GROUPS)


def pairs(row, least=0.1):
    return [(topic, float(weight)) for topic, weight in enumerate(WEIGHTS[row]) if weight > least]


def mallet(names, order=SHUFFLED, *, sparse=False, separator="\t"):
    lines = []
    for number, row in enumerate(order):
        strongest_first = sorted(pairs(row), key=lambda pair: -pair[1])
        cells = [cell for pair in strongest_first for cell in pair] if sparse else WEIGHTS[row]
        lines.append(separator.join(map(str, [number, names[row], *cells])) + "\n")
    return "".join(lines)


def r_table(frame, separator=",", decimal=".", corner=True):
    """As write.csv saves a data frame, or without the `corner` as write.table does."""

    def cell(value):
        if isinstance(value, str):
            return f'"{value}"'
        return "NA" if pd.isna(value) else str(value).replace(".", decimal)

    rows = [[str(name + 1) if isinstance(name, int) else name, *row] for name, *row in frame.itertuples()]
    header = ["", *frame.columns] if corner else frame.columns
    return "".join(separator.join(map(cell, row)) + "\n" for row in [header, *rows])
