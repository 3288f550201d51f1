"""Agreement on keeping or excluding, corrected for chance. A group's samples are taken together."""

import numpy as np

from ciphe.scoring.table import Floats, Table, ratio, total


def krippendorff_alpha(table: Table) -> Floats:
    """For each group; NaN without two judgments of a sample, or if every decision was the same."""
    group, n = table.group_of_slot, table.n[table.sample_of_slot]
    paired = n > 1
    kept, excluded = table.keepers * paired, (n - table.keepers) * paired
    observed = total(group, kept * excluded / np.maximum(n - 1, 1))
    expected = ratio(total(group, kept) * total(group, excluded), total(group, n * paired) - 1)
    return 1 - ratio(observed, expected)


def gwet_ac1(table: Table) -> Floats:
    """For each group; NaN without two judgments of a sample."""
    group, n = table.group_of_slot, table.n[table.sample_of_slot]
    differing = 2 * table.keepers * (n - table.keepers) / np.maximum(n * (n - 1), 1)
    agreement = 1 - ratio(total(group, differing), total(group, n > 1))
    kept = total(group, table.keepers / n) / np.bincount(group)
    chance = 2 * kept * (1 - kept)
    return (agreement - chance) / (1 - chance)
