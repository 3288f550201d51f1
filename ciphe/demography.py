"""Who took part, in the broad groups of the paper's Table 4."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ciphe import screening
from ciphe.answers import Answers

Profile = Mapping[str, str]
"""A participant's group under each heading for which it is known."""

UNKNOWN = "Not known"
GROUPS = {
    "Continent": ("Europe", "Africa", "Asia & Oceania", "North America", "South America", "Other"),
    "Age": ("18-29", "30-39", "40-49", "50+"),
    "Education": (
        "No formal qualifications", "High school", "Technical college", "Undergraduate", "Graduate",
        "Doctorate", "Other",
    ),
}  # fmt: skip


def tally(profiles: Sequence[Profile]) -> dict[str, dict[str, int]]:
    """Count one profile for each participant. Empty groups are left out, as is a heading known of nobody."""
    table = {}
    for heading, groups in GROUPS.items():
        counts = Counter(profile.get(heading, UNKNOWN) for profile in profiles)
        if counts[UNKNOWN] < len(profiles):
            table[heading] = {group: counts[group] for group in (*groups, UNKNOWN) if counts[group]}
    return table


class TableRow(NamedTuple):
    heading: str
    group: str
    n: int
    share: float


def scored_participants(answers: Answers) -> set[str]:
    screened = screening.with_verdicts(answers, answers.screening)
    return {judgment.participant for judgment in screened if screening.counts_in_scores(judgment)}


def table_rows(answers: Answers) -> list[TableRow]:
    """Return the groups as shares of those who are scored, then the totals as shares of all who finished."""
    rows = [
        TableRow(heading, group, n, n / sum(counts.values()))
        for heading, counts in answers.demography.items()
        for group, n in counts.items()
    ]
    finished, scored = len({j.participant for j in answers}), len(scored_participants(answers))
    totals = {"Finished": finished, "Left out": finished - scored, "Scored": scored}
    return rows + [TableRow("Total", group, n, n / finished) for group, n in totals.items()]
