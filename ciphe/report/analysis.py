"""Everything that a report says, worked out once for the page, the figures and the tables."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from ciphe.actions.results import Advice
from ciphe.actions.suggestions import suggest
from ciphe.answers import Answers, Flow
from ciphe.design import BASELINES
from ciphe.explanations import (
    ClusterExplanation,
    Kind,
    RatingTally,
    ScreeningChoice,
    compare_screening,
    explain,
    tally_ratings,
)
from ciphe.explanations.clusters import scored_judgments
from ciphe.judgments import Judgment
from ciphe.repeats import sample_of
from ciphe.scoring import ClusteringScores, ClusterScores, Scores, notes, score

MANY_CLUSTERS = 30
"""Beyond this, figures show ranks in place of labels, and the page starts folded."""


@dataclass(frozen=True)
class Analysis:
    """Answers with their scores and explanations."""

    answers: Answers
    scores: Scores
    clusters: Sequence[ClusterExplanation]
    """Ranked as `ranked_by` says."""
    screening: Sequence[ScreeningChoice]

    @classmethod
    def of(cls, answers: Answers | Iterable[Judgment], **scoring: Any) -> Self:
        """Score and explain some answers, with the options of `ciphe.score`."""
        if not isinstance(answers, Answers):
            answers = Answers(list(answers))
        scores = score(answers, **scoring)
        return cls(answers, scores, explain(scores), compare_screening(answers, scores))

    @cached_property
    def advice(self) -> Advice:
        return Advice(self.answers, self.scores, suggest(self.scores, self.clusters))

    @cached_property
    def judgments(self) -> list[Judgment]:
        return scored_judgments(self.scores)

    @cached_property
    def conditions(self) -> list[str | None]:
        return sorted({row.condition for row in self.scores.clusters}, key=str)

    @cached_property
    def models(self) -> dict[str | None, list[ClusteringScores]]:
        """By condition, the clusterings that are not baselines, from the highest mean CP."""
        models = defaultdict(list)
        for row in sorted(self.scores.clusterings, key=lambda row: -(row.mean["cp"].value or 0)):
            if not row.baseline:
                models[row.condition].append(row)
        return {condition: models[condition] for condition in self.conditions if condition in models}

    @cached_property
    def model_names(self) -> dict[str | None, str]:
        """The name shown for each clustering that is not a baseline."""
        return {row.clustering: row.name for rows in self.models.values() for row in rows}

    @cached_property
    def ratings(self) -> dict[str, dict[str | None, RatingTally]]:
        """The tally of ratings, by statement and then condition."""
        ratings: dict[str, dict[str | None, RatingTally]] = {key: {} for key in tally_ratings(self.judgments)}
        for condition in self.conditions:
            theirs = (j for j in self.judgments if self.scores.pooled or j.condition == condition)
            for statement, tally in tally_ratings(theirs).items():
                ratings[statement][condition] = tally
        return ratings

    @cached_property
    def foreign(self) -> int:
        """How many scored judgments are of samples that the settings are not known to have drawn."""
        return sum(sample_of(judgment) not in self.answers.drawn for judgment in self.judgments)

    @cached_property
    def uses_common_n(self) -> bool:
        """Whether some agreement was taken at the common n, and not at its sample's own."""
        taken = any(row["a_seg_common"] is not None for row in self.scores.clusters)
        return taken and set(self.scores.judgments_per_sample) != {self.scores.common_n}

    @cached_property
    def has_intervals(self) -> bool:
        estimates = [e for row in self.scores.clusters for e in row.estimates.values()]
        estimates += [e for row in self.scores.clusterings for e in row.mean.values()]
        return any(estimate.low is not None for estimate in estimates)

    @cached_property
    def simulated(self) -> bool:
        return any(judgment.simulated for judgment in self.answers)

    @property
    def ranked_by(self) -> str:
        return "estimate" if self.scores.adaptive else "CP"

    def shows_kind(self, cluster: ClusterExplanation) -> bool:
        """Return whether to print its kind. A study with a goal seldom buys the answers that one takes."""
        return not self.scores.adaptive or cluster.kind is not Kind.UNKNOWN

    @property
    def many(self) -> bool:
        return len(self.clusters) > MANY_CLUSTERS

    @property
    def flow(self) -> Flow:
        """What became of the participants: the study's own count, or as much as the judgments tell."""
        people = self.scores.participants
        # A stored verdict does not say who gave it.
        screened_here = not any(judgment.verdict for judgment in self.answers)
        return self.answers.flow or Flow(
            failed=people.failed,
            flagged=people.flagged,
            accepted=people.scored - people.flagged,
            failed_screening=people.failed if screened_here else None,
        )

    @property
    def stamp(self) -> str:
        """The note on method and simulation that every figure and table carries."""
        simulated = "Simulated answers. " if self.simulated else ""
        return simulated + notes.method(self.scores)

    def is_baseline(self, cluster: ClusterExplanation | ClusterScores) -> bool:
        """Return whether a cluster is a baseline. Its name cannot tell: a model may be called "baseline"."""
        return cluster.clustering not in self.model_names

    def label(self, cluster: ClusterExplanation | ClusterScores) -> str:
        return " / ".join(self.label_parts(cluster))

    def label_parts(self, cluster: ClusterExplanation | ClusterScores) -> tuple[str, ...]:
        """Return a cluster's label, after its model's name where that is needed to tell it apart."""
        if self.is_baseline(cluster):
            return (f"{cluster.cluster} {BASELINES}",)
        if len(self.model_names) > 1:
            return self.model_names[cluster.clustering], cluster.cluster
        return (cluster.cluster,)

    def title(self, document: str) -> str:
        return self.answers.titles.get(document) or document
