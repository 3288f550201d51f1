"""Which documents are embedded: all of a small cluster, and a random sample of a large one."""

import heapq
from collections import Counter
from collections.abc import Mapping, Sequence
from hashlib import blake2b

from ciphe.design import ClusterKey, Document

PER_CLUSTERING = 6000
FEWEST, MOST = 30, 300
"""Of one cluster."""


def pools(clusters: Mapping[ClusterKey, Sequence[Document]]) -> dict[ClusterKey, Sequence[Document]]:
    """Return each cluster's pool. One random order serves all clusterings, so that their pools overlap."""
    counts = Counter(key.clustering for key in clusters)
    found: dict[ClusterKey, Sequence[Document]] = {}
    for key, documents in clusters.items():
        size = min(max(PER_CLUSTERING // counts[key.clustering], FEWEST), MOST)
        found[key] = documents if len(documents) <= size else heapq.nsmallest(size, documents, key=rank)
    return found


def rank(document: Document) -> bytes:
    """Return a document's place in the random order, which follows from its id alone."""
    return blake2b(document.id.encode(errors="replace"), digest_size=8).digest()
