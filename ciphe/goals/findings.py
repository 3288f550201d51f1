"""What the answers so far say of a goal's question, and the record of a study's rounds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from ciphe.design import ClusterKey
from ciphe.estimation.estimates import Estimates


@dataclass(frozen=True)
class Finding:
    estimates: Estimates
    settled: bool
    """Whether the question's stopping rule is met."""
    undecided: Sequence[ClusterKey]
    """The clusters that still need answers. For "best", those of the clusterings that are in the running."""
    more_seats: int
    """About how many more participants would settle it, or 0 if it is settled."""
    winner: str | None = None
    """For "best", once settled. It is never a clustering that covers clearly less than another."""
    beaten: Sequence[str] = ()
    """For "best", the clusterings that get no more pages."""
    covers_less: Sequence[str] = ()
    """For "best", the clusterings that cannot win because they cover clearly less of the corpus."""
    weak: Mapping[ClusterKey, bool] = field(default_factory=dict)
    """For "weak", the likelier side of each judged cluster, even if it is undecided."""


@dataclass(frozen=True)
class Look:
    """An interim analysis: what the stopping rule saw once a round had been answered."""

    round: int
    judgments: int
    cost: float
    settled: bool
    undecided: int
    """How many clusters still needed answers."""
    margin: float | None
    """Of the widest interval of a cluster."""
    differences: Sequence[tuple[str, str, float, float, float]]
    """The two clusterings, and the estimate, low and high of the first minus the second."""

    def to_dict(self) -> dict[str, Any]:
        keys = ("first", "second", "estimate", "low", "high")
        return vars(self) | {"differences": [dict(zip(keys, each, strict=True)) for each in self.differences]}


class Stage(StrEnum):
    RUNNING = "running"
    SETTLED = "settled"
    OUT_OF_BUDGET = "out_of_budget"
    CLOSED = "closed"
    """The admin closed the study while a round still needed people."""

    @property
    def label(self) -> str:
        return self.replace("_", " ")


@dataclass(frozen=True)
class Course:
    """How a study with a goal has gone. Amounts are in pounds or dollars, with fees and controls."""

    stage: Stage
    place_cost: float
    """Of one participant."""
    cost: float
    """Of everyone who has finished, including those who were replaced."""
    looks: Sequence[Look] = ()
    currency: str | None = None
    """Such as "GBP", once Prolific has said."""
