"""From judgments to scores.

`selection` picks the judgments that count, `table` lays them out as arrays, `metrics` and `reliability`
measure them, `intervals` and `comparison` say how sure the measures are, and `engine` joins these
into the values of `scores`. `model_choice` picks the model for the names, and `corpus_coverage` says how
much of the corpus a score speaks for. `estimated` sets the mixed model's estimate beside them.
"""

from ciphe.scoring.engine import score
from ciphe.scoring.scores import (
    COMPARED,
    ESTIMATE,
    LABELS,
    METRICS,
    ClusteringScores,
    ClusterScores,
    Difference,
    Estimate,
    Scores,
)

__all__ = [
    "COMPARED",
    "ESTIMATE",
    "LABELS",
    "METRICS",
    "ClusterScores",
    "ClusteringScores",
    "Difference",
    "Estimate",
    "Scores",
    "score",
]
