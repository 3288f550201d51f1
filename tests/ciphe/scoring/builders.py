"""Small judgments to score. Documents are single letters, so a string is a set of them."""

from ciphe import Judgment, Verdict, score


def judgment(participant, excluded="", shown="abcd", cluster="1", **more):
    more.setdefault("verdict", Verdict.ACCEPTED)
    return Judgment(str(participant), cluster, tuple(shown), tuple(excluded), **more)


def sample(*exclusions, first=0, **more):
    """One judgment for each string of exclusions, by participants numbered from `first`."""
    return [judgment(first + number, excluded, **more) for number, excluded in enumerate(exclusions)]


def only_cluster(judgments, **options):
    (cluster,) = score(judgments, **options).clusters
    return cluster


def drawn(rng, keep, samples, judgments, cluster="1", people=None, **more):
    """A cluster's judgments on samples of ten, where `keep(sample, participant)` gives the chances."""
    made = []
    for page in range(samples):
        shown = [f"{page}.{place}" for place in range(10)]
        for seat in range(judgments):
            who = page * judgments + seat if people is None else people[page * judgments + seat]
            out = rng.random(10) > keep(page, who)
            excluded = [document for document, gone in zip(shown, out, strict=True) if gone]
            made.append(judgment(who, excluded, shown, cluster, **more))
    return made
