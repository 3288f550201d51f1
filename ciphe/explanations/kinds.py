"""The kind of a cluster, told from its samples' readings. docs/report.md gives the rules in words."""

from collections.abc import Sequence
from enum import StrEnum
from itertools import combinations
from statistics import fmean

from ciphe.explanations.readings import MIN_JUDGMENTS, SampleExplanation

FEW_JUDGMENTS = 10
"""With fewer, a cluster may well have a reading that does not show."""
RANDOM_COVERAGE = 0.25
"""The share of participants who follow a reading, below which a cluster may be random."""
RANDOM_ALPHA = 0.2
NEXT_TO_NOTHING_KEPT = 0.2
RANDOM_KEPT = 0.7
"""Above the 0.53 to 0.60 of the paper's random cluster, by about the error of such a score."""
SPLIT_OVERLAP = 0.2
SPLIT_SIDE = 0.25
SPLIT_SAMPLES = 0.25
"""Low, since five people often happen to take the same side."""
AMBIGUOUS_DISSENT = 0.16
"""The mean share of participants who are in the minority on a document."""
RIVAL_SHARE = 0.25
CLEAN_OUTLIERS = 0.05
DILUTED_OUTLIERS = 0.25


class Kind(StrEnum):
    """What sort of cluster the answers show, from best to worst."""

    CLEAN = "clean"
    OUTLIERS = "clean with outliers"
    AMBIGUOUS = "ambiguous"
    DILUTED = "diluted"
    SPLIT = "split"
    RANDOM = "no better than random"
    UNKNOWN = "too few answers"


def kind_of(samples: Sequence[SampleExplanation], alpha: float) -> Kind:
    """Classify a cluster by its samples' readings, and by Krippendorff's `alpha` for the same judgments."""
    samples = [sample for sample in samples if len(sample.judgments) >= MIN_JUDGMENTS]
    if not samples:
        return Kind.UNKNOWN

    # The share of participants who excluded each document.
    rates = [count / len(sample.judgments) for sample in samples for count in sample.exclusions.values()]
    coverage = fmean([sum(reading.share for reading in sample.readings) for sample in samples])
    if coverage < RANDOM_COVERAGE:
        if sum(len(sample.judgments) for sample in samples) < FEW_JUDGMENTS:
            return Kind.UNKNOWN
        # People may agree on which documents fit best, yet each draw the line elsewhere.
        kept = 1 - fmean(rates)
        by_chance = kept < NEXT_TO_NOTHING_KEPT or (kept <= RANDOM_KEPT and alpha < RANDOM_ALPHA)
        return Kind.RANDOM if by_chance else Kind.AMBIGUOUS
    if fmean([is_split(sample) for sample in samples]) >= SPLIT_SAMPLES:
        return Kind.SPLIT
    dissent = fmean([min(rate, 1 - rate) for rate in rates])
    rivalled = fmean(
        [sum(reading.share for reading in sample.readings[1:]) >= RIVAL_SHARE for sample in samples]
    )
    if dissent > AMBIGUOUS_DISSENT or rivalled >= 0.5:
        return Kind.AMBIGUOUS
    outliers = fmean([rate > 0.5 for rate in rates])
    if outliers > DILUTED_OUTLIERS:
        return Kind.DILUTED
    return Kind.OUTLIERS if outliers > CLEAN_OUTLIERS else Kind.CLEAN


def is_split(sample: SampleExplanation) -> bool:
    """Whether two sizeable readings have next to no documents in common."""
    sides = [
        set(r.documents) for r in sample.readings if len(r.documents) >= SPLIT_SIDE * len(sample.exclusions)
    ]
    return any(len(a & b) <= SPLIT_OVERLAP * min(len(a), len(b)) for a, b in combinations(sides, 2))
