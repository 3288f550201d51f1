import io

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from ciphe.adapters.documents.in_memory import corpus_of
from ciphe.adapters.documents.layout import Columns, CorpusOptions
from ciphe.adapters.documents.vectors import MAX_DIMENSIONS
from ciphe.adapters.study_file import read_study, read_uploaded_study
from ciphe.adapters.tables import File
from ciphe.design import VECTOR_TYPE
from ciphe.errors import InputError

IDS = ["oak", "elm", "ash", "fir"]
DOCUMENTS = pd.DataFrame({"id": IDS, "text": [f"About the {id}." for id in IDS], "label": [1, 1, 2, 2]})
VALUES = np.array([[0.6, -0.8, 0.0], [0.0, 1.5, 2.0], [-2.5, 0.0, 0.0], [0.5, 0.5, -0.25]])
UNIT = VALUES / np.linalg.norm(VALUES, axis=1, keepdims=True)
NAMED = pd.DataFrame(VALUES, pd.Index(IDS, name="id")).iloc[::-1]
LISTS = pd.DataFrame({"id": IDS, "embedding": VALUES.tolist()}).iloc[::-1]
STUDY = 'name = "trees"\ndocuments = "documents.csv"\n[corpus]\nvectors = "{}"\n'


def read(vectors, documents=DOCUMENTS):
    return corpus_of(documents, "label", Columns(), CorpusOptions(), vectors)


def matrix(corpus):
    return np.array([np.frombuffer(corpus.vectors[id], VECTOR_TYPE) for id in IDS], float)


def written(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "given", [VALUES, VALUES.tolist(), sparse.csr_matrix(VALUES), NAMED, LISTS.set_index("id").embedding]
)
def test_python_may_hold_them_in_any_form(given):
    assert matrix(read(given)) == pytest.approx(UNIT, abs=1e-3)


FILES = {
    "vectors.npy": written(lambda file: np.save(file, VALUES)),
    "spaced.txt": written(lambda file: np.savetxt(file, VALUES)),
    "numbered.csv": pd.DataFrame(VALUES).to_csv().encode(),
    "named.csv": NAMED.to_csv().encode(),
    "german.csv": NAMED.to_csv(sep=";", decimal=",").encode("utf-16"),
    "named.parquet": NAMED.rename(columns=str).reset_index().to_parquet(),
    "rows.json": str(VALUES.tolist()).encode(),
    "lists.csv": LISTS.to_csv(index=False).encode(),
    "lists.jsonl": LISTS.to_json(orient="records", lines=True).encode(),
    "arrays.csv": LISTS.assign(embedding=list(VALUES[::-1])).to_csv().encode(),
}


@pytest.mark.parametrize("name", FILES)
def test_a_study_file_names_them_on_disk_or_among_the_uploads(name, tmp_path):
    DOCUMENTS.to_csv(tmp_path / "documents.csv", index=False)
    (tmp_path / name).write_bytes(FILES[name])
    (tmp_path / "study.toml").write_text(STUDY.format(name))
    _, corpus = read_study(tmp_path / "study.toml")
    assert matrix(corpus) == pytest.approx(UNIT, abs=1e-3)
    uploads = [File.open(tmp_path / each) for each in ("documents.csv", name)]
    assert read_uploaded_study(File.open(tmp_path / "study.toml"), uploads)[1] == corpus
    assert read(tmp_path / name).vectors == corpus.vectors


def test_lists_in_parquet_are_refused_with_a_way_out(tmp_path):
    LISTS.to_parquet(tmp_path / "lists.parquet")
    with pytest.raises(InputError, match=r"numpy\.save"):
        read(tmp_path / "lists.parquet")


def test_a_duplicate_document_shifts_no_vector():
    documents = pd.concat([DOCUMENTS.head(1), DOCUMENTS], ignore_index=True)
    assert matrix(read(np.vstack([VALUES[0], VALUES]), documents)) == pytest.approx(UNIT, abs=1e-3)


def test_a_row_of_zeros_or_nans_is_no_vector():
    corpus = read([[0, 0], [np.nan, np.nan], [1, 2], [2, 1]])
    assert set(corpus.vectors) == {"ash", "fir"}
    assert "leave out 2 documents" in corpus.notes[0]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_long_vectors_are_shortened_and_keep_their_cosines(form):
    short = matrix(read(form(np.tile(VALUES, 200))))
    assert short.shape[1] <= MAX_DIMENSIONS
    assert short @ short.T == pytest.approx(UNIT @ UNIT.T, abs=2e-3)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (VALUES[:3], "3 rows and there are 4 documents"),
        (VALUES[:, 0], "a row of numbers for each document"),
        (VALUES[:, :1], "two or more numbers"),
        ([[1, 2], [3]], "a row of numbers for each document"),
        ({"oak": [1, 2]}, "a row of numbers for each document"),
        (NAMED.reset_index().iloc[::-1].reset_index(drop=True), "a row of numbers for each document"),
        (np.where(VALUES, VALUES, np.inf), "infinite"),
    ],
)
def test_what_cannot_be_used_is_named(given, cause):
    with pytest.raises(InputError, match=cause):
        read(given)
