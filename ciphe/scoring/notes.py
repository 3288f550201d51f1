"""What a reader must know about a set of scores, as sentences."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ciphe.scoring.results import LABELS, ClusterScores, Scores

_NAMED = 3


def method(scores: Scores) -> str:
    scale = "" if scores.lambda_ is None else f" (λ = {scores.lambda_:g})"
    pooled = " Conditions are pooled." if scores.pooled else ""
    return f"Metrics version {scores.version}, names embedded with {scores.model}{scale}.{pooled}"


def cautions(scores: Scores) -> Iterator[str]:
    """Yield what bears on whose answers these are."""
    if scores.simulated:
        yield "These scores include simulated answers, which say nothing about what people think."
    people = scores.participants
    flagged = f"{people.flagged:,} flagged and undecided"
    yield f"Participants: {people.scored:,} scored; {flagged}; {people.failed:,} failed screening."
    if scores.repeats:
        yield f"Repeated copies of a judgment, left out: {scores.repeats:,}."


def gaps(scores: Scores, metrics: Sequence[str], with_interval: Sequence[str]) -> Iterator[str]:
    """Yield why values and intervals are missing, and which intervals speak only of the documents shown."""
    found: dict[tuple[str, str], dict[str, list[ClusterScores]]] = defaultdict(lambda: defaultdict(list))
    for cluster in scores.clusters:
        for metric in metrics:
            estimate = cluster.estimates[metric]
            if estimate.value is not None and metric not in with_interval:
                continue
            if estimate.reason:
                lack = "No value for" if estimate.value is None else "No interval for"
                found[lack, estimate.reason][metric].append(cluster)
            elif estimate.about == "documents":
                reason = "with so few separate samples, the interval is about the documents shown"
                found["No whole-cluster interval for", reason][metric].append(cluster)

    for (lack, reason), by_metric in found.items():
        by_place = defaultdict(list)
        for metric, clusters in by_metric.items():
            by_place[_place(clusters, scores)].append(LABELS[metric])
        for place, labels in by_place.items():
            yield f"{lack} {', '.join(labels)} in {place}: {reason}."


def _place(clusters: Sequence[ClusterScores], scores: Scores) -> str:
    if len(clusters) == len(scores.clusters):
        return "any cluster"
    labels = [" ".join(filter(None, (c.clustering, c.cluster, c.condition))) for c in clusters[:_NAMED]]
    return ", ".join(labels) + (f" and {len(clusters) - _NAMED:,} more" if len(clusters) > _NAMED else "")
