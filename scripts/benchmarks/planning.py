"""What the planner's design does to the error of each metric, beside the paper's one sample of 20.

Fails unless it matches the paper's CP precision with at most a third of the judgments. Each figure is the
distance from the whole cluster's true score that 95% of the estimates stay within, taken as 1.96 times
the root mean square error. A_seg and IA are at a common n of 2, which every design here can give.
"""

import sys

import numpy as np
import simulated_clusters as simulated

import ciphe
from ciphe.planning.designs import PAPER
from ciphe.scoring import COMPARED, LABELS

REPEATS = 2000
# The planner's default assumptions, as independent draws: 80% fit; 95% of those and 15% of the rest are kept.
ASSUMED = simulated.Scenario(fit=0.8, keep=2.94, stray=-1.73, ambiguity=0, ease=0.7, vague=0.1, habits=0)


def margins(rng, scenario, design):
    clusters = ciphe.score(simulated.studies(rng, scenario, REPEATS, *design), common_n=2).clusters
    return 1.96 * np.std([[cluster[metric] for metric in COMPARED] for cluster in clusters], axis=0)


def main():
    rng, assumptions = np.random.default_rng(1), ciphe.Assumptions()
    chosen = ciphe.plan(10, precision=assumptions.margin(*PAPER, simulated.DOCUMENTS)).chosen
    planned = (chosen.samples_per_cluster, chosen.judgments_per_sample)
    met = 3 * planned[0] * planned[1] <= PAPER[0] * PAPER[1]

    print(f"| Clusters | Design | Planned CP | {' | '.join(LABELS[metric] for metric in COMPARED)} |")
    print("| --- " * (3 + len(COMPARED)) + "|")
    for name, scenario in {"as assumed": ASSUMED, **simulated.SCENARIOS}.items():
        found = {design: margins(rng, scenario, design) for design in (PAPER, planned, (2, 2), (4, 5))}
        for (samples, judgments), row in found.items():
            cells = (assumptions.margin(samples, judgments, simulated.DOCUMENTS), *row)
            print(f"| {name} | {samples}x{judgments} | {' | '.join(f'{cell:.2f}' for cell in cells)} |")
        if scenario is ASSUMED:
            met &= found[planned][0] <= found[PAPER][0]
    print(f"\nThe planner chose {planned[0]}x{planned[1]}; the target is {'met' if met else 'missed'}.")
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
