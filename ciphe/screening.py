"""Screening: whether a participant's answers show that they followed the instructions."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from statistics import median
from typing import NamedTuple

from ciphe.judgments import Judgment, Verdict
from ciphe.settings import ScreeningSettings
from ciphe.wording import counted

# Honest people repeat themselves over a page or two, and find a few clean groups easy throughout.
PAGES_FOR_ONE_NAME = 3
PAGES_FOR_IDENTICAL_RATINGS = 5


class Finding(NamedTuple):
    rule: str
    evidence: str
    fails: bool = False


def screen(judgments: Sequence[Judgment], rules: ScreeningSettings) -> list[Finding]:
    """Return what is amiss in one participant's judgments, controls included."""
    return [*_exclusions(judgments, rules), *_effort(judgments, rules)]


def verdict(findings: Sequence[Finding]) -> Verdict:
    if any(finding.fails for finding in findings):
        return Verdict.FAILED
    return Verdict.FLAGGED if findings else Verdict.ACCEPTED


def with_verdicts(judgments: Iterable[Judgment], rules: ScreeningSettings) -> list[Judgment]:
    """Give every judgment its participant's verdict, screening only those who have none stored."""
    judgments = list(judgments)
    verdicts = {j.participant: j.verdict for j in judgments if j.verdict}
    unscreened = defaultdict(list)
    for judgment in judgments:
        if judgment.participant not in verdicts:
            unscreened[judgment.participant].append(judgment)
    verdicts |= {who: verdict(screen(theirs, rules)) for who, theirs in unscreened.items()}
    return [j if j.verdict else replace(j, verdict=verdicts[j.participant]) for j in judgments]


def counts_in_scores(judgment: Judgment) -> bool:
    return not judgment.control and judgment.verdict is not Verdict.FAILED


def _exclusions(judgments: Sequence[Judgment], rules: ScreeningSettings) -> Iterator[Finding]:
    controls = [j for j in judgments if j.control]
    if not any(j.excluded for j in judgments):
        fails = rules.no_exclusions == "fail" or (rules.no_exclusions == "control" and bool(controls))
        control = ", including a control with plain intruders" if controls else ""
        yield Finding("no_exclusions", f"Excluded nothing on {_pages(len(judgments))}{control}", fails)
        return

    intruders = sum(len(j.intruders) for j in controls)
    if missed := sum(len(set(j.intruders) - set(j.excluded)) for j in controls):
        yield Finding("missed_intruders", f"Kept {missed} of the {intruders} intruders on the control")

    # One page emptied is a fair answer to a random cluster.
    emptied = sum(len(j.excluded) == len(j.shown) for j in judgments)
    if emptied * 2 > len(judgments):
        evidence = f"Excluded every document on {emptied} of {_pages(len(judgments))}"
        yield Finding("excluded_everything", evidence)


def _effort(judgments: Sequence[Judgment], rules: ScreeningSettings) -> Iterator[Finding]:
    times = [j.seconds for j in judgments if j.seconds is not None]
    if times and (usual := median(times)) < rules.min_seconds_per_page:
        evidence = f"Took a median of {usual:.0f} s a page; the threshold is {rules.min_seconds_per_page:g} s"
        yield Finding("speed", evidence)

    names = [j.name.strip().casefold() for j in judgments if j.name and j.name.strip()]
    if len(names) >= PAGES_FOR_ONE_NAME and len(set(names)) == 1:
        yield Finding("one_name", f"Gave the same name on all {_pages(len(names))}")

    rated = [j.ratings for j in judgments if j.ratings]
    given = {rating for ratings in rated for rating in ratings.values()}
    if len(rated) >= PAGES_FOR_IDENTICAL_RATINGS and len(given) == 1:
        evidence = f"Answered “{given.pop().label}” to every statement on {_pages(len(rated))}"
        yield Finding("identical_ratings", evidence)


def _pages(count: int) -> str:
    return counted(count, "page")
