"""The ways in which topic models and clustering tools save their results."""

import gzip
import json
import pickle

import numpy as np
import pandas as pd
import pytest

from ciphe.adapters.study_file import read_uploaded_study
from ciphe.errors import InputError
from tests.adapters.documents.builders import (
    DOCUMENTS,
    GROUPS,
    IDS,
    LABELLED,
    SHUFFLED,
    TEXTS,
    THETA,
    TOPICS,
    WEIGHTS,
    as_file,
    groups,
    mallet,
    pairs,
    r_table,
    read,
    saved,
    without,
)
from tests.adapters.tables.builders import file_of, workbook

PAIRS = [pairs(row) for row in range(12)]
BLANKS = THETA.where(THETA > 0.1)
LONE = THETA.where(THETA > 0.5)
LONG = pd.DataFrame(
    [(IDS[row], TEXTS[row], topic + 1, WEIGHTS[row, topic]) for topic in range(3) for row in SHUFFLED],
    columns=["document", "text", "topic", "gamma"],
)
GAMMA = LONG.drop(columns="text")
NUMBERED = GAMMA.assign(document=[IDS.index(id) + 1 for id in GAMMA.document])
PATHS = [f"C:\\My texts\\{id}.txt" for id in IDS]


def headed(stem, frame=THETA):
    return frame.set_axis([f"{stem}{number}" for number in (1, 2, 3)], axis=1)


MAKE_DT = pd.concat([pd.DataFrame({"docnum": range(1, 13)}), headed("Topic")], axis=1)
WITH_META = MAKE_DT.assign(year=2020, treated=[0, 1] * 6, rating=0.5, party=["Left", "Right"] * 6)

MATRICES = {
    "gensim blanks": BLANKS,
    "gensim blanks with an index": BLANKS.to_csv(),
    "gensim blanks without a header": BLANKS.to_csv(index=False, header=False),
    "gensim one weight a row": LONE,
    "gensim one weight a row without a header": LONE.to_csv(index=False, header=False),
    "gensim topics as they first occur": BLANKS[[2, 0, 1]],
    "gensim topics as they first occur with an index": BLANKS[[2, 0, 1]].to_csv(),
    "gensim with a separator at the end": "sep=,\n" + BLANKS.to_csv(index=False).replace("\n", ",\n"),
    "gensim NaN": BLANKS.to_csv(na_rep="NaN", sep="\t"),
    "gensim NaN in NumPy": saved(np.save, BLANKS.to_numpy()),
    "gensim NaN in savetxt": saved(np.savetxt, BLANKS.to_numpy()),
    "gensim in a workbook": workbook(
        [[0, 1, 2], *BLANKS.astype(object).where(THETA > 0.1, None).to_numpy().tolist()]
    ),
    "gensim printed": "\n".join(map(str, PAIRS)),
    "gensim printed by NumPy 2": "\n".join(str([(t, np.float32(w)) for t, w in own]) for own in PAIRS),
    "gensim pairs in cells": pd.DataFrame(PAIRS).to_csv(),
    "gensim lists in a column": DOCUMENTS[["id"]].assign(topics=PAIRS).iloc[SHUFFLED],
    "gensim pairs in JSON": json.dumps(PAIRS, indent=1),
    "gensim dicts in JSON": json.dumps([dict(own) for own in PAIRS]),
    "JSON rows": json.dumps(WEIGHTS.tolist()),
    "JSON by column": THETA.set_axis(IDS).iloc[SHUFFLED].to_json(),
    "JSON split": THETA.set_axis(IDS).iloc[SHUFFLED].to_json(orient="split"),
    "Parquet": headed("topic_").set_axis(IDS).iloc[SHUFFLED].to_parquet(),
    "gzip": gzip.compress(mallet(IDS).encode()),
    "percentages": (THETA * 100).round().map("{:.0f}%".format),
    "log weights with blanks": np.log(BLANKS),
    "write.csv": r_table(headed("V")),
    "write.csv with names": r_table(headed("X").set_axis(IDS).iloc[SHUFFLED]),
    "write.csv with numbered topics": r_table(headed("")),
    "write.csv with NA": r_table(headed("V", BLANKS)),
    "write.csv2": r_table(headed("X"), ";", ","),
    "write.table": r_table(headed("V"), " ", corner=False),
    "write.table with tabs": r_table(headed("").set_axis(IDS).iloc[SHUFFLED], "\t", corner=False),
    "write.table unquoted": r_table(headed("V", BLANKS), " ", corner=False).replace('"', ""),
    "write.table unquoted with numbered topics": r_table(headed(""), " ", corner=False).replace('"', ""),
    "write.table with decimal commas": r_table(headed("V"), " ", ",", corner=False),
    "write.table without a header": r_table(headed("V"), " ").split("\n", 1)[1],
    "make.dt": r_table(MAKE_DT),
    "make.dt by fwrite": MAKE_DT,
    "make.dt with meta": r_table(WITH_META),
    "make.dt by write.csv2": r_table(WITH_META, ";", ","),
    "R's vector of labels": r_table(pd.DataFrame({"x": TOPICS}, IDS).iloc[SHUFFLED]),
    "labels by id": LABELLED[["id", "topic"]].iloc[SHUFFLED],
    "labels by savetxt": saved(np.savetxt, TOPICS),
    "labels as floats in NumPy": saved(np.save, np.array(TOPICS, float)),
    "labels from pandas": pd.Series(TOPICS).to_csv(),
    "tidytext": GAMMA,
    "tidytext by write.csv": r_table(GAMMA),
    "tidytext by write.csv2": r_table(GAMMA, ";", ","),
    "tidytext by write.table": r_table(GAMMA, " ", corner=False),
    "tidytext of stm": r_table(NUMBERED),
    "tidytext filtered": GAMMA[GAMMA.gamma > 0.1],
    "tidytext's strongest": NUMBERED[NUMBERED.gamma > 0.5],
    "tidytext in Parquet": GAMMA.to_parquet(),
    "long without a header": GAMMA.to_csv(index=False, header=False),
    "long with other headings": r_table(GAMMA.set_axis(["story", "Topic", "Weight"], axis=1)),
    "R's melt": r_table(NUMBERED.set_axis(["Var1", "Var2", "value"], axis=1)),
    "pandas' melt": headed("Topic").reset_index().melt("index").to_csv(),
    "desktop tool": "docId,filename,toptopics...\n" + mallet(PATHS, sparse=True, separator=","),
    "desktop tool, older": "docId,filename,top topics and contribution to doc ...\r\n"
    + mallet(PATHS, sparse=True, separator=",").replace("\n", ",,,\r\n"),
    "desktop tool, decimal commas": "docId;filename;toptopics...\n"
    + mallet(IDS, sparse=True, separator=";").replace(".", ","),
    "desktop tool, every topic": "docId,filename,0 fruit pie,1 tool shed,2 band hall\n"
    + mallet(PATHS, separator=","),
}


@pytest.mark.parametrize("matrix", MATRICES.values(), ids=MATRICES)
def test_every_kind_of_matrix_gives_the_three_groups(matrix):
    assert groups(read(DOCUMENTS, matrix)) == GROUPS


@pytest.mark.parametrize("row", [0, 5, 11])
@pytest.mark.parametrize("options", [{"index": False}, {"index": False, "header": False}, {}])
def test_a_row_of_blanks_is_a_document_without_a_topic_and_shifts_no_other(row, options):
    corpus = read(DOCUMENTS, BLANKS.drop(row).reindex(range(12)).to_csv(**options))
    assert (groups(corpus), corpus.set_aside) == (without(TEXTS[row].split()[0]), {"no label": 1})


def test_a_long_matrix_is_limited_by_its_documents_and_not_by_its_rows():
    matrix = as_file(GAMMA, "matrix")
    matrix.allowance.rows = 20
    assert groups(read(DOCUMENTS, matrix)) == GROUPS
    matrix.allowance.rows = 10
    with pytest.raises(InputError, match="more than 10 rows"):
        read(DOCUMENTS, matrix)


def test_a_topic_that_first_occurs_far_down_is_kept():
    documents = pd.DataFrame({"text": [f"Text {n}" for n in range(200)]})
    corpus = read(documents, pd.DataFrame([{0: 0.6, 1: 0.4}] * 199 + [{0: 0.1, 2: 0.9}]))
    assert {key.cluster: len(its) for key, its in corpus.clusters.items()} == {"0": 199, "2": 1}


TABLES = {
    "long by text": LONG.drop(columns="document"),
    "long by id": LONG.rename(columns={"document": "id", "gamma": "probability"}),
    "long, the text given once": LONG.rename(columns={"document": "id"}).assign(
        text=[*LONG.text[:12], *[""] * 24]
    ),
    "long by write.csv2": r_table(LONG, ";", ","),
    "long with the names in document": LONG.rename(columns={"text": "body", "gamma": "weight"}),
    "long with numbers in document": LONG.assign(document=NUMBERED.document).rename(
        columns={"text": "abstract"}
    ),
    "long and filtered": LONG[LONG.gamma > 0.2],
    "long in JSON": LONG.to_json(orient="records"),
    "write.table": r_table(LABELLED, " ", corner=False),
    "write.table with tabs": r_table(LABELLED[["text", "topic"]], "\t", corner=False),
    "make.dt with the texts": r_table(WITH_META.assign(text=TEXTS, category="news")),
    "weights beside the texts": DOCUMENTS.join(BLANKS).to_json(orient="records", lines=True),
}


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_every_kind_of_table_gives_the_three_groups_and_counts_each_document_once(table):
    corpus = read(table)
    assert (groups(corpus), corpus.set_aside, corpus.size) == (GROUPS, {}, 12)


def test_a_long_table_still_has_duplicates_outliers_and_documents_without_a_topic():
    long = LONG.drop(columns="document")
    extra = [("Noise", 1, 0.2), ("Noise", -1, 0.8), ("Flat", 1, 0.5), ("Flat", 2, 0.5)]
    corpus = read(pd.concat([long, long[long.text == TEXTS[0]], pd.DataFrame(extra, columns=long.columns)]))
    assert (groups(corpus), corpus.unclustered, corpus.size) == (GROUPS, 2, 14)
    assert corpus.set_aside == {"duplicate": 1, "outlier": 1, "no label": 1}


def test_a_long_table_whose_weights_have_an_unusual_name_needs_it_named():
    long = LONG.rename(columns={"gamma": "Anteil"})
    with pytest.raises(InputError, match=r"several rows with different labels.*probability"):
        read(long)
    assert groups(read(long, probability="Anteil")) == GROUPS


def test_a_reviews_stars_do_not_make_a_duplicate_a_second_topic():
    again = LABELLED[:1].assign(topic=2, score=5)
    corpus = read(pd.concat([LABELLED.assign(score=3), again]))
    assert (groups(corpus), corpus.set_aside) == (GROUPS, {"duplicate": 1})


def study(corpus, *files):
    text = f'name = "s"\ndocuments = "d"\n{corpus}'
    return read_uploaded_study(file_of(text), list(map(as_file, files, "dm")))[1]


def test_the_least_probability_applies_to_a_long_tables_strongest_row():
    corpus = study("[corpus]\nmin_probability = 0.715", LONG)
    assert (groups(corpus), corpus.set_aside) == (without("Apple", "Anvil"), {"low probability": 2})


def test_a_long_table_can_be_compared_with_a_matrix_of_one_row_a_document():
    corpus = study('[columns]\nlabel = "topic"\n[corpus]\nmatrix = "m"', LONG, THETA.iloc[SHUFFLED])
    assert groups(corpus) == sorted(GROUPS * 2)


NOISY = [*TOPICS[:9], -1, -1, -1]
OUTLIERS = {
    "BERTopic": (DOCUMENTS.assign(Topic=NOISY), saved(np.save, WEIGHTS)),
    "BERTopic's names": (DOCUMENTS.assign(topic_name=[f"{n}_the_of" for n in NOISY]), THETA),
    "BERTopic's column for outliers": (
        DOCUMENTS.assign(Topic=NOISY),
        saved(np.save, np.c_[[0] * 12, WEIGHTS]),
    ),
    "HDBSCAN": (DOCUMENTS.assign(hdbscan=np.array(NOISY, float), label="news"), mallet(IDS)),
    "named topics": (DOCUMENTS.assign(cluster=NOISY), THETA.set_axis(["Fruit", "Tools", "Music"], axis=1)),
    "marked in the matrix": (DOCUMENTS, THETA.assign(Topic=NOISY)),
}


@pytest.mark.parametrize(("documents", "matrix"), OUTLIERS.values(), ids=OUTLIERS)
def test_outliers_stay_out_of_the_clusters_of_their_models_matrix(documents, matrix):
    corpus = read(documents, matrix)
    assert groups(corpus) == without("Date", "Drill", "Drum")
    assert (corpus.set_aside, corpus.unclustered) == ({"outlier": 3}, 3)


def test_another_models_outliers_take_nothing_from_a_matrix():
    corpus = read(DOCUMENTS.assign(Topic=[0, 5, 5, 7, 7, 0, 5, 0, 5, -1, -1, -1]), THETA)
    assert groups(corpus) == GROUPS
    assert corpus.notes == ("“Topic” has other clusters than matrix, so its outliers were not set aside.",)


def test_outliers_join_their_strongest_topic_when_the_study_says_that_there_are_none():
    corpus = study('[corpus]\nmatrix = "m"\noutliers = []', DOCUMENTS.assign(Topic=NOISY), THETA)
    assert groups(corpus) == GROUPS


@pytest.mark.parametrize(
    ("documents", "matrix", "message"),
    [
        (pickle.dumps(LABELLED), None, "pickle"),
        (DOCUMENTS, gzip.compress(pickle.dumps(WEIGHTS)), "pickle"),
        (DOCUMENTS, pd.concat([GAMMA, GAMMA]), "two weights for one topic"),
        (DOCUMENTS, GAMMA.assign(gamma=[*GAMMA.gamma[:-1], "high"]), "row 37: “high” is not"),
        (LONG.assign(gamma=[*LONG.gamma[:-1], "high"]), None, "row 37: “high” is not"),
        (DOCUMENTS[["id"]], THETA, "usual name for the text"),
        (NUMBERED, None, "usual name for the text"),
        (DOCUMENTS.assign(topics=PAIRS), None, "the label is a list"),
    ],
    ids=range(8),
)
def test_output_that_cannot_be_used_is_refused_with_the_cause(documents, matrix, message):
    with pytest.raises(InputError, match=message):
        read(documents, matrix)
