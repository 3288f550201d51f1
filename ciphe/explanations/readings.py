"""A sample's readings: groups of participants who kept the same documents, and what they called them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ciphe.explanations.grouping import find_groups
from ciphe.judgments import Judgment

MIN_JUDGMENTS = 3
"""With fewer, a shared reading cannot be told from chance."""


@dataclass(frozen=True)
class Reading:
    """One way to read a sample: the documents that a group of participants kept."""

    documents: tuple[str, ...]
    """Those that its participants kept, apart from slips."""
    outliers: tuple[str, ...]
    """The rest of the sample."""
    judgments: tuple[Judgment, ...]
    share: float
    """Of the sample's judgments."""
    name: str | None
    """The most central of its participants' names."""


@dataclass(frozen=True)
class SampleExplanation:
    """A sample's judgments and the readings found among them."""

    judgments: tuple[Judgment, ...]
    exclusions: dict[str, int]
    """How many of the judgments excluded each document, by id."""
    readings: tuple[Reading, ...]
    """Largest first."""

    @property
    def label(self) -> str | None:
        """What the judgments call this sample."""
        return self.judgments[0].sample

    @property
    def unmatched(self) -> list[Judgment]:
        """The judgments that follow no reading."""
        matched = {id(judgment) for reading in self.readings for judgment in reading.judgments}
        return [judgment for judgment in self.judgments if id(judgment) not in matched]


def explain_sample(
    judgments: Sequence[Judgment], central_name: Callable[[Sequence[Judgment]], str | None]
) -> SampleExplanation:
    """Find the readings among judgments that were all shown the same documents."""
    ids = sorted(set(judgments[0].shown))
    kept = np.array([[document not in j.excluded for document in ids] for j in judgments])
    groups = find_groups(kept) if len(judgments) >= MIN_JUDGMENTS else []
    readings = []
    for pattern, members in groups:
        theirs = tuple(judgments[member] for member in members)
        documents = tuple(document for document, keeps in zip(ids, pattern, strict=True) if keeps)
        outliers = tuple(document for document in ids if document not in documents)
        readings.append(Reading(documents, outliers, theirs, len(theirs) / len(kept), central_name(theirs)))
    exclusions = dict(zip(ids, (~kept).sum(axis=0).tolist(), strict=True))
    return SampleExplanation(tuple(judgments), exclusions, tuple(readings))
