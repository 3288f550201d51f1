"""How well documents fit their clusters, by their embeddings."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ciphe.design import ClusterKey


@dataclass(frozen=True)
class Predictions:
    """A document's fit is its cosine to the centroid of the other documents in its cluster's pool."""

    model: str | None
    """The embedding model, or `None` for the researcher's own vectors."""
    clusters: Mapping[ClusterKey, float]
    """The mean fit of each cluster's pool, which is a random sample of a large cluster.

    A cluster is absent, here and below, unless the model can read two of those documents."""
    documents: Mapping[ClusterKey, Mapping[str, float]]
    """By id, the fit of each document in the pool or in the first round. Others may be absent."""

    def to_json(self) -> dict[str, Any]:
        """Return plain values, which `from_json` reads."""
        clusters = [
            {**key._asdict(), "fit": fit, "documents": dict(self.documents.get(key, {}))}
            for key, fit in self.clusters.items()
        ]
        return {"model": self.model, "clusters": clusters}

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> "Predictions":
        """Return what `to_json` wrote. The caller checks values that come from outside."""
        rows = {ClusterKey(row["clustering"], row["cluster"]): row for row in values["clusters"]}
        return cls(
            values["model"],
            {key: row["fit"] for key, row in rows.items()},
            {key: row["documents"] for key, row in rows.items()},
        )
