"""Who took part, in the broad groups of the paper's Table 4."""

from collections import Counter
from collections.abc import Mapping, Sequence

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
