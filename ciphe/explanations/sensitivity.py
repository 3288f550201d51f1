"""A sensitivity analysis of screening: the scores again, without the flagged and with the failed."""

from collections.abc import Sequence
from typing import NamedTuple

from ciphe.answers import Answers
from ciphe.judgments import Judgment, Verdict
from ciphe.scoring import ClusterScores, Scores, score


class ScreeningChoice(NamedTuple):
    """The scores under one choice of whose answers count."""

    label: str
    scores: Scores
    largest_shift: float
    """The change in CP, from the usual scores, of the cluster that moves most."""
    most_moved: ClusterScores | None


def compare_screening(answers: Answers | Sequence[Judgment], scores: Scores) -> list[ScreeningChoice]:
    """Return `scores`, which came from `answers`, then each choice of whom to count that differs."""
    choices = {}
    if scores.participants.flagged:
        choices["Without flagged"] = [Verdict.ACCEPTED]
    if scores.participants.failed:
        choices["With failed"] = list(Verdict)

    usual = {(row.clustering, row.cluster, row.condition): row["cp"] for row in scores.clusters}
    compared = [ScreeningChoice("As reported", scores, 0, None)]
    for label, verdicts in choices.items():
        other = score(
            answers,
            version=scores.version,
            pool=scores.pooled,
            model=scores.model,
            lambda_=scores.lambda_,
            common_n=scores.common_n,
            verdicts=verdicts,
            estimate=False,
        )
        shifts = [
            ((row["cp"] or 0) - before, row)
            for row in other.clusters
            if (before := usual.get((row.clustering, row.cluster, row.condition))) is not None
        ]
        shift, moved = max(shifts, key=lambda pair: abs(pair[0]), default=(0, None))
        compared.append(ScreeningChoice(label, other, shift, moved))
    return compared
