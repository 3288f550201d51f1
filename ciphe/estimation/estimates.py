"""What the mixed model is given, and what it returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ciphe.design import ClusterKey, SameAs
from ciphe.judgments import Judgment
from ciphe.machines.fits import Fits
from ciphe.prediction.predictions import Predictions


@dataclass(frozen=True)
class Evidence:
    judgments: Sequence[Judgment]
    """Those that count in the scores, of one condition or pooled, without controls, the earliest first."""
    sizes: Mapping[ClusterKey, int]
    """Of the clusters that the estimates speak for, judged or not. Imports may lack some or all."""
    predictions: Predictions | None = None
    covered: Mapping[ClusterKey, int] | None = None
    """The sizes of the clusters that those in `sizes` stand for, if they were drawn from more."""
    same_as: SameAs = field(default_factory=dict)
    """Copies are among the `sizes`, and have no judgments under their own names."""
    rater_fits: Fits = field(default_factory=dict)
    """A language model's answers, if they are to help the clusters' estimates."""

    @property
    def distinct(self) -> list[ClusterKey]:
        """The clusters that can be given pages: those of `sizes` that are no copies."""
        return [key for key in self.sizes if key not in self.same_as]

    @property
    def people(self) -> int:
        return len({j.participant for j in self.judgments})


class Interval(NamedTuple):
    """An estimate with its 95% interval."""

    estimate: float
    low: float
    high: float

    @property
    def margin(self) -> float:
        """Half of the interval's width."""
        return (self.high - self.low) / 2


class Support(NamedTuple):
    """What one cluster's estimate rests on, which the stopping rules read."""

    judgments: int
    direct: float
    """Its own answers' mean, adjusted for who gave them and which documents they saw, but not shrunk."""
    own_variance: float
    """The part of the direct estimate's error that more pages of this cluster would reduce."""
    shared_variance: float
    """The part that it shares with other clusters, which only more people reduce."""
    posterior_variance: float
    """Of the shrunken estimate, with the shared part."""


@dataclass(frozen=True)
class Estimates:
    clusters: Mapping[ClusterKey, Interval]
    """Only of clusters that people have judged, and empty while the answers are too few to fit."""
    clusterings: Mapping[str | None, Interval]
    """The mean over each clustering's clusters, weighted by size. Absent where sizes are unknown."""
    differences: Mapping[tuple[str, str], Interval]
    """The first clustering's mean minus the second's, once for each pair."""
    deviations: Mapping[str, float]
    """The standard deviations that were learnt from the answers, by what varies, such as "participants"."""
    support: Mapping[ClusterKey, Support] = field(default_factory=dict)
    """For each of `clusters`."""

    def difference(self, first: str, second: str) -> Interval | None:
        """Return the first clustering minus the second, in whichever order the pair is stored."""
        if turned := self.differences.get((second, first)):
            return Interval(-turned.estimate, -turned.high, -turned.low)
        return self.differences.get((first, second))
