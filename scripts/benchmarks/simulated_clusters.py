"""Simulated participants and clusters, for the benchmarks of the statistics.

Participants differ in strictness, in how they use the rating scale and in how they word names, and one in
twenty ticks at random. They carry those habits to every page. Samples differ too, by their documents and by
a shared context that moves all their decisions, ratings and names.
"""

from typing import NamedTuple

import numpy as np

from ciphe.judgments import Judgment, Rating, Verdict

DOCUMENTS = 10
RATINGS = [{"inclusion": first, "naming": second} for first in Rating for second in Rating]
NAMES = (
    *("Oil prices", "Crude oil", "The oil market", "Energy costs"),
    *("Computer security", "Data leaks", "Hacking", "IT breaches"),
    *("News", "Mixed stories", "Things that happened", "No idea"),
)


class Scenario(NamedTuple):
    fit: float
    """The share of documents that are on the first subject."""
    keep: float
    """The log odds of keeping a document on one's own subject; `stray` is for the others."""
    stray: float
    ambiguity: float
    """The standard deviation of a document's log odds."""
    ease: float
    """The mean rating."""
    vague: float
    """The share of names that say nothing."""
    two_subjects: bool = False
    minority: float = 0
    """The share of participants who follow the second subject, whatever the sample holds."""
    habits: float = 1
    """Scales the differences between participants."""


SCENARIOS = {
    "clean": Scenario(fit=0.97, keep=3.5, stray=-2, ambiguity=0.5, ease=0.9, vague=0.05),
    "mixed": Scenario(fit=0.75, keep=2.2, stray=-1.5, ambiguity=1, ease=0.6, vague=0.2),
    "split": Scenario(fit=0.5, keep=3.5, stray=-3.5, ambiguity=0.3, ease=0.7, vague=0.05, two_subjects=True),
    "random": Scenario(fit=1, keep=0.25, stray=0, ambiguity=0.5, ease=0.3, vague=0.7),
    "minority": Scenario(fit=0.7, keep=5, stray=-5, ambiguity=0, ease=0.8, vague=0, minority=0.12, habits=0),
    "unanimous": Scenario(fit=1, keep=5, stray=0, ambiguity=0, ease=1, vague=0.02, habits=0),
}


def draw_samples(rng, scenario, count):
    """Return each document's subject and log odds, and each sample's context."""
    first_subject = rng.random((count, DOCUMENTS)) < scenario.fit
    return first_subject, rng.normal(0, scenario.ambiguity, (count, DOCUMENTS)), rng.normal(size=count)


def draw_participants(rng, scenario, count):
    """Return each participant's leniency, use of the scale, wording and carelessness."""
    leniency, scale = rng.normal(0, scenario.habits, (2, count))
    return leniency, scale, rng.integers(4, size=count), rng.random(count) < 0.05 * scenario.habits


def judge(rng, scenario, samples, participants, sample, participant):
    """Have `participant[i]` judge `sample[i]`. Return the exclusions, and indices of names and ratings."""
    first_subject, appeal, context = (part[sample] for part in samples)
    leniency, scale, wording, careless = (part[participant] for part in participants)
    count = len(sample)

    lead = 2 * first_subject.sum(axis=1) - DOCUMENTS
    follows_first = rng.random(count) < (
        _chance(0.6 * lead) if scenario.two_subjects else 1 - scenario.minority
    )
    own_subject = first_subject == follows_first[:, None]
    odds = np.where(own_subject, scenario.keep, scenario.stray) + appeal
    odds += (0.7 * leniency + 0.25 * context)[:, None]
    excluded = rng.random(odds.shape) > np.where(careless[:, None], 0.5, _chance(odds))

    ease = scenario.ease + 0.12 * scale + 0.06 * context + 0.3 * (own_subject.mean(axis=1) - 0.75)
    steps = np.clip(np.rint(4 * (ease + rng.normal(0, 0.15, (2, count)))), 0, 4).astype(int)
    vague = careless | (rng.random(count) < scenario.vague * (1 - 0.3 * context))
    words = np.where(rng.random(count) < 0.5, wording, rng.integers(4, size=count))
    return excluded, 4 * np.where(vague, 2, ~follows_first) + words, 5 * steps[0] + steps[1]


def as_judgments(answers, cluster, sample, participant, clustering=None):
    shown = {number: tuple(f"{number}.{i}" for i in range(DOCUMENTS)) for number in set(sample.tolist())}
    columns = (column.tolist() for column in (*answers, cluster, sample, participant))
    return [
        Judgment(
            participant=str(who),
            cluster=str(label),
            shown=shown[number],
            excluded=tuple(document for document, out in zip(shown[number], excluded, strict=True) if out),
            name=NAMES[name],
            ratings=RATINGS[rating],
            clustering=clustering,
            verdict=Verdict.ACCEPTED,
            simulated=True,
        )
        for excluded, name, rating, label, number, who in zip(*columns, strict=True)
    ]


def studies(rng, scenario, repeats, samples, judgments, panel=False, document_draws=None):
    """Simulate one cluster `repeats` times, each as a cluster of its own with new participants.

    In a `panel`, the same people judge every sample. With `document_draws`, repeat r shows the same
    documents as repeat r + document_draws; otherwise every repeat draws its own.
    """
    repeat, page, seat = np.indices((repeats, samples, judgments)).reshape(3, -1)
    sample = repeat % (document_draws or repeats) * samples + page
    participant = repeat * judgments + seat if panel else np.arange(len(repeat))
    drawn = draw_samples(rng, scenario, sample.max() + 1)
    people = draw_participants(rng, scenario, participant.max() + 1)
    return as_judgments(judge(rng, scenario, drawn, people, sample, participant), repeat, sample, participant)


def _chance(log_odds):
    return 1 / (1 + np.exp(-log_odds))
