import json

import pandas as pd
import pytest

from ciphe.adapters.documents.corpus import read_corpus
from ciphe.adapters.documents.document_files import table_of
from ciphe.adapters.documents.layout import Columns, CorpusOptions
from ciphe.design import ClusterKey, Document
from ciphe.errors import InputError
from tests.adapters.tables.builders import file_of, workbook

FRAME = pd.DataFrame(
    {"title": ["Oil", "Gas", "Owls"], "text": ["On oil", "On gas", "On owls"], "label": [3.0, 3.0, 7.0]}
)
EXPECTED = {
    ClusterKey(None, "3"): [Document("0", "Oil", "On oil"), Document("1", "Gas", "On gas")],
    ClusterKey(None, "7"): [Document("2", "Owls", "On owls")],
}


def read(content, columns=None, **options):
    return read_corpus(table_of(file_of(content)), columns or Columns(), CorpusOptions(**options), file_of)


def members(corpus):
    return {key.cluster: [document.id for document in found] for key, found in corpus.clusters.items()}


@pytest.mark.parametrize(
    "content",
    [
        FRAME.to_csv(),
        FRAME.to_csv(index=False, sep=";", decimal=","),
        FRAME.rename(columns={"title": "Headline", "text": "BODY", "label": "Cluster ID"}).to_csv(sep="\t"),
        workbook([list(FRAME.columns), *FRAME.to_numpy().tolist()]),
        *(FRAME.to_json(orient=orient) for orient in ("columns", "records", "index", "split", "table")),
        FRAME.to_json(orient="records", lines=True),
        json.dumps(FRAME.to_dict("list")),
        json.dumps({"model": "lda", "documents": FRAME.to_dict("records")}),
    ],
    ids=range(12),
)
def test_every_shape_of_a_table_gives_the_same_corpus(content):
    assert read(content).clusters == EXPECTED


@pytest.mark.parametrize("save", [pd.DataFrame.to_csv, pd.DataFrame.to_json])
def test_a_saved_index_gives_the_ids(save):
    assert members(read(save(FRAME.set_axis([40, 5, 12])))) == {"3": ["40", "5"], "7": ["12"]}


def test_bertopics_table_needs_no_settings_and_its_name_is_never_a_title():
    long = "word " * 40
    rows = [
        ["", "label", "Document", "Topic", "Name"],
        [0, "x", long, 0, "0_secret"],
        [1, "x", "Noise", -1, "-1_the"],
    ]
    corpus = read(rows)
    assert corpus.clusters == {ClusterKey(None, "0"): [Document("0", "word " * 17 + "word…", long.strip())]}
    assert corpus.set_aside == {"outlier": 1}


def test_what_cannot_be_shown_is_set_aside_and_counted():
    rows = [
        ["007", "a", 1],
        ["b", "a", 1],
        ["c", " ", 1],
        ["d", "d", -1.0],
        ["e", "e", "−3"],
        ["f", "f", ""],
        ["g", "g", "NA"],
    ]
    corpus = read([["id", "text", "label"], *rows])
    assert members(corpus) == {"1": ["007"]}
    assert corpus.set_aside == {"duplicate": 1, "empty text": 1, "outlier": 2, "no label": 2}


def test_labels_saved_by_numpy_or_a_database_make_no_cluster_of_outliers_or_blanks():
    labels = [f"{12:.18e}", f"{-1:.18e}", "NULL", "N/A", "1e5"]
    corpus = read([["text", "label"], *([f"text {n}", label] for n, label in enumerate(labels))])
    assert (members(corpus), corpus.set_aside) == ({"12": ["0"], "1e5": ["4"]}, {"outlier": 1, "no label": 2})


def test_a_duplicate_has_the_same_title_as_well_as_the_same_text():
    corpus = read([["title", "text", "label"], ["A", "x", 1], ["B", "x", 1], ["A", "x", 2]])
    assert (members(corpus), corpus.set_aside) == ({"1": ["0", "1"]}, {"duplicate": 1})


def test_labels_that_only_look_alike_stay_apart():
    labels = ["1.1", "1.10", "01", "1", "1,000", "-10"]
    assert list(members(read([["text", "label"], *([f"on {x}", x] for x in labels)]))) == labels


def test_named_outliers_replace_the_usual_ones():
    assert members(read([["text", "label"], ["a", -1], ["b", 0]], outliers=("0",))) == {"-1": ["0"]}


def test_documents_below_the_least_probability_are_set_aside():
    corpus = read([["text", "topic", "Probability"], ["a", 1, 0.5], ["b", 1, 0.49]], min_probability=0.5)
    assert (members(corpus), corpus.set_aside) == ({"1": ["0"]}, {"low probability": 1})


def test_several_label_columns_are_several_clusterings_of_the_same_documents():
    corpus = read([["text", "a", "b"], ["x", 1, 1], ["y", 1, -1]], Columns(label={"lda": "a", "bert": "b"}))
    assert {key: len(found) for key, found in corpus.clusters.items()} == {("lda", "1"): 2, ("bert", "1"): 1}
    assert corpus.set_aside == {"outlier in bert": 1}


def test_a_column_of_names_for_the_same_clusters_is_no_rival():
    assert list(members(read([["text", "label", "topic"], ["x", "Oil", 1], ["y", "Owls", 2]]))) == ["1", "2"]


@pytest.mark.parametrize(
    ("content", "columns", "message"),
    [
        ("text,label,cluster\nx,a,1\ny,a,2\n", None, "both “cluster” and “label”"),
        ("words,label\nx,1\n", None, "usual name for the text. Its columns are “words”, “label”"),
        ("text,kind\nx,1\n", None, "usual name for the label"),
        ("words,label\nx,1\n", Columns(text="wrods"), "did you mean “words”"),
        (
            "id,text,label\n1,x,1\n\n1,y,1\n",
            None,
            "row 4: the id “1” is also that of another document, in row 2",
        ),
        ("text,label\n", None, "no documents"),
        ("text,label\nx,-1\n", None, r"every document was set aside \(outlier: 1\)"),
        ("text,a,b\nx,1,1\n", Columns(label={"baseline": "a", "b": "b"}), "“baseline” is taken"),
        ('{"text": ["a", "b"], "label": [1]}', None, "text has 2, label has 1"),
        ('[{"text": "a", "label": 1}, 7]', None, "row 2: a document must be an object"),
        ('[{"text": "a", "label": [1, 2]}]', None, "row 1: .* one label"),
    ],
)
def test_unusable_documents_are_refused_with_the_cause(content, columns, message):
    with pytest.raises(InputError, match=message):
        read(content, columns)


def test_the_reference_corpus_reads_whole(shared):
    corpus = read((shared / "corpus/documents.csv").read_bytes())
    assert (len(corpus.clusters), sum(map(len, corpus.clusters.values()))) == (28, 1966)
