"""Measure `ciphe compare` on real clusterings of ../shared/corpus, judged by simulated people.

    python -m scripts.benchmarks.comparing [matching] [names] [changes] [timing] [--suite tuning]

Labels are always permuted, and ids are row numbers that name other texts in each study.
"""

import argparse
import random
import time
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import product

import numpy as np

import ciphe
from ciphe.answers import Answers
from ciphe.comparing.matching import match
from ciphe.comparing.sides import Source, side_of
from ciphe.design import ClusterKey, Corpus, Document
from ciphe.goals.rehearsal import rehearse
from ciphe.judgments import Judgment, Verdict
from ciphe.sampling import compile_design
from ciphe.service.results.compared_studies import compare
from ciphe.settings import DesignSettings, Settings
from scripts.benchmarks.goals import real_clusterings
from scripts.benchmarks.goals.cases import SCORES, WEAK
from scripts.benchmarks.goals.crowds import PAGE, Crowd
from scripts.benchmarks.goals.suites import CLUSTERS, FITS, SUITES

METHODS = ("kmeans", "nmf", "tfidf")
STRICTER = {"linear": 0.15, "logistic": 1.0}
"""How much less a stricter panel keeps, as a chance or as log odds."""
SPOILT = 0.55
"""The share of a cluster's documents that a planted change exchanges for others."""


def study(documents, clusters, people, rng, design=(4, 5), goal=None):
    """Return a stored study of `clusters`, which hold positions in `documents`, and its labels' meanings."""
    labels = dict(zip(clusters, map(str, rng.permutation(len(clusters))), strict=True))
    ids = list(map(str, rng.permutation(len(documents))))
    originals = {id: document.id for id, document in zip(ids, documents, strict=True)}
    renamed = {original: id for id, original in originals.items()}
    corpus = Corpus(
        {
            ClusterKey(None, labels[name]): [documents[i]._replace(id=ids[i]) for i in its]
            for name, its in clusters.items()
        }
    )
    meanings, seed = {label: name for name, label in labels.items()}, int(rng.integers(10**6))

    def participant():
        person = people()
        return lambda shown: [renamed[id] for id in person([originals[id] for id in shown])]

    if goal:
        settings = Settings("benchmark", design=DesignSettings(controls=0, seed=seed), goal=goal)
        return Source("benchmark", rehearse(corpus, settings, None, participant).answers, corpus), meanings
    wanted = DesignSettings(
        samples_per_cluster=design[0], judgments_per_sample=design[1], controls=0, seed=seed
    )
    return Source(
        "benchmark", fixed(corpus, Settings("benchmark", design=wanted), participant), corpus
    ), meanings


def fixed(corpus, settings, people):
    drawn, judgments = compile_design(corpus, settings), []
    for number, seat in drawn.design.seats.items():
        person = people()
        for page in (drawn.design.samples[id] for id in seat.samples):
            judgment = Judgment(f"p{number}", page.cluster, page.documents, tuple(person(page.documents)))
            judgments.append(replace(judgment, verdict=Verdict.ACCEPTED, simulated=True))
    titles = {id: document.title for id, document in drawn.documents.items()}
    return Answers(judgments, titles, drawn.design.cluster_sizes, settings, corpus_size=corpus.size)


def real(suite, number):
    texts = real_clusterings.whole_corpus()
    method, seed = METHODS[number % len(METHODS)], suite.first_seed + number // len(METHODS) % FITS
    return groups(real_clusterings.clustering(texts, method, CLUSTERS, seed))


def groups(assigned):
    return {str(label): np.flatnonzero(assigned == label) for label in np.unique(assigned)}


def anyone():
    return lambda ids: ids[:1]


def matching(suite, repeats):
    """Plant two each of splits, merges, appearances and disappearances, and move a tenth of the rest."""
    texts, tallies = real_clusterings.whole_corpus(), defaultdict(Counter)
    for number in range(repeats):
        rng = np.random.default_rng(suite.first_seed + number)
        clusters = real(suite, number)
        names = [
            str(name)
            for name in rng.permutation([name for name, its in clusters.items() if len(its) >= 2 * PAGE])
        ]
        earlier, later = ({name: name for name in names} for _ in range(2))
        for first, second, side in zip(names[0:8:2], names[1:8:2], (earlier, later) * 2, strict=True):
            side[second] = first
        for name, side in zip(names[8:12], (earlier, later) * 2, strict=True):
            del side[name]
        truth = {
            (
                frozenset(earlier[n] for n in its if n in earlier),
                frozenset(later[n] for n in its if n in later),
            )
            for its in [*zip(names[0:8:2], names[1:8:2], strict=True), *([name] for name in names[8:])]
        }
        halves = {name: np.array_split(rng.permutation(clusters[name]), 2) for name in names}
        for way in ("same documents", "other documents, texts", "other documents, titles"):
            sides, meanings = [], []
            for index, homes in enumerate((earlier, later)):
                assigned = np.full(len(texts.documents), "", object)
                for name, home in homes.items():
                    assigned[clusters[name] if way == "same documents" else halves[name][index]] = home
                if index:
                    moved = np.flatnonzero((assigned != "") & (rng.random(len(assigned)) < 0.1))
                    assigned[moved] = rng.permutation(assigned[moved])
                members = {name: its for name, its in groups(assigned).items() if name}
                source, meaning = study(texts.documents, members, anyone, rng, (4, 1))
                sides.append(
                    side_of(source._replace(corpus=None) if "titles" in way else source, "before", None, None)
                )
                meanings.append(meaning)
            found = {
                tuple(
                    frozenset(meaning[side.clusters[n].label] for n in numbers)
                    for side, meaning, numbers in zip(sides, meanings, its[:2], strict=True)
                )
                for its in match(*sides).matches
            }
            tally = tallies[way]
            for first, second in truth:
                if first and second:
                    count(
                        tally,
                        "one to one" if len(first) == len(second) else "splits and merges",
                        (first, second) in found,
                    )
                else:
                    count(tally, "left alone", not any(first & b or second & a for b, a in found))
            for first, second in found:
                count(tally, "unrelated matches", not any(first & b and second & a for b, a in truth))
    report(tallies)


def names(*_):
    """Match the clusters of ProxAnn by real people's names alone, from two halves of those people."""
    judgments, tally = list(ciphe.read(real_clusterings.SHARED / "people/proxann/judgments.jsonl")), Counter()
    for clustering in sorted({judgment.clustering for judgment in judgments}):
        its = sorted((j for j in judgments if j.clustering == clustering), key=lambda j: j.cluster)
        labels = sorted({judgment.cluster for judgment in its})
        sides = []
        for half, absent in enumerate((labels[0], labels[-1])):
            unrelated = [
                replace(j, shown=tuple(f"{half}-{id}" for id in j.shown), excluded=())
                for j in its[half::2]
                if j.cluster != absent
            ]
            sides.append(side_of(Source("half", Answers(unrelated)), "before", None, None))
        found = [
            [{side.clusters[n].label for n in numbers} for side, numbers in zip(sides, each[:2], strict=True)]
            for each in match(*sides).matches
        ]
        for label in labels[1:-1]:
            count(tally, "one to one", [{label}, {label}] in found)
        for first, second in found:
            count(tally, "unrelated matches", not first & second)
    report({"names": tally})


def changes(suite, repeats):
    """Judge two clusterings by different people, and check each reported change against the truth."""
    cases = [*product(("unchanged", "six spoilt", "refitted"), (False, True), [None])]
    cases += [("six spoilt", True, goal) for goal in (WEAK, SCORES)]
    for change, stricter, goal in cases:
        tallies, case = defaultdict(Counter), f"{change}, {'stricter' if stricter else 'like'} panel"
        for number in range(repeats // 2 if goal else repeats):
            sources, truths = judged_twice(suite, number, change, stricter, goal)
            for known in ("stored", "titles") if change != "refitted" and not goal else ("stored",):
                found = compare(*(its if known == "stored" else its._replace(corpus=None) for its in sources))
                measure(tallies[f"{case}, {goal.question if goal else known}"], found, truths)
        report(tallies)


def judged_twice(suite, number, change, stricter, goal):
    """Return two studies, and by label what the earlier kind of people would say of their clusters."""
    texts, rng = real_clusterings.whole_corpus(), np.random.default_rng([suite.first_seed, number, stricter])
    kind, earlier = suite.kinds[number // len(METHODS) % len(suite.kinds)], real(suite, number)
    later = {
        "unchanged": earlier,
        "six spoilt": spoilt(earlier, rng),
        "refitted": real(suite, number + len(METHODS)),
    }[change]
    gap = STRICTER[kind.link] if stricter else 0
    sources, truths = [], []
    for clusters, panel in (
        (earlier, kind),
        (later, kind._replace(keep=kind.keep - gap, stray=kind.stray - gap)),
    ):
        keyed = {ClusterKey("model", name): its for name, its in clusters.items()}
        people = Crowd(panel, texts, keyed, (), number).people(rng)
        source, meaning = study(texts.documents, clusters, people, rng, goal=goal)
        truth = Crowd(kind, texts, keyed, (), number).truth(pages=600)
        truths.append({label: truth.get(ClusterKey("model", name)) for label, name in meaning.items()})
        sources.append(source)
    return sources, truths


def spoilt(clusters, rng):
    """Return the clusters with documents exchanged among six of about the same size."""
    by_size = sorted(
        (name for name in clusters if len(clusters[name]) >= 2 * PAGE), key=lambda name: len(clusters[name])
    )
    start = rng.integers(len(by_size) - 5)
    chosen = {name: rng.permutation(clusters[name]) for name in by_size[start : start + 6]}
    moved = round(SPOILT * min(map(len, chosen.values())))
    pool = rng.permutation(np.concatenate([its[:moved] for its in chosen.values()])).reshape(6, -1)
    return clusters | {
        name: np.r_[new, its[moved:]] for (name, its), new in zip(chosen.items(), pool, strict=True)
    }


def measure(tally, found, truths):
    def true_change(*sides):
        first, second = (
            np.average(
                [truth[c.label] for c in its if truth[c.label]],
                weights=[c.size for c in its if truth[c.label]],
            )
            for its, truth in zip(sides, truths, strict=True)
        )
        return second - first

    signs, wrong = {"improved": 1, "worsened": -1}, False
    for row in (row for row in found.rows if row.change):
        true, said = true_change(row.before, row.after), signs.get(row.result, 0)
        count(tally, "coverage", row.change.low <= true <= row.change.high)
        false = bool(said) and said * true < 0.01
        count(tally, "false clusters", false)
        wrong |= false
        if abs(true) >= 0.15:
            count(tally, "power from 0.15" if abs(true) < 0.25 else "power from 0.25", said * true > 0)
    count(tally, "any false", wrong)
    true = true_change(found.before.clusters, found.after.clusters)
    count(tally, "model coverage", found.change.low <= true <= found.change.high)


def count(tally, name, hit):
    tally[name, "hits"] += bool(hit)
    tally[name, "cases"] += 1


def report(tallies):
    for case, tally in tallies.items():
        names = sorted({name for name, _ in tally})
        print(
            f"{case}:",
            "; ".join(
                f"{n} {tally[n, 'hits'] / tally[n, 'cases']:.1%} of {tally[n, 'cases']}" for n in names
            ),
            flush=True,
        )


def timing(*_):
    """Compare two studies of 300 clusters and 100,000 documents, of which a fifth moved."""
    rng, words = np.random.default_rng(0), real_clusterings.whole_corpus().documents
    documents = [Document(str(i), f"Title {i}", f"{i} {words[i % len(words)].text}") for i in range(100_000)]
    earlier = rng.integers(300, size=len(documents))
    later = np.where(rng.random(len(documents)) < 0.2, rng.permutation(earlier), earlier)
    choose = random.Random(0)
    sources = [
        study(documents, groups(assigned), lambda: lambda ids: choose.sample(ids, choose.randrange(5)), rng)[
            0
        ]
        for assigned in (earlier, later)
    ]
    start = time.process_time()
    found = compare(*sources)
    print(f"{found!r} took {time.process_time() - start:.1f} s of CPU")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (matching, names, changes, timing)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--suite", choices=SUITES, default="held-out")
    parser.add_argument("--repeats", type=int, default=18)
    arguments = parser.parse_args()
    for name in arguments.parts:
        parts[name](SUITES[arguments.suite], arguments.repeats)
