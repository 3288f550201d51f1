"""Whether plans hold: forecasts against fresh rehearsals, and a cheap fixed design against the paper's.

Forecasts are of three real clusterings of ../shared/corpus. Each is checked on simulated people and true
scores that it did not see, with no limit on a rehearsal's size.

For fixed designs, each figure is the distance from the whole cluster's true score that 95% of the estimates
stay within, taken as 1.96 times their standard deviation. A_seg and IA are at a common n of 2, which every
design here can give.
"""

import math
import sys
import time
from dataclasses import replace

import numpy as np
import simulated_clusters as simulated
from goals import real_clusterings

import ciphe
from ciphe.design import ClusterKey, Corpus
from ciphe.goals.rehearsal import rehearse
from ciphe.goals.simulated_people import SimulatedPeople
from ciphe.planning.designs import PAPER
from ciphe.planning.forecasts import REPLACED, forecast
from ciphe.prediction.predicting import predict
from ciphe.sampling import compile_design
from ciphe.scoring import COMPARED, LABELS
from ciphe.settings import MARGINS, GoalSettings, Settings

REPEATS = 2000
FRESH = range(2001, 2041)
GOALS = [("best", 150, 20), ("weak", 200, 20), ("scores", 150, 20), ("weak", 500, 60), ("scores", 300, 60)]
"""The question, the budget, and the clusters of each clustering."""


def clustered(clusters):
    texts, found = real_clusterings.whole_corpus(), {}
    for method in ("tfidf", "nmf", "kmeans"):
        labels = real_clusterings.clustering(texts, method, clusters, seed=1)
        for document, label in zip(texts.documents, labels, strict=True):
            found.setdefault(ClusterKey(method, str(label)), []).append(document)
    return Corpus(found)


def share_settled(corpus, planned, budget):
    """Return the share of fresh rehearsals that settle on what the budget leaves after replacements."""
    settings = replace(
        planned.settings, goal=replace(planned.goal, budget=math.floor(budget / (1 + REPLACED)))
    )
    design = compile_design(corpus, settings).design
    predictions = predict(corpus, settings, design.samples.values())
    people = SimulatedPeople(corpus, predictions, planned.assumptions)
    return np.mean([rehearse(corpus, settings, predictions, people.seeded(n), design).settled for n in FRESH])


def check_forecasts():
    print("| Question | Clusters | Budget | Chance | Settled | Advised | Settled on that | CPU seconds |")
    print("| --- " * 8 + "|")
    for question, budget, clusters in GOALS:
        corpus, settings = (
            clustered(clusters),
            Settings("plan", goal=GoalSettings(question, MARGINS[question], budget)),
        )
        predict(corpus, settings)  # So that the time is that of the rehearsals, and not of embedding.
        start = time.process_time()
        planned = forecast(corpus, settings)
        seconds, advised = time.process_time() - start, planned.budget_needed
        on_advice = f"{advised:,} | {share_settled(corpus, planned, advised):.0%}" if advised else " | "
        print(
            f"| {question} | {planned.clusters} | {budget} | {planned.chance:.0%} | "
            f"{share_settled(corpus, planned, budget):.0%} | {on_advice} | {seconds:.1f} |",
            flush=True,
        )


def margins(rng, scenario, design):
    clusters = ciphe.score(simulated.studies(rng, scenario, REPEATS, *design), common_n=2).clusters
    return 1.96 * np.std([[cluster[metric] for metric in COMPARED] for cluster in clusters], axis=0)


def compare_designs():
    rng = np.random.default_rng(1)
    chosen = ciphe.plan(10, precision=ciphe.Assumptions().margin(*PAPER, simulated.DOCUMENTS)).chosen
    print(f"| Clusters | Design | {' | '.join(LABELS[metric] for metric in COMPARED)} |")
    print("| --- " * (2 + len(COMPARED)) + "|")
    for name, scenario in simulated.SCENARIOS.items():
        for design in (PAPER, (chosen.samples_per_cluster, chosen.judgments_per_sample), (4, 5)):
            cells = " | ".join(f"{cell:.2f}" for cell in margins(rng, scenario, design))
            print(f"| {name} | {design[0]} × {design[1]} | {cells} |")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("goals", "designs"):
        {"goals": check_forecasts, "designs": compare_designs}[part]()
