"""Small studies to compare. A document is a subject with a number, such as "birds 3"."""

import random

from ciphe.answers import Answers
from ciphe.comparing.sides import Source
from ciphe.design import ClusterKey, Corpus, Document
from ciphe.judgments import Judgment, Verdict
from ciphe.settings import Settings

SUBJECTS = ["birds", "trains", "storms", "planets", "cheese", "chess", "rivers", "opera"]


def on(subject, start=0, stop=40):
    return [f"{subject} {number}" for number in range(start, stop)]


def clean(subjects=SUBJECTS, start=0, stop=40):
    return {subject: on(subject, start, stop) for subject in subjects}


def study(clusters, seed=0, *, keep=0.9, unjudged=(), outliers=0, page=10, people=16, **fields):
    """People keep a document on its cluster's first subject with the chance `keep`, and seldom another.

    Ids are row numbers, in an order that depends on the seed.
    """
    rng = random.Random(seed)
    texts = sorted(text for its in clusters.values() for text in its)
    ids = dict(zip(rng.sample(texts, len(texts)), map(str, range(len(texts))), strict=True))
    judgments = []
    for person in range(people):
        chance = keep + rng.gauss(0, 0.03)
        for label in [label for label in clusters if label not in unjudged]:
            subject, shown = clusters[label][0].split()[0], rng.sample(clusters[label], page)
            out = [text for text in shown if rng.random() > (chance if subject in text else 0.05)]
            pages = (tuple(ids[text] for text in its) for its in (shown, out))
            judgments.append(
                Judgment(f"p{person}", label, *pages, name=subject, verdict=Verdict.ACCEPTED, **fields)
            )
    members = {
        ClusterKey(fields.get("clustering"), label): [Document(ids[text], text, text) for text in its]
        for label, its in clusters.items()
    }
    corpus = Corpus(members, unclustered=outliers)
    titles = {id: text for text, id in ids.items()}
    sizes = {key: len(its) for key, its in members.items()}
    return Source(
        "news", Answers(judgments, titles, sizes, Settings("news"), corpus_size=corpus.size), corpus
    )


def bare(source):
    """Return what a file of judgments tells of the study."""
    return Source("file", Answers(source.answers.judgments))


def results(comparison):
    return {(row["before"], row["after"]): row["result"] for row in comparison.to_rows()}
