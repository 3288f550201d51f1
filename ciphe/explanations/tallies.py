"""Counts of the names, categories and ratings in any set of judgments."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from ciphe.instrument import PAPER_STATEMENTS
from ciphe.judgments import RATING_VALUES, Judgment, Rating


class RatingTally(NamedTuple):
    counts: dict[Rating, int]
    """For all five ratings, in the scale's order."""

    @property
    def n(self) -> int:
        return sum(self.counts.values())

    @property
    def mean(self) -> float:
        """The mean rating over judgments, from 0 to 1."""
        return sum(RATING_VALUES[rating] * count for rating, count in self.counts.items()) / self.n


def tally_ratings(judgments: Iterable[Judgment]) -> dict[str, RatingTally]:
    """Return the ratings of each statement that anyone rated: the paper's first, then the study's own."""
    counts: dict[str, dict[Rating, int]] = defaultdict(lambda: dict.fromkeys(Rating, 0))
    for judgment in judgments:
        for statement, rating in judgment.ratings.items():
            counts[statement][rating] += 1
    order = dict.fromkeys([*PAPER_STATEMENTS, *sorted(counts)])
    return {statement: RatingTally(counts[statement]) for statement in order if statement in counts}


def tally_categories(judgments: Iterable[Judgment]) -> dict[str | None, list[tuple[str, int]]]:
    """Return each condition's choices, such as UF's features or TAX's categories, commonest first."""
    counts: dict[str | None, Counter[str]] = defaultdict(Counter)
    for judgment in judgments:
        if judgment.category:
            counts[judgment.condition][judgment.category] += 1
    return {condition: counts[condition].most_common() for condition in sorted(counts, key=str)}


def tally_names(judgments: Iterable[Judgment]) -> list[tuple[str, int]]:
    """Return the names, commonest first. Those that differ only in case or spacing count as one."""
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for judgment in judgments:
        if name := " ".join((judgment.name or "").split()):
            spellings[name.casefold()][name] += 1
    names = [(counts.most_common(1)[0][0], counts.total()) for counts in spellings.values()]
    return sorted(names, key=lambda pair: (-pair[1], pair[0].casefold()))
