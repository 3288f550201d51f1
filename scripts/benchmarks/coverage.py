"""How often the 95% intervals hold the true score, and how wide they are. Fails if any is under 92%.

The true score is the mean over every repeat that shares what the interval speaks of: the same documents,
or the same cluster. Each cell is the lowest coverage of the scenarios, and the mean width.
"""

import argparse
import sys
from collections import defaultdict

import numpy as np
import simulated_clusters as simulated

import ciphe
from ciphe.design import ClusterKey
from ciphe.scoring import COMPARED, LABELS, METRICS

TARGET = 0.92
DOCUMENT_DRAWS = 10
DESIGNS = {
    "1x20": (1, 20),
    "4x5": (4, 5),
    "1x3": (1, 3),
    "1x5": (1, 5),
    "1x10": (1, 10),
    "2x5": (2, 5),
    "3x1": (3, 1),
    "10x2": (10, 2),
    "4x5, one panel": (4, 5, True),
}
COLUMNS = [
    *(("2024", metric) for metric in (*METRICS, "a_seg_common", "ia_common")),
    *(("2025", metric) for metric in ("a_inc", "a_name", "ia")),
]
# Clusters judged of each model, clusters that each model has, samples, judgments per sample.
COMPARISONS = {
    "all 10, 4x5": (10, 10, 4, 5),
    "all 10, 1x20": (10, 10, 1, 20),
    "10 of 100, 4x5": (10, 100, 4, 5),
    "all 3, 4x5": (3, 3, 4, 5),
    "20 of 30, 2x5": (20, 30, 2, 5),
}
# The kinds of cluster that the models are made of, worst first.
KINDS = [
    simulated.SCENARIOS["random"],
    *(simulated.SCENARIOS["mixed"]._replace(fit=fit) for fit in (0.6, 0.75, 0.9)),
    simulated.SCENARIOS["clean"],
]


def cluster_coverage(rng, scenario, design, repeats):
    """Return the coverage and mean width of each column that has an interval."""
    samples, found = design[0], {}
    for about, draws in (("documents", DOCUMENT_DRAWS), ("cluster", None)):
        if (about, samples) == ("cluster", 1) or (about == "documents" and samples >= 4):
            continue
        judgments = simulated.studies(rng, scenario, repeats, *design, document_draws=draws)
        scores = {version: ciphe.score(judgments, version=version).clusters for version in ("2024", "2025")}
        for version, metric in COLUMNS:
            estimates = [cluster.estimates[metric] for cluster in scores[version]]
            if estimates[0].about == about:
                value, low, high = np.array([e[:3] for e in estimates]).T.reshape(3, -1, draws or 1)
                found[version, metric] = _summary(low, high, value.mean(axis=0))
    return found


def comparison_coverage(rng, design, skewed, truths, repeats):
    """Return the coverage and width for one model's scores and for the difference between two models."""
    seen = defaultdict(list)
    for _ in range(repeats):
        answers, levels = _two_models(rng, skewed, *design)
        scores = ciphe.score(answers)
        sizes = np.reshape(list(answers.cluster_sizes.values()), levels.shape)
        for kind, weights in (("mean", None), ("weighted", sizes)):
            for metric in COMPARED:
                first, second = np.average(truths[metric][levels], axis=1, weights=weights)
                for subject, result, truth in (
                    ("score", scores.clusterings[0], first),
                    ("difference", scores.differences[0], first - second),
                ):
                    estimate = getattr(result, kind)[metric]
                    if estimate.about:
                        seen[subject, metric, kind].append((estimate.low, estimate.high, truth))
    return {key: _summary(*np.array(rows).T) for key, rows in seen.items()}


def _two_models(rng, skewed, judged, existing, samples, judgments):
    """Cluster sizes are very uneven, and large clusters are worse. Participants judge about ten pages.

    A `skewed` model has clean clusters, but for one in eight that is random.
    """
    log_size = rng.normal(size=(2, existing))
    quality = np.array([[2.3], [1.7]]) - 0.6 * log_size + rng.normal(size=log_size.shape)
    if skewed:
        quality = len(KINDS) * (rng.random(log_size.shape) > 1 / 8)
    levels = np.clip(np.rint(quality), 0, len(KINDS) - 1).astype(int)
    sizes = {
        ClusterKey("ab"[model], str(cluster)): 40 + int(100 * np.exp(size))
        for (model, cluster), size in np.ndenumerate(log_size)
    }
    pages = samples * judgments
    seats = max(2 * judged * pages // 10, pages)
    people, answers = simulated.draw_participants(rng, KINDS[0], seats), []
    for (model, cluster), level in np.ndenumerate(levels[:, :judged]):
        drawn = simulated.draw_samples(rng, KINDS[level], samples)
        sample, who = np.arange(pages) // judgments, rng.permutation(seats)[:pages]
        given = simulated.judge(rng, KINDS[level], drawn, people, sample, who)
        answers += simulated.as_judgments(given, np.full(pages, cluster), sample, who, "ab"[model])
    return ciphe.Answers(answers, cluster_sizes=sizes), levels


def _true_scores(rng):
    """For each metric, the true score of each of `KINDS`."""
    means = [ciphe.score(simulated.studies(rng, kind, 3000, 4, 5)).clusterings[0].mean for kind in KINDS]
    return {metric: np.array([mean[metric].value for mean in means]) for metric in COMPARED}


def _summary(low, high, truth):
    return np.mean((low <= truth + 1e-9) & (truth <= high + 1e-9)), np.mean(high - low)


def _print_row(label, cells):
    print(f"| {label} | {' | '.join(cells)} |", flush=True)


def _print_header(label, columns):
    print()
    _print_row(label, columns)
    _print_row("---", ["---"] * len(columns))


def _cell(results):
    if not results:
        return "none"
    coverage, width = np.transpose(results)
    return f"{coverage.min():.1%}, {width.mean():.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=2000, help="of each scenario and design")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--by-scenario", action="store_true", help="give each scenario its own row")
    options = parser.parse_args()
    rng, results = np.random.default_rng(options.seed), []
    repeats = options.repeats // DOCUMENT_DRAWS * DOCUMENT_DRAWS

    _print_header("Design", [LABELS[m] + (" of 2025" if v == "2025" else "") for v, m in COLUMNS])
    for label, design in DESIGNS.items():
        found = {name: cluster_coverage(rng, s, design, repeats) for name, s in simulated.SCENARIOS.items()}
        rows = (
            {f"{label}, {n}": [found[n]] for n in found} if options.by_scenario else {label: found.values()}
        )
        for name, row in rows.items():
            _print_row(name, [_cell([f[column] for f in row if column in f]) for column in COLUMNS])
        results += [result for f in found.values() for result in f.values()]

    truths = _true_scores(rng)
    _print_header("Clusters judged", [LABELS[metric] for metric in COMPARED])
    for label, design in COMPARISONS.items():
        found = [comparison_coverage(rng, design, skewed, truths, repeats // 2) for skewed in (False, True)]
        for subject in ("score", "difference"):
            cells = ([f[key] for f in found for key in f if key[:2] == (subject, m)] for m in COMPARED)
            _print_row(f"{label}: {subject}", map(_cell, cells))
        results += [result for f in found for result in f.values()]

    lowest = min(coverage for coverage, _ in results)
    print(f"\nLowest of {len(results)} coverages: {lowest:.1%} (target {TARGET:.0%})")
    return int(lowest < TARGET)


if __name__ == "__main__":
    sys.exit(main())
