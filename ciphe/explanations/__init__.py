"""Why clusters scored as they did.

`grouping` finds the participants who kept the same documents, `readings` makes those groups into a sample's
readings, `patterns` tests a cluster's samples together, with `meanings` of names and titles, and `kinds` and
`clusters` sum that up. `tallies`, `conditions` and `sensitivity` look at the other
answers, the instruction sets, and the effect of screening.
"""

from ciphe.explanations.clusters import ClusterExplanation, explain
from ciphe.explanations.conditions import ConditionDifference, compare_conditions
from ciphe.explanations.kinds import Kind
from ciphe.explanations.readings import Reading, SampleExplanation
from ciphe.explanations.sensitivity import ScreeningChoice, compare_screening
from ciphe.explanations.tallies import RatingTally, tally_categories, tally_names, tally_ratings

__all__ = [
    "ClusterExplanation",
    "ConditionDifference",
    "Kind",
    "RatingTally",
    "Reading",
    "SampleExplanation",
    "ScreeningChoice",
    "compare_conditions",
    "compare_screening",
    "explain",
    "tally_categories",
    "tally_names",
    "tally_ratings",
]
