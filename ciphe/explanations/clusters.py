"""A cluster's scores together with what its participants did."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from statistics import fmean

from ciphe import embeddings, shared_clusters
from ciphe.design import ClusterKey
from ciphe.explanations.kinds import Kind, is_split, kind_of
from ciphe.explanations.readings import SampleExplanation, explain_sample
from ciphe.judgments import Judgment
from ciphe.scoring import ClusterScores, Scores, selection


@dataclass(frozen=True)
class ClusterExplanation:
    """A cluster's kind, name, readings and scores."""

    clustering: str | None
    cluster: str
    kind: Kind
    name: str | None
    """The most central of all the names that it was given."""
    samples: Sequence[SampleExplanation]
    scores: Sequence[ClusterScores]
    """One for each condition."""

    @property
    def judgments(self) -> list[Judgment]:
        return [judgment for sample in self.samples for judgment in sample.judgments]

    @property
    def names(self) -> list[str]:
        """What people took it to be: the names of rival readings, or the central one, or none if random."""
        rivals = max(self.samples, key=lambda sample: (is_split(sample), len(sample.readings))).readings
        if self.kind in (Kind.SPLIT, Kind.AMBIGUOUS) and len(rivals) > 1:
            return list(dict.fromkeys(reading.name for reading in rivals if reading.name))
        return [self.name] if self.name and self.kind is not Kind.RANDOM else []

    @property
    def cp(self) -> float:
        """CP, averaged over the conditions."""
        return fmean(row["cp"] or 0 for row in self.scores)

    @property
    def exclusions(self) -> dict[str, tuple[int, int]]:
        """How many judgments excluded each document, and how many saw it. The most excluded come first."""
        excluded: Counter[str] = Counter()
        seen: Counter[str] = Counter()
        for sample in self.samples:
            excluded.update(sample.exclusions)
            seen.update(dict.fromkeys(sample.exclusions, len(sample.judgments)))
        order = sorted(seen, key=lambda document: -excluded[document] / seen[document])
        return {document: (excluded[document], seen[document]) for document in order}


def explain(scores: Scores) -> list[ClusterExplanation]:
    """Explain each scored cluster, from the highest CP to the lowest, or by estimate in a study with a goal.

    The conditions are taken together, since they show the same documents and more people give surer readings.
    """
    rows = defaultdict(list)
    for row in scores.clusters:
        rows[row.clustering, row.cluster].append(row)
    copies = shared_clusters.copies(scores.same_as)
    central_name = partial(_central_name, model=scores.model)

    explanations = []
    for clustering, cluster, _, grouped in selection.groups(scored_judgments(scores), pool=True):
        # The order of rows in a file must not decide a tie.
        samples = [explain_sample(sorted(sample, key=_answer), central_name) for sample in grouped]
        samples.sort(key=lambda sample: (len(sample.label or ""), sample.label or "", *sample.exclusions))
        kind = kind_of(samples, fmean(row["alpha"] or 0 for row in rows[clustering, cluster]))
        if kind is Kind.RANDOM:
            # Among several small samples, chance alone gives the odd reading.
            samples = [replace(sample, readings=()) for sample in samples]
        name = central_name([judgment for sample in samples for judgment in sample.judgments])
        for key in ((clustering, cluster), *copies.get(ClusterKey(clustering, cluster), ())):
            explanations.append(ClusterExplanation(*key, kind, name, samples, rows[key]))
    explanations.sort(key=lambda explanation: -round(explanation.cp, 9))
    if scores.adaptive:
        explanations.sort(key=lambda explanation: -(explanation.scores[0].estimate.value or 0))
    return explanations


def scored_judgments(scores: Scores) -> list[Judgment]:
    return [judgment for row in scores.distinct for sample in row.samples for judgment in sample]


def _answer(judgment: Judgment) -> tuple[int, list[str], str]:
    return len(judgment.excluded), sorted(judgment.excluded), judgment.participant


def _central_name(judgments: Sequence[Judgment], model: str) -> str | None:
    """Return the medoid of the readable names: the one with the highest mean cosine to the others."""
    counts = Counter(name for judgment in judgments if (name := (judgment.name or "").strip()))
    names = sorted(counts, key=lambda name: (-counts[name], len(name), name))
    if len(names) > 1:
        names = list(compress(names, embeddings.readable(names, model))) or names[:1]
    if len(names) <= 2:
        return names[0] if names else None
    vectors = embeddings.embed(names, model)
    return names[int((vectors @ ([counts[name] for name in names] @ vectors)).argmax())]
