"""One action for each cluster, which follows from its kind, with the evidence for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from ciphe.actions.merges import FEWEST_NAMES, Partner, partners
from ciphe.design import ClusterKey
from ciphe.explanations import ClusterExplanation, Kind
from ciphe.explanations.clusters import Subject
from ciphe.explanations.kinds import FEW_JUDGMENTS, RANDOM_KEPT
from ciphe.explanations.meanings import Meanings
from ciphe.explanations.readings import MIN_JUDGMENTS
from ciphe.scoring import Scores
from ciphe.wording import counted, listed, number, percent

LONGEST_NAME = 80
"""In a sentence."""
MOST = 0.5
"""The share of a cluster's documents that its name must be able to cover."""


class Action(StrEnum):
    """What to do about a cluster, from the most to the least drastic."""

    DROP = "drop"
    SPLIT = "split"
    MERGE = "merge"
    TRIM = "trim"
    KEEP = "keep"
    UNKNOWN = "too few answers"


@dataclass(frozen=True)
class Suggestion:
    """An action, and the answers behind it."""

    action: Action
    explanation: ClusterExplanation
    partners: Sequence[Partner] = ()

    @property
    def clustering(self) -> str | None:
        return self.explanation.clustering

    @property
    def cluster(self) -> str:
        return self.explanation.cluster

    @property
    def name(self) -> str | None:
        """The central name, both names of a split cluster, or `None` if no name can fit most of it."""
        if self.explanation.subjects:
            return " / ".join(self.explanation.names) or None
        mixed = self.action is Action.UNKNOWN and self._clearly_below(MOST)
        return None if mixed or self.explanation.kind is Kind.RANDOM else self.explanation.name

    @property
    def merge_with(self) -> list[str]:
        return [partner.cluster.cluster for partner in self.partners]

    @property
    def strays(self) -> Sequence[str]:
        """The documents to take out, which a cluster to merge may have too."""
        return self.explanation.strays if self.action in (Action.TRIM, Action.MERGE) else ()

    @property
    def subjects(self) -> Sequence[Subject]:
        """What to split it into."""
        return self.explanation.subjects if self.action is Action.SPLIT else ()

    @property
    def kept(self) -> float:
        """The share of all decisions that kept a document."""
        judgments = self.explanation.judgments
        return 1 - sum(len(j.excluded) for j in judgments) / sum(len(j.shown) for j in judgments)

    @property
    def evidence(self) -> str:
        cluster = self.explanation
        judged, shown = counted(len(cluster.judgments), "judgment"), len(cluster.exclusions)
        kept = f"In {judged}, people kept {percent(self.kept)} of the documents"
        strays = f"A majority excluded {len(self.strays):,} of the {shown:,} shown"
        estimate = number(cluster.scores[0].estimate.value)
        match self.action:
            case Action.DROP:
                return f"{kept}, and found no subject that many of them share."
            case Action.SPLIT:
                subjects = (
                    f"{_quoted(name) or 'one that has no name'} ({counted(len(ids), 'document')})"
                    for name, ids in cluster.subjects
                )
                return f"It holds separate subjects: {listed(subjects)}, of the {shown:,} documents shown."
            case Action.MERGE:
                others = (f"cluster {p.cluster.cluster} ({_quoted(p.cluster.name)})" for p in self.partners)
                alike = f"People called it {_quoted(cluster.name)}, much as they did {listed(others)}."
                return f"{alike} {strays}." if self.strays else alike
            case Action.TRIM:
                return f"{kept}. {strays}."
            case Action.KEEP if cluster.kind is Kind.UNKNOWN:
                cleared = f"{kept}. Its estimate is {estimate}, well above chance."
                if sum(bool(j.name) for j in cluster.judgments) < FEWEST_NAMES:
                    return f"{cleared} It has too few names to show whether it repeats another cluster."
                return cleared
            case Action.KEEP if cluster.kind is Kind.AMBIGUOUS:
                return f"{kept}. They differ on where the subject ends, and none stands out as a stray."
            case Action.KEEP if self.kept == 1:
                return f"In {judged}, people kept every document."
            case Action.KEEP:
                return f"{kept}, and seldom agreed on excluding one."
            case Action.UNKNOWN:
                weak = f" Its estimate is only {estimate}." if self._clearly_below(RANDOM_KEPT) else ""
                return (
                    f"{kept}.{weak} An action takes {FEW_JUDGMENTS} judgments of samples that three people "
                    f"saw, and it has {_read(cluster) or 'none'}."
                )

    def _clearly_below(self, share: float) -> bool:
        """Whether the estimate's interval lies below `share`, under every condition."""
        highs = (row.estimate.high for row in self.explanation.scores)
        return all(high is not None and high < share for high in highs)


def suggest(scores: Scores, clusters: Sequence[ClusterExplanation]) -> list[Suggestion]:
    """Return an action for each of the explained clusters, in their order. Baselines get none."""
    models = {row.clustering for row in scores.clusterings if not row.baseline}
    alone = [Suggestion(_action(c, scores.adaptive), c) for c in clusters if c.clustering in models]
    sound = (each.explanation for each in alone if each.action in (Action.KEEP, Action.TRIM))
    alike = partners(sound, Meanings(scores))
    return [
        Suggestion(Action.MERGE, each.explanation, found)
        if (found := alike.get(ClusterKey(each.clustering, each.cluster)))
        else each
        for each in alone
    ]


def _read(cluster: ClusterExplanation) -> int:
    """Count the judgments of samples that enough people saw for readings to show."""
    return sum(len(sample.judgments) for sample in cluster.samples if len(sample.judgments) >= MIN_JUDGMENTS)


def _action(cluster: ClusterExplanation, adaptive: bool) -> Action:
    if cluster.kind is Kind.UNKNOWN or _read(cluster) < FEW_JUDGMENTS:
        # A goal shows most samples to one person, which can clear a cluster but not say what is wrong.
        cleared = adaptive and (cluster.scores[0].estimate.low or 0) > RANDOM_KEPT
        return Action.KEEP if cleared and cluster.kind in (Kind.UNKNOWN, Kind.CLEAN) else Action.UNKNOWN
    if cluster.kind is Kind.RANDOM:
        return Action.DROP
    if cluster.kind is Kind.SPLIT:
        return Action.SPLIT
    return Action.TRIM if cluster.strays else Action.KEEP


def _quoted(name: str | None) -> str:
    name = " ".join((name or "").split())
    return f"“{name[:LONGEST_NAME]}{'…' if name[LONGEST_NAME:] else ''}”" if name else ""
