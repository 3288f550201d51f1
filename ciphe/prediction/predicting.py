"""Working out how well each document fits its cluster, from the embeddings of a pool of its documents."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from ciphe import embeddings
from ciphe.design import VECTOR_TYPE, ClusterKey, Corpus, Document, Sample
from ciphe.errors import CipheError
from ciphe.languages import in_english
from ciphe.name_models import MULTILINGUAL_MODEL
from ciphe.prediction.pools import pools, rank
from ciphe.prediction.predictions import Predictions
from ciphe.sampling import chosen_clusters
from ciphe.settings import Settings

ENGLISH_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
CHARACTERS = 300
"""Of each document. Longer openings take up to three times as long, and follow real people no better."""
LANGUAGE_SAMPLE = 100
DECIMALS = 4

Vector = NDArray[np.floating]


def predict(corpus: Corpus, settings: Settings, shown: Iterable[Sample] = ()) -> Predictions:
    """Return the fit of the documents in each cluster's pool, and of those in the `shown` samples.

    Clusters that `[design] clusters` leaves out are not embedded.
    Raises `CipheError` if some text is not in the cache and the model cannot be loaded.
    """
    pooled = pools(corpus.clusters)
    if settings.design.clusters is not None:
        sizes = {key: len(its) for key, its in corpus.clusters.items()}
        pooled = {key: pooled[key] for key in chosen_clusters(sizes, settings.design, [])}
    wanted = with_shown(corpus, pooled, shown)
    by_id = {document.id: document for its in wanted.values() for document in its}
    vectors: dict[str, Vector]
    if (own := corpus.vectors) is not None:
        model, vectors = None, {id: np.frombuffer(own[id], VECTOR_TYPE) for id in by_id if id in own}
    else:
        texts = {id: _opening(document, settings) for id, document in by_id.items()}
        model = settings.prediction.model or _model_for(pooled, texts, settings)
        try:
            vectors = _embedded(texts, model)
        except CipheError as error:
            raise CipheError(
                f"The documents could not be embedded. {str(error).rstrip('.')}. Without a network, give "
                "your own vectors, or a model's folder as `model` under [prediction]."
            ) from error

    clusters, documents = {}, {}
    for key, its in wanted.items():
        ids = [document.id for document in its if document.id in vectors]
        size = sum(document.id in vectors for document in pooled[key])
        if size > 1:
            fits = _fits(np.array([vectors[id] for id in ids], float), size)
            clusters[key] = round(float(fits[:size].mean()), DECIMALS)
            documents[key] = dict(zip(ids, fits.round(DECIMALS).tolist(), strict=True))
    return Predictions(model, clusters, documents)


def with_shown(
    corpus: Corpus, pooled: Mapping[ClusterKey, Sequence[Document]], shown: Iterable[Sample]
) -> dict[ClusterKey, list[Document]]:
    """Return each cluster's pool, followed by its other documents that are shown."""
    ids: defaultdict[ClusterKey, set[str]] = defaultdict(set)
    for sample in shown:
        ids[ClusterKey(sample.clustering, sample.cluster)].update(sample.documents)
    wanted = {key: list(pool) for key, pool in pooled.items()}
    for key, its in wanted.items():
        if others := ids[key] - {document.id for document in its}:
            its += [document for document in corpus.clusters[key] if document.id in others]
    return wanted


def _opening(document: Document, settings: Settings) -> str:
    """Return the start of what a page shows of a document, which is all that a stored corpus keeps."""
    text = " ".join(document.text[: min(CHARACTERS, settings.survey.text_length)].split())
    if not text.startswith(document.title.removesuffix("…")):
        text = f"{document.title}. {text}"
    return text[:CHARACTERS]


def _model_for(
    pooled: Mapping[ClusterKey, Sequence[Document]], texts: Mapping[str, str], settings: Settings
) -> str:
    documents = {document for pool in pooled.values() for document in pool}
    sample = [texts[document.id] for document in heapq.nsmallest(LANGUAGE_SAMPLE, documents, key=rank)]
    return ENGLISH_MODEL if in_english(sample, settings.survey.language) else MULTILINGUAL_MODEL


def _embedded(texts: Mapping[str, str], model: str) -> dict[str, Vector]:
    """Return unit vectors by id, leaving out the texts that the model cannot read, which all look alike."""
    if model == ENGLISH_MODEL:  # It has tokens for other alphabets, but knows none of their words.
        readable = list(map(embeddings.in_latin_letters, texts.values()))
    else:
        readable = embeddings.readable(list(texts.values()), model)
    ids = [id for id, known in zip(texts, readable, strict=True) if known]
    vectors = embeddings.embed([texts[id] for id in ids], model, progress="Embedding the documents")
    return dict(zip(ids, vectors, strict=True))


def _fits(vectors: Vector, pool: int) -> Vector:
    """Return each unit vector's cosine to the centroid of the others among the first `pool` of them."""
    others = np.tile(vectors[:pool].sum(axis=0), (len(vectors), 1))
    others[:pool] -= vectors[:pool]
    lengths = np.maximum(np.linalg.norm(others, axis=1), 1e-9)
    return np.asarray(np.einsum("ij,ij->i", vectors, others) / lengths)
