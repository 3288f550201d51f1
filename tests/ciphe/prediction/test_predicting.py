import json
from dataclasses import replace

import numpy as np
import pytest

from ciphe import embeddings
from ciphe.design import VECTOR_TYPE, ClusterKey, Corpus, Document, Sample
from ciphe.name_models import MULTILINGUAL_MODEL
from ciphe.prediction import pools
from ciphe.prediction.predicting import ENGLISH_MODEL, predict
from ciphe.prediction.predictions import Predictions
from ciphe.settings import DesignSettings, Settings

A, B = ClusterKey(None, "a"), ClusterKey(None, "b")
SETTINGS = Settings("news")
BIRDS = ["The robin sings at dawn.", "Sparrows nest under roofs.", "An owl hunts mice at night."]
RUSSIAN = ["Воробьи вьют гнёзда под крышей.", "Сова охотится ночью.", "Ласточки улетают на юг."]


def corpus_of(**clusters):
    return Corpus(
        {
            ClusterKey(None, label): [Document(f"{label}{n}", "", text) for n, text in enumerate(texts)]
            for label, texts in clusters.items()
        }
    )


def with_vectors(corpus, **vectors):
    return replace(corpus, vectors={id: np.array(v, VECTOR_TYPE).tobytes() for id, v in vectors.items()})


def test_fit_is_the_cosine_to_the_centroid_of_the_others():
    found = predict(with_vectors(corpus_of(a="xyz"), a0=[1, 0], a1=[1, 0], a2=[0, 1]), SETTINGS)
    assert found == Predictions(None, {A: 0.4714}, {A: {"a0": 0.7071, "a1": 0.7071, "a2": 0}})
    assert Predictions.from_json(json.loads(json.dumps(found.to_json()))) == found


def test_a_shown_document_outside_the_pool_gets_a_fit_and_changes_no_other(monkeypatch):
    monkeypatch.setattr(pools, "MOST", 2)
    corpus = corpus_of(a="xyz")
    [outside] = {"a0", "a1", "a2"} - {document.id for document in pools.pools(corpus.clusters)[A]}
    corpus = with_vectors(corpus, **{"a0": [1, 0], "a1": [1, 0], "a2": [1, 0], outside: [0, 1]})
    alone, shown = predict(corpus, SETTINGS), predict(corpus, SETTINGS, [Sample(*A, "1", (outside,))])
    assert shown.clusters == alone.clusters == {A: 1}
    assert outside not in alone.documents[A]
    assert shown.documents[A] == {**alone.documents[A], outside: 0}


@pytest.mark.parametrize(
    ("texts", "model"),
    [
        ([*BIRDS, "The bank raised its interest rate."], ENGLISH_MODEL),
        ([*RUSSIAN, "Банк повысил процентную ставку."], MULTILINGUAL_MODEL),
    ],
)
def test_the_intruder_fits_least_and_a_second_run_needs_no_model(texts, model, monkeypatch):
    found = predict(corpus_of(a=texts), SETTINGS)
    assert found.model == model
    assert min(found.documents[A], key=found.documents[A].get) == "a3"
    monkeypatch.setattr(embeddings, "_encode", None)
    monkeypatch.setattr(embeddings, "_load", None)
    assert predict(corpus_of(a=texts), SETTINGS) == found


def test_texts_that_the_model_cannot_read_have_no_prediction():
    found = predict(corpus_of(a=[*BIRDS, "", "🙂🙂"], b=[*RUSSIAN[:2], "Stocks fell."]), SETTINGS)
    assert {key: set(fits) for key, fits in found.documents.items()} == {A: {"a0", "a1", "a2"}}
    assert predict(corpus_of(a=["", "…", "🙂"]), SETTINGS) == Predictions(ENGLISH_MODEL, {}, {})


def test_identical_texts_fit_alike():
    assert set(predict(corpus_of(a=BIRDS[:1] * 3), SETTINGS).documents[A].values()) == {1}


def test_clusters_that_the_design_leaves_out_are_not_embedded():
    settings = Settings("news", design=DesignSettings(clusters=("b",), documents_per_sample=3))
    assert list(predict(corpus_of(a=BIRDS, b=BIRDS), settings).clusters) == [B]


def test_a_long_run_shows_its_progress(monkeypatch, capsys):
    monkeypatch.setattr(embeddings, "_BATCH", 2)
    predict(corpus_of(a=BIRDS), SETTINGS)
    assert "Embedding the documents: 100%" in capsys.readouterr().err
