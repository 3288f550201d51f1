import numpy as np
import pandas as pd
import pytest

from ciphe.adapters.documents.corpus import read_corpus
from ciphe.adapters.documents.layout import Columns, CorpusOptions
from ciphe.adapters.documents.matrices import read_matrix
from ciphe.adapters.documents.row_matching import DocumentRows, match
from ciphe.errors import InputError
from tests.adapters.documents.builders import saved
from tests.adapters.tables.builders import file_of

WEIGHTS = np.array([[0.1, 0.2, 0.7], [0.8, 0.19988, 0.00012], [0.3, 0.4, 0.3], [0.2, 0.2, 0.6]])
FRAME = pd.DataFrame(WEIGHTS)
IDS = ["a", "b", "c", "d"]
STRONGEST = [("2", 0.7), ("0", 0.8), ("1", 0.4), ("2", 0.6)]


def assignments(content):
    table = file_of("id,text\n" + "".join(f"{id},On {id}\n" for id in IDS)).table
    return match(read_matrix(file_of(content)), DocumentRows(table, 0, range(4), [range(4)]))


def labels(content):
    return [label for label, _ in read_matrix(file_of(content)).rows]


def mallet(names, order=range(4)):
    return "".join(f"{n}\t{names[i]}\t" + "\t".join(map(str, WEIGHTS[i])) + "\n" for n, i in enumerate(order))


SPARSE = (
    "#doc name topic proportion ...\n"
    "0\ta\t2\t0.7\t1\t0.2\t\n1\tb\t0\t0.8\t2\t1.2E-4\t\n2\tc\t1\t0.4\t\n3\td\t2\t0.6\t\n"
)


@pytest.mark.parametrize(
    "content",
    [
        saved(np.save, WEIGHTS),
        saved(np.savez, WEIGHTS),
        saved(np.savetxt, WEIGHTS),
        saved(np.savetxt, WEIGHTS, delimiter=",", header="weights"),
        FRAME.to_csv(),
        FRAME.to_csv(index=False),
        FRAME.to_csv(header=False),
        FRAME.to_csv(index=False, header=False, sep=";", decimal=","),
        FRAME.set_axis([3, 7, 19, 40]).to_csv(),
        FRAME.assign(dominant_topic=[2, 0, 1, 2]).to_csv(),
        FRAME.set_axis(IDS).rename_axis("id")[::-1].to_csv(),
        FRAME.set_axis(IDS)[::-1].to_csv(header=False),
        "Topics of 2024\n\n" + FRAME.assign(note="checked").to_csv(),
        mallet(IDS).replace("\n", "\t\n"),
        mallet(["no-name"] * 4),
        mallet(["0", "1", "2", "3"]),
        FRAME.assign(year=2024).to_csv(),
        "#doc name topic proportion ...\n" + mallet(IDS),
        mallet([f"file:/texts/{id}.txt" for id in IDS], order=[3, 1, 0, 2]),
        SPARSE,
        SPARSE.replace("\t", " "),
    ],
    ids=range(21),
)
def test_every_layout_gives_each_documents_strongest_topic(content):
    assert assignments(content) == STRONGEST


def test_a_header_names_the_topics():
    content = FRAME.set_axis(["Oil", "Owls", "Opera"], axis=1).to_csv(index=False)
    assert labels(content) == ["Opera", "Oil", "Owls", "Opera"]


def test_an_array_of_labels_is_taken_as_it_is():
    assert labels(saved(np.save, np.array([4, -1]))) == ["4", "-1"]


def test_one_hot_rows_are_not_mistaken_for_a_header_or_an_index():
    assert labels("0,1\n1,0\n0,1\n") == ["1", "0", "1"]


@pytest.mark.parametrize("save", [np.save, np.savetxt])
def test_flat_and_weak_rows_are_set_aside(save):
    table = file_of("text\na\nb\nc\n").table
    matrix = file_of(saved(save, np.array([[0.5, 0.5], [0.45, 0.55], [0.1, 0.9]])))
    corpus = read_corpus(table, Columns(), CorpusOptions({"lda": "x"}, min_probability=0.6), lambda _: matrix)
    assert {key: [document.text for document in found] for key, found in corpus.clusters.items()} == {
        (None, "1"): ["c"]
    }
    assert corpus.set_aside == {"no label": 1, "low probability": 1}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (saved(np.save, WEIGHTS[:3]), "3 rows and there are 4 documents"),
        (FRAME[:3].to_csv(index=False), "3 rows and there are 4 documents"),
        (saved(np.save, np.where(WEIGHTS == 0.4, np.inf, WEIGHTS)), "row 3: a weight is infinite"),
        (FRAME.to_csv().replace("0.4", "high"), "row 4: “high” is not"),
        (saved(np.save, np.array([{}] * 4)), "holds objects"),
        (saved(np.save, WEIGHTS[:, 0]), r"shape \(4,\)"),
        (FRAME.set_axis(IDS[:3], axis=1).assign(year=2024).to_csv(), "column 5 holds whole numbers"),
        (mallet(["a", "b", "c", "z"]), "names a document “z”"),
        (mallet(IDS).replace("\t0.6", ""), "row 4: the row has 4 cells"),
    ],
    ids=range(9),
)
def test_a_matrix_that_does_not_fit_is_refused(content, message):
    with pytest.raises(InputError, match=message):
        assignments(content)


def test_a_first_row_that_is_blank_but_for_a_one_is_no_header():
    assert labels(",1,\n0.8,,0.2\n,0.3,0.7\n") == ["1", "0", "2"]


def test_a_missing_first_weight_does_not_drop_its_topic():
    assert labels("nan,0.2,0.1\n0.8,0.1,0.1\n0.1,0.2,0.7\n") == ["1", "0", "2"]
