"""How well documents fit their clusters, by their embeddings."""

from collections.abc import Mapping
from dataclasses import dataclass

from ciphe.design import ClusterKey


@dataclass(frozen=True)
class Predictions:
    """A document's fit is its cosine to the centroid of the other documents in its cluster's pool."""

    model: str | None
    """The embedding model, or `None` for the researcher's own vectors."""
    clusters: Mapping[ClusterKey, float]
    """The mean fit of each cluster's pool, which is a random sample of a large cluster."""
    documents: Mapping[ClusterKey, Mapping[str, float]]
    """By id, the fit of each document in the pool or in the first round. Others may be absent."""
