"""A metric's value for each cluster, and how its participants and samples vary around that value."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ciphe.scoring.metrics import Measure
from ciphe.scoring.table import Floats, Table, ratio, total


class Variation(NamedTuple):
    """The shifts are scaled so that their squares add up to an estimate of the value's variance."""

    value: Floats
    """For each group, as are the next four: the mean over the samples that have a value."""
    floor: Floats
    samples: Floats
    participants: Floats
    freedom: Floats
    """Degrees of freedom of the judgments' shifts."""
    sample_shift: Floats
    judgment_shift: Floats


def of_measure(table: Table, measure: Measure) -> Variation:
    group, sample = table.group_of_sample, table.sample_of_judgment
    samples = total(group, ~np.isnan(measure.value))
    value = ratio(total(group, np.nan_to_num(measure.value)), samples)
    floor = ratio(total(group, np.where(np.isnan(measure.value), 0, measure.floor)), samples)
    sample_shift = np.nan_to_num(ratio(measure.value - value[group], np.sqrt(samples * (samples - 1))[group]))

    n = total(sample, measure.answered)
    jackknife = ratio(measure.pull * np.sqrt(ratio(n - 1, n))[sample], samples[group][sample])
    # In a sample too small to leave anyone out of, its whole shift is put down to its participants.
    shift = np.where(np.isnan(jackknife), ratio(sample_shift, np.sqrt(n))[sample], jackknife)

    participants = total(table.group_of_rater, total(table.rater_of_judgment, measure.answered) > 0)
    freedom = np.minimum(participants - 1, total(group, np.where(n > 1, n - 1, n)))
    return Variation(
        value, floor, samples, participants, freedom, sample_shift, np.where(measure.answered, shift, 0)
    )


def of_mean(parts: Sequence[Variation]) -> Variation:
    """Average several metrics, keeping how they move together. It is NaN wherever one of them is."""
    return Variation(
        value=np.mean([part.value for part in parts], axis=0),
        floor=np.mean([part.floor for part in parts], axis=0),
        samples=np.min([part.samples for part in parts], axis=0),
        participants=np.min([part.participants for part in parts], axis=0),
        freedom=np.min([part.freedom for part in parts], axis=0),
        sample_shift=np.mean([part.sample_shift for part in parts], axis=0),
        judgment_shift=np.mean([part.judgment_shift for part in parts], axis=0),
    )
