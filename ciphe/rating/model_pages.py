"""The pages of a study as a language model is asked them."""

import hashlib
import json
import random
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ciphe.design import ClusterKey, Design, Document, Sample, SampleKey


class ModelPage(NamedTuple):
    """Some documents under one condition."""

    condition: str
    documents: Sequence[Document]
    samples: Sequence[Sample]
    """Those that show these documents: several, if clusterings drew the same ones."""

    def shuffled(self, repeat: int) -> list[Document]:
        """Return the documents in a random order, which is always the same for this page and repeat."""
        ids = [document.id for document in self.documents]
        shuffler = random.Random(json.dumps([self.condition, ids, repeat]))
        return shuffler.sample(self.documents, len(self.documents))


def pages_of(design: Design, documents: Mapping[str, Document]) -> dict[str, ModelPage]:
    """Return the pages of all rounds without controls, by a digest of their condition and documents.

    A reply that is stored under the digest can never pass for one to other documents or texts. Every
    cluster's first page comes before any second one, so that a run which ends early has them all.
    """
    seated = {(id, seat.condition) for seat in design.seats.values() for id in seat.samples}
    samples: defaultdict[tuple[str, tuple[str, ...]], dict[SampleKey, Sample]] = defaultdict(dict)
    for id, condition in sorted(seated):
        if not (sample := design.samples[id]).control:
            samples[condition, tuple(sorted(sample.documents))].setdefault(sample.key, sample)

    ranked, seen = [], Counter[ClusterKey]()
    for (condition, ids), same in samples.items():
        page = ModelPage(condition, [documents[id] for id in ids], list(same.values()))
        cluster = ClusterKey(page.samples[0].clustering, page.samples[0].cluster)
        seen[cluster] += 1
        ranked.append((seen[cluster], page))
    return {_digest(page): page for _, page in sorted(ranked, key=lambda pair: pair[0])}


def _digest(page: ModelPage) -> str:
    return hashlib.sha256(json.dumps([page.condition, page.documents]).encode()).hexdigest()
