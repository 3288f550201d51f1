"""The worlds that the method is tuned on, and those that its figures are reported on."""

from functools import cache
from typing import NamedTuple

from scripts.benchmarks.goals import real_clusterings, worlds
from scripts.benchmarks.goals.crowds import Kind
from scripts.benchmarks.goals.replay import replayed

WORLDS = 24
"""How many different worlds a setting has. Further repeats use them again, with new samples and people."""
FITS = 4
"""How many seeds each method of clustering is run with."""
CLUSTERS = 30
FEW = (3, 5, 7, 10)


class Suite(NamedTuple):
    kinds: tuple[Kind, ...]
    first_seed: int
    parity: int
    """Which half of the real ratings' topics it replays."""


SUITES = {
    "tuning": Suite(
        (
            Kind("linear", "cluster", keep=0.9, stray=0.25, ambiguity=0.1, leniency=0.225),
            Kind("logistic", "page", 2.2, -1.3, 0.7, 1.35, lasting=0.7, taste=0.2),
        ),
        first_seed=0,
        parity=1,
    ),
    "held-out": Suite(
        (
            Kind("linear", "page", 0.88, 0.22, 0.12, 0.225, "skewed", lasting=0.8, taste=0.04),
            Kind("logistic", "cluster", 2.3, -1.3, 0.8, 1.5, "heavy-tailed", taste=0.4),
            Kind("logistic", "document", 2.9, -1.0, 2.0, 1.5, "uniform", lasting=0.6, taste=0.3),
        ),
        first_seed=100,
        parity=0,
    ),
}  # fmt: skip
SUITES["held-out-2"] = SUITES["held-out"]._replace(first_seed=200)
PAIRS = (("kmeans", "nmf"), ("kmeans", "lda"), ("nmf", "lda"), ("tfidf", "nmf"))


class Setting(NamedTuple):
    """What a case changes in its suite's worlds. `worlds.build` explains the first three."""

    useless: bool = False
    disliked: int = 0
    gaps: tuple[float, ...] = ()
    """Of two or three clusterings. With two, LDA is the third, as far behind as it really is."""
    few: bool = False
    """Whether to cluster a part of the corpus into 3 to 10 clusters."""
    passing: bool = False
    """Whether strictness is drawn afresh for each page."""
    replay: tuple[str, ...] = ()
    """The topic models whose real ratings replace the corpus and the simulated people."""


@cache
def world(suite, setting, number):
    """Return one of the `WORLDS` worlds of a `Suite` in a `Setting`."""
    if setting.replay:
        return replayed(setting.replay, suite.parity)
    kind, turn = suite.kinds[number % len(suite.kinds)], number // len(suite.kinds)
    methods, gaps = PAIRS[turn % len(PAIRS)], None
    if setting.gaps:
        methods = ("kmeans", "nmf", "lda" if len(setting.gaps) == 2 else "tfidf")
        # The lead goes round, so that it does not always lie with the embeddings' own clustering.
        gaps = {methods[(turn + i) % len(setting.gaps)]: gap for i, gap in enumerate(setting.gaps)}
    elif setting.few:
        methods = (methods[number % 2],)
    seed, texts, count = suite.first_seed + number, real_clusterings.whole_corpus(), CLUSTERS
    if setting.few:
        count = FEW[turn % len(FEW)]
        texts = real_clusterings.narrowed(texts, count, seed)
    fitted = suite.first_seed + number % FITS
    return worlds.build(
        texts,
        {method: real_clusterings.clustering(texts, method, count, fitted) for method in methods},
        kind._replace(lasting=0) if setting.passing else kind,
        seed,
        useless=setting.useless,
        disliked=setting.disliked,
        gaps=gaps,
    )
