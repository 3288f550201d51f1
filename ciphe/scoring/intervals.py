"""95% intervals for a cluster's scores. `scripts/benchmarks/coverage.py` measures how often they cover."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ciphe.scoring.table import Floats, Table, ratio, total
from ciphe.scoring.variation import Variation

Z = 1.959964
PARTICIPANTS_FOR_CP = 3
PARTICIPANTS_FOR_OTHERS = 5
SAMPLES_FOR_WHOLE_CLUSTER = 4

# A few answers can all agree by luck, and then show no variance. So an interval also allows for a kind of
# participant, document or sample that was not drawn, lying this share of the way to the end of the scale.
UNSEEN_PARTICIPANT = {
    "cp": 0.2,
    "a_inc": 0.5,
    "a_seg": 0.8,
    "a_name": 0.3,
    "l_inc": 0.3,
    "l_name": 0.3,
    "ia": 0.2,
}
UNSEEN_DOCUMENT = 0.3
UNSEEN_SAMPLE = 0.05


class Bounds(NamedTuple):
    """For each group. The bounds are NaN where too few took part."""

    low: Floats
    high: Floats
    whole_cluster: NDArray[np.bool_]


def participants_needed(metric: str) -> int:
    return PARTICIPANTS_FOR_CP if metric == "cp" else PARTICIPANTS_FOR_OTHERS


def bounds(table: Table, metric: str, variation: Variation) -> Bounds:
    """Return the interval for the whole cluster where the samples allow, and else for the documents shown."""
    by_participant = total(
        table.group_of_rater, total(table.rater_of_judgment, variation.judgment_shift) ** 2
    )
    by_sample = total(table.group_of_sample, variation.sample_shift**2)
    documents = np.bincount(table.group_of_document)
    squared = student(variation.freedom) ** 2 * by_participant
    unseen = ratio(UNSEEN_PARTICIPANT[metric.removesuffix("_common")], variation.participants)

    if metric == "cp":
        whole = variation.samples > 1
        squared = np.where(whole, _cp_squared_margin(table, variation, by_sample), squared)
        unseen += whole * UNSEEN_DOCUMENT / documents
    else:
        # These belong to a sample as a whole, so only separate samples show what another draw would do.
        separate = documents == np.bincount(table.group_of_slot)
        whole = separate & (variation.samples >= SAMPLES_FOR_WHOLE_CLUSTER)
        within = total(table.group_of_judgment, variation.judgment_shift**2)
        squared += whole * student(variation.samples - 1) ** 2 * np.maximum(by_sample - within, 0)
        unseen += whole * ratio(UNSEEN_SAMPLE, variation.samples)

    enough = variation.participants >= participants_needed(metric)
    low, high = around(np.where(enough, variation.value, np.nan), squared, unseen)
    # A_name is not clamped, and so neither is its lower bound or that of the IA which holds it.
    return Bounds(np.where(variation.value < 0, low, np.maximum(low, 0)), high, whole)


def around(value: Floats, squared_margin: Floats, unseen: Floats) -> tuple[Floats, Floats]:
    """Widen a margin towards each end of the scale, as Wilson's interval does for a proportion."""

    def reach(room: Floats) -> Floats:
        allowance = Z**2 / 2 * unseen * np.maximum(room, 0)
        return np.asarray(allowance + np.sqrt(allowance**2 + squared_margin))

    return value - reach(value), np.minimum(value + reach(1 - value), 1)


def _cp_squared_margin(table: Table, variation: Variation, by_sample: Floats) -> Floats:
    """CP is a mean over documents crossed with participants, and both were drawn."""
    group = table.group_of_sample[table.sample_of_decision]
    decisions = (table.n * table.m)[table.sample_of_decision] * variation.samples[group]
    shift = (table.kept - variation.value[group]) / decisions
    documents, participants = np.bincount(table.group_of_document), variation.participants

    per_document = total(table.document_of_slot[table.slot_of_decision], shift)
    per_participant = total(table.rater_of_judgment[table.judgment_of_decision], shift)
    by_document = total(table.group_of_document, per_document**2) * ratio(documents, documents - 1)
    by_participant = total(table.group_of_rater, per_participant**2) * ratio(participants, participants - 1)
    # Each of the two holds the variance of single decisions, which must count once.
    by_participant = np.maximum(by_participant - total(group, shift**2), 0)
    crossed = student(documents - 1) ** 2 * by_document + student(participants - 1) ** 2 * by_participant
    # Documents are judged in each other's company, so samples may differ by more than their documents do.
    return np.asarray(np.maximum(crossed, Z**2 * by_sample))


def student(freedom: ArrayLike) -> Floats:
    """The 97.5% point of Student's t, within 0.1%. Importing SciPy for it would double a run's time."""
    whole = np.floor(np.maximum(np.nan_to_num(np.asarray(freedom, np.float64)), 1))
    # Fisher's expansion in 1/freedom (Abramowitz and Stegun, 26.7.5), which is poor below 4.
    series = np.polyval([1.58953, 2.55585, 2.82250, 2.37227, Z], 1 / whole)
    return np.select([whole == 1, whole == 2, whole == 3], [12.7062, 4.30265, 3.18245], series)
