"""A methods paragraph that says only what the answers and the settings show."""

from collections.abc import Iterator
from statistics import median

from ciphe.instrument import CITATION
from ciphe.report.analysis import Analysis
from ciphe.report.screening_methods import screening_sentences
from ciphe.report.wording import count_range, statement_label
from ciphe.scoring import LABELS
from ciphe.scoring.metrics import IA_PARTS
from ciphe.wording import counted, listed


def methods(analysis: Analysis) -> str:
    parts = (_design(analysis), _task(analysis), screening_sentences(analysis), _scoring(analysis))
    return " ".join(sentence for part in parts for sentence in part)


def _design(analysis: Analysis) -> Iterator[str]:
    clusters = [cluster for cluster in analysis.clusters if not analysis.is_baseline(cluster)]
    known = {key for key in analysis.answers.cluster_sizes if key.clustering in analysis.model_names}
    part = len(known) > len(clusters) and all((c.clustering, c.cluster) in known for c in clusters)
    judged = f"{len(clusters):,} of {counted(len(known), 'cluster')}" if part else None
    names = analysis.model_names.values()
    models = f" from {len(names)} models ({listed(names)})" if len(names) > 1 else ""
    yield f"We evaluated {judged or counted(len(clusters), 'cluster')}{models} with CIPHE [{CITATION}]."

    # The settings say nothing of samples that came in with an import.
    settings = analysis.answers.settings
    design = settings.design if settings and not analysis.foreign else None
    if design and isinstance(design.clusters, tuple):
        yield "The clusters were picked by label."
    elif design and design.clusters and judged:
        first = f", except that {listed(design.first)} had to be among them" if design.first else ""
        yield f"The clusters were drawn at random{first}."
    if baselines := [cluster.cluster for cluster in analysis.clusters if analysis.is_baseline(cluster)]:
        yield f"We added {counted(len(baselines), 'baseline cluster')} ({listed(sorted(baselines))})."

    samples = count_range([len(cluster.samples) for cluster in analysis.clusters], "sample")
    documents = count_range([len(s.exclusions) for c in analysis.clusters for s in c.samples], "document")
    seed = f", drawn at random with seed {design.seed}" if design else ""
    each = " under each instruction set" if len(analysis.conditions) > 1 else ""
    judgments = count_range(analysis.scores.judgments_per_sample, "judgment")
    yield f"Each cluster had {samples} of {documents}{seed}, and each sample had {judgments}{each}."
    if settings and 0 < analysis.foreign < len(analysis.judgments):
        own = counted(len(analysis.judgments) - analysis.foreign, "judgment")
        yield (
            f"The samples behind {own} were drawn at random with seed {settings.design.seed}; the other "
            f"{analysis.foreign:,} came from another survey."
        )


def _task(analysis: Analysis) -> Iterator[str]:
    judgments = analysis.judgments
    steps = ["judged which documents belonged"]
    if any(judgment.name for judgment in judgments):
        steps.append("named the group")
    if analysis.ratings:
        statements = listed(statement_label(key).lower() for key in analysis.ratings)
        steps.append(f"rated {statements} on a five-point scale")
    conditions = sorted({judgment.condition for judgment in judgments if judgment.condition})
    if analysis.answers.settings and analysis.foreign and len(conditions) == 1:
        conditions = []  # An import that names no condition is filed under the study's only one.
    under = (
        f"Under instruction set{'s' * (len(conditions) > 1)} {listed(conditions)}, p" if conditions else "P"
    )
    yield f"{under}articipants {listed(steps)}."
    if times := [judgment.seconds for judgment in judgments if judgment.seconds is not None]:
        yield f"The median time for a sample was {median(times):.0f} s."
    if simulated := len({judgment.participant for judgment in judgments if judgment.simulated}):
        yield f"The answers of {counted(simulated, 'scored participant')} were simulated by a program."


def _scoring(analysis: Analysis) -> Iterator[str]:
    scores = analysis.scores
    parts = listed(LABELS[part] for part in IA_PARTS[scores.version])
    pooled = ", with the instruction sets pooled" if scores.pooled else ""
    yield (
        f"We computed version {scores.version} of the metrics, in which IA is the mean of {parts}, for each "
        f"sample{pooled}, and averaged over a cluster's samples."
    )
    if any(row["a_name"] is not None for row in scores.clusters):
        rescaled = "" if scores.lambda_ is None else f" (λ = {scores.lambda_:g})"
        yield f"Names were embedded with {scores.model}{rescaled}."
    yield "Intervals are at the 95% level, and are not adjusted for multiple comparisons."
    if set(scores.judgments_per_sample) != {scores.common_n}:
        yield f"Scores were compared at a common {scores.common_n} judgments a sample."
