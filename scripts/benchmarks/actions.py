"""How often planted clusters get the right action from 4 samples of 5 simulated judgments.

    python -m scripts.benchmarks.actions [tuning|held-out] [STUDIES]

The clusters are made of the labelled corpus, and the people are those of the goals' benchmark, who are as
noisy as real ones. Their names are model-written. The two suites share no subject, seed or crowd.
Fails if, at real noise, under 85% get the right action or over 5% of the clean ones are told to change.
"""

import csv
import random
import sys
from collections import Counter, defaultdict
from dataclasses import replace
from functools import cache
from statistics import fmean

from scipy.special import expit

import ciphe
from ciphe.actions.suggestions import suggest
from ciphe.explanations import explain
from ciphe.name_models import DEFAULT_MODEL
from scripts.benchmarks import simulated_people as wording
from scripts.benchmarks.goals.crowds import LENIENCY, Kind
from scripts.benchmarks.goals.real_clusterings import DOCUMENTS
from scripts.benchmarks.goals.suites import SUITES

SAMPLES, JUDGMENTS, PAGE, SIZE = 4, 5, 10, 60
FIRST_SEED = 1000
RIGHT = {
    "clean": "keep",
    "clean, near another": "keep",
    "20% strays": "trim",
    "35% strays": "trim",
    "split 50:50": "split",
    "split 70:30": "split",
    "duplicate": "merge",
    "random": "drop",
}
NEAR = {
    "tuning": [
        ("Birds", "Dinosaurs"), ("Films", "Television"), ("British monarchs", "US presidents"),
        ("Geology", "Chemical elements"), ("Countries", "Languages"), ("Architecture", "Railways"),
        ("Sports people", "Musical genres and events"),
    ],
    "held-out": [
        ("Mammals", "Insects, reptiles and fish"), ("Novels", "Writers"), ("Plants", "Food and agriculture"),
        ("Places in Great Britain", "Places in North America"), ("Astronomy", "Mathematics"),
        ("Ancient history and mythology", "Military history"), ("Storms", "Health and medicine"),
    ],
}  # fmt: skip
"""Each suite's subjects, in pairs of the nearest."""
CAREFUL = Kind("linear", "page", keep=0.95, stray=0.05, ambiguity=0, leniency=0)
CROWDS = {
    "tuning": (*SUITES["tuning"].kinds, Kind("logistic", "document", 2.8, -1.2, 1.9, 1.35)),
    "held-out": SUITES["held-out"].kinds,
}
STYLES = {
    wording.plain: 8, wording.terse: 5, wording.broad: 3, wording.misspelt: 2, wording.foreign: 1,
    wording.of_style: 1,
}  # fmt: skip
SPELLINGS = 12
"""How many names a style has for a subject, so that few need embedding."""


@cache
def corpus():
    with DOCUMENTS.open(encoding="utf-8", newline="") as file:
        return {row["id"]: row for row in csv.DictReader(file)}


def planted(suite, rng):
    """Return the ids of each cluster's documents, by its label, which begins with its case."""
    pairs = rng.sample(NEAR[suite], len(NEAR[suite]))
    subjects = [subject for pair in pairs[1:] for subject in pair]
    rng.shuffle(subjects)
    ours = [id for id, row in corpus().items() if any(row["label"] in pair for pair in pairs)]

    def of(subject, share=1):
        ids = [id for id in ours if corpus()[id]["label"] == subject]
        return rng.sample(ids, min(round(share * SIZE), len(ids)))

    def diluted(share):
        subject = subjects.pop()
        core, others = of(subject, 1 - share), [id for id in ours if corpus()[id]["label"] != subject]
        return core + rng.sample(others, round(len(core) * share / (1 - share)))

    twice = of(subjects.pop(), 2)
    return {
        "clean, near another/1": of(pairs[0][0]),
        "clean, near another/2": of(pairs[0][1]),
        "clean/1": of(subjects.pop()),
        "clean/2": of(subjects.pop()),
        "20% strays": diluted(0.2),
        "35% strays": diluted(0.35),
        "split 50:50": of(subjects.pop(), 0.5) + of(subjects.pop(), 0.5),
        "split 70:30": of(subjects.pop(), 0.7) + of(subjects.pop(), 0.3),
        "duplicate/1": twice[::2],
        "duplicate/2": twice[1::2],
        "random": rng.sample(ours, SIZE),
    }


def pages_of(ids, rng):
    """Return samples that share no document, if the cluster is large enough."""
    if len(ids) < SAMPLES * PAGE:
        return [rng.sample(ids, PAGE) for _ in range(SAMPLES)]
    deck = rng.sample(ids, SAMPLES * PAGE)
    return [deck[start::SAMPLES] for start in range(SAMPLES)]


@cache
def name(style, subjects, spelling):
    return style(random.Random(spelling))(wording.Seen(list(subjects), control=False))


def judge(kind, labels, commonest, levels, rng):
    """Return the subject that someone sees in a page, and each document's chance of being kept."""
    counts = Counter(rng.sample(labels, len(labels)))
    if max(counts.values()) <= 3 and rng.random() < 0.5:
        # As in the paper, whose participants kept 57% of a random cluster.
        return None, [0.57 + level * (1 if kind.link == "linear" else 0.15) for level in levels]
    seen = {"cluster": commonest, "page": counts.most_common(1)[0][0], "document": rng.choice(labels)}
    subject = seen[kind.subject]
    levels = [
        (kind.keep if its == subject else kind.stray) + own for its, own in zip(labels, levels, strict=True)
    ]
    return subject, levels if kind.link == "linear" else expit(levels)


def study(suite, kind, seed):
    """Return the answers of 20 people, each of whom sees one sample of every cluster."""
    rng = random.Random(f"{suite} {kind} {seed}")
    people = range(SAMPLES * JUDGMENTS)
    styles = rng.choices(list(STYLES), list(STYLES.values()), k=len(people))
    leniencies = LENIENCY[kind.shape].rvs(len(people), random_state=rng.getrandbits(32))
    appeal = defaultdict(lambda: rng.gauss(0, kind.ambiguity))
    taste = defaultdict(lambda: rng.gauss(0, kind.taste))
    judgments = []
    for label, ids in planted(suite, rng).items():
        commonest = Counter(corpus()[id]["label"] for id in ids).most_common(1)[0][0]
        pages = pages_of(ids, rng)
        for seat, person in enumerate(rng.sample(people, len(people))):
            shown = pages[seat % SAMPLES]
            own = kind.lasting**0.5 * leniencies[person] + (1 - kind.lasting) ** 0.5 * rng.gauss()
            levels = [kind.leniency * own + appeal[id] + taste[commonest] for id in shown]
            subject, chances = judge(kind, [corpus()[id]["label"] for id in shown], commonest, levels, rng)
            excluded = [id for id, chance in zip(shown, chances, strict=True) if rng.random() >= chance]
            called = name(styles[person], (subject,) * PAGE, rng.randrange(SPELLINGS)) if subject else None
            judgments.append(
                ciphe.Judgment(
                    str(person), label, tuple(shown), tuple(excluded), verdict=ciphe.Verdict.ACCEPTED,
                    name=called or rng.choice(wording.NOTHING + wording.GENERIC), simulated=True,
                )
            )  # fmt: skip
    return ciphe.Answers(judgments, {id: row["title"] for id, row in corpus().items()})


def outcomes(studies):
    """Return, by case, whether each cluster got the right action. A merge must be with its duplicate."""
    found = defaultdict(list)
    for answers in studies:
        scores = ciphe.score(answers, model=DEFAULT_MODEL, estimate=False)
        for row in suggest(scores, explain(scores)):
            case = row.cluster.partition("/")[0]
            partners = {other.partition("/")[0] for other in row.merge_with}
            found[case].append(row.action == RIGHT[case] and partners <= {case})
    return found


def summary(label, found):
    """Print a row, and return the mean over the cases and the share of clean clusters told to change."""
    right = fmean(fmean(found[case]) for case in RIGHT)
    changed = 1 - fmean(found["clean"] + found["clean, near another"])
    cells = [*(f"{fmean(found[case]):.0%}" for case in RIGHT), f"{right:.1%}", f"{changed:.1%}"]
    print(f"| {label} | {' | '.join(cells)} |", flush=True)
    return right, changed


def main(suite="held-out", count="100"):
    seeds = range(FIRST_SEED, FIRST_SEED + int(count))
    print(f"| People | {' | '.join(RIGHT)} | Mean | Clean told to change |\n" + "| --- " * 11 + "|")
    summary("5% slips", outcomes(study(suite, CAREFUL, seed) for seed in seeds))
    pooled, real = defaultdict(list), []
    for kind in CROWDS[suite]:
        studies = [study(suite, kind, seed) for seed in seeds]
        found = outcomes(studies)
        summary(f"{kind.link}, by {kind.subject}, documents' SD {kind.ambiguity}", found)
        real += studies
        for case, its in found.items():
            pooled[case] += its
    right, changed = summary("All at real noise", pooled)
    summary("The same without titles", outcomes(replace(answers, titles={}) for answers in real))
    return int(right < 0.85 or changed > 0.05)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
