"""A clustered corpus, and the samples and seats that a study draws from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

BASELINES = "baseline"
"""The clustering that holds the `BASELINE_CLUSTERS`."""
BASELINE_CLUSTERS = frozenset({"random", "split"})


class ClusterKey(NamedTuple):
    clustering: str | None
    """`None` when the study has a single clustering."""
    cluster: str


class SampleKey(NamedTuple):
    """What makes two pages the same sample."""

    clustering: str | None
    cluster: str
    documents: frozenset[str]


class Document(NamedTuple):
    id: str
    title: str
    text: str


@dataclass(frozen=True)
class Corpus:
    clusters: Mapping[ClusterKey, Sequence[Document]]
    set_aside: Mapping[str, int] = field(default_factory=dict)
    """How many documents were left out, by reason."""
    notes: Sequence[str] = ()
    """What the researcher should check about how the documents were read."""
    unclustered: int = 0
    """Usable documents that no clustering gave a cluster."""

    @property
    def size(self) -> int:
        """How many documents a clustering could have covered."""
        return len({document.id for its in self.clusters.values() for document in its}) + self.unclustered


@dataclass(frozen=True)
class Sample:
    """The documents of one page."""

    clustering: str | None
    cluster: str
    name: str
    """Tells a cluster's samples apart: "1", "2" and so on."""
    documents: tuple[str, ...]
    intruders: tuple[str, ...] = ()

    @property
    def control(self) -> bool:
        return bool(self.intruders)

    @property
    def key(self) -> SampleKey:
        return SampleKey(self.clustering, self.cluster, frozenset(self.documents))


@dataclass(frozen=True)
class Seat:
    """The work of one participant."""

    condition: str
    samples: tuple[int, ...]
    """The ids of its samples, controls last."""


@dataclass(frozen=True)
class Design:
    """A study's first round, as its settings draw it. Its samples and seats take ids from 0 up."""

    documents: Mapping[str, Document]
    """The sampled documents by id, their texts cut to the length that is shown."""
    samples: Sequence[Sample]
    seats: Sequence[Seat]
    cluster_sizes: Mapping[ClusterKey, int]
    """Of every cluster in the corpus, sampled or not."""
    notes: Sequence[str] = ()
    """What was set aside or reduced, as sentences for the researcher."""
    corpus_size: int | None = None
    """As `Corpus.size`, where it is known."""
