"""The report's tables and methods on machines, which stand apart from people."""

from collections.abc import Iterator

from ciphe.machines import stand_ins
from ciphe.machines.agreement import LEVELS, Agreement
from ciphe.rating import kept_shares
from ciphe.report.analysis import Analysis
from ciphe.scoring import Estimate


def label(found: Agreement, analysis: Analysis) -> str:
    """Return the rater's name, with its source where it gave both judgments and ratings."""
    twice = sum(other.rater == found.rater for other in analysis.scores.agreement) > 1
    return f"{found.rater} ({found.source})" if twice else found.rater


def agreement_rows(analysis: Analysis) -> dict[str, list[dict[str, str | int | Estimate]]]:
    """Return the rows of a table for each level, without the machines that have no figure there."""
    return {level: list(_rows(analysis, level)) for level in LEVELS}


def _rows(analysis: Analysis, level: str) -> Iterator[dict[str, str | int | Estimate]]:
    for found in analysis.scores.agreement:
        its = found.levels[level]
        if its.r.value is not None:
            yield {
                "Machine": label(found, analysis),
                f"{level.capitalize()}s": found.documents if level == "document" else found.clusters,
                "With all people": its.r,
                "With the rest": its.model,
                "One person with the rest": its.person,
                "Machine minus person": its.difference,
            }


def kept_rows(analysis: Analysis) -> list[dict[str, str | int | float]]:
    """Return what each model that judged pages made of each cluster, which needs no people."""
    return [
        {
            "Machine": name,
            "Cluster": " / ".join(filter(None, (row.clustering, row.cluster, row.condition))),
            "Its name": row.name or "",
            "Judgments": row.judgments,
            "Share kept": row.kept,
        }
        for name in sorted({str(judgment.rater_model) for judgment in analysis.answers.by_models})
        for row in kept_shares.by_cluster(analysis.answers, name)
    ]


def answers_in_words(analysis: Analysis) -> list[tuple[str, str, str]]:
    """Return each machine's name, the short answer and the sentence."""
    return [
        (label(found, analysis), stand_ins.answer(found), stand_ins.sentence(found))
        for found in analysis.scores.agreement
    ]


def agreement_sentences(analysis: Analysis) -> Iterator[str]:
    if name := analysis.scores.predictor:
        fixed = ", as they stood at the first look," if analysis.answers.fixed_fits else ""
        yield (
            f"The answers of the model “{name}”{fixed} were a covariate in the clusters' estimates, with a "
            "slope learnt from people's answers. They had no part in a clustering's estimate."
        )
    if any(
        found.source != "texts" and found.document.r.value is not None for found in analysis.scores.agreement
    ):
        yield (
            "Models' answers were compared with people's by Pearson's r, by document and by cluster, beside "
            "that of each held-out participant with the rest, with intervals from a jackknife over clusters."
        )
