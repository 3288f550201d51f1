"""What a reader must know about a set of scores, as sentences."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from ciphe.scoring.results import COMPARED, ClusterScores, Estimate, Scores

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
    """Yield why clusters lack values and intervals, and which intervals speak only of the documents shown."""
    rows = {_label(c.clustering, c.cluster, c.condition): c.estimates for c in scores.clusters}
    return _gaps(scores, rows, "all clusters", metrics, with_interval)


def clustering_gaps(scores: Scores, with_interval: Sequence[str]) -> Iterator[str]:
    """Yield the same for the clusterings' averages, and what those take the clusters to stand for."""
    rows = {_label("the average of", c.name, c.condition): c.mean for c in scores.clusterings}
    yield from _gaps(scores, rows, "all averages", COMPARED, with_interval)
    if any(clustering.total is None for clustering in scores.clusterings):
        yield "Cluster sizes are unknown, so averages are plain and take the clusters as a draw from many."


def labelled(
    scores: Scores, rows: Iterable[ClusterScores], keys: Sequence[str]
) -> list[tuple[str, Estimate]]:
    return [(scores.label(key), row.estimates[key]) for row in rows for key in keys]


def missing(estimates: Iterable[tuple[str, Estimate]]) -> Iterator[str]:
    """Yield why some of these labelled scores or their intervals are missing, without saying whose."""
    labels: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for label, estimate in estimates:
        if estimate.reason and (gap := _gap(estimate, with_interval=True)):
            labels[gap][label] = None
    return (f"{lack} {', '.join(names)}: {reason}." for (lack, reason), names in labels.items())


def _gaps(
    scores: Scores,
    rows: Mapping[str, Mapping[str, Estimate]],
    everywhere: str,
    metrics: Sequence[str],
    with_interval: Sequence[str],
) -> Iterator[str]:
    found: dict[tuple[str, str], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for label, estimates in rows.items():
        for metric in metrics:
            if gap := _gap(estimates[metric], metric in with_interval):
                found[gap][metric].append(label)

    for (lack, reason), by_metric in found.items():
        by_place = defaultdict(list)
        for metric, labels in by_metric.items():
            more = f" and {len(labels) - _NAMED:,} more" if len(labels) > _NAMED else ""
            place = everywhere if len(labels) == len(rows) else ", ".join(labels[:_NAMED]) + more
            by_place[place].append(scores.label(metric))
        for place, names in by_place.items():
            yield f"{lack} {', '.join(names)} ({place}): {reason}."


def _gap(estimate: Estimate, with_interval: bool) -> tuple[str, str] | None:
    if estimate.value is None:
        return "No value for", str(estimate.reason)
    if with_interval and estimate.reason:
        return "No interval for", estimate.reason
    if with_interval and estimate.about == "documents":
        return "Intervals for", "these are about the documents shown; the whole cluster takes more samples"
    return None


def _label(*parts: str | None) -> str:
    return " ".join(filter(None, parts))
