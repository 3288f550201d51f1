import pytest

from ciphe.design import ClusterKey, Corpus
from tests.service.builders import corpus, make_study


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def study(db):
    return make_study(db)


@pytest.fixture
def two_models(db):
    first, second = list(corpus(4).clusters.values())[:2], list(corpus(4).clusters.values())[2:]
    clusters = {
        ClusterKey(model, label): documents
        for model, its in {"kmeans": first, "lda": second}.items()
        for label, documents in zip(["0", model], its, strict=True)
    }
    return make_study(db, documents=Corpus(clusters))
