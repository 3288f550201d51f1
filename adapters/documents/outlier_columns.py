"""Outliers that a column of labels marks, and that the same model's matrix hides.

BERTopic and HDBSCAN give an outlier a weight for every cluster, so its strongest is no sign that it belongs.
"""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cache

from ciphe.adapters.documents.labels import label_of
from ciphe.adapters.documents.layout import SAMPLE_ROWS, CorpusOptions
from ciphe.adapters.documents.row_matching import Matched
from ciphe.adapters.documents.weights import Assignment, is_fraction, is_missing
from ciphe.adapters.tables import Table

_HEADING = re.compile("topic|cluster|label|dbscan", re.IGNORECASE)
_NUMBER = re.compile(r"[0-9]{1,9}")


def restore(
    assigned: Matched, clustering: str, table: Table, options: CorpusOptions, taken: Collection[int]
) -> list[str]:
    """Mark in `assigned` the outliers of the column that came from the same model, and return notes on it.

    The columns at `taken` are clusterings of their own.
    """
    notes = []
    for index, heading in enumerate(table.header):
        if index in taken or not _HEADING.search(heading) or _holds_weights(table, index):
            continue
        labels = list(map(cache(label_of), table.column(index)))
        outliers = set(filter(options.is_outlier, set(labels)))
        if not outliers:
            continue
        pairs = [(label, own.label) for label, own in zip(labels, assigned, strict=True) if own and own.label]
        if _same_model([pair for pair in pairs if pair[0] not in outliers and not is_missing(pair[0])]):
            for row, label in enumerate(labels):
                if label in outliers:
                    assigned[row] = Assignment(label, 0)
            return [f"The outliers of {clustering} are those that “{heading}” marks."]
        notes.append(f"“{heading}” has other clusters than {clustering}, so its outliers were not set aside.")
    return notes


def _holds_weights(table: Table, index: int) -> bool:
    return any(is_fraction(row.cells[index]) for row in table.rows[:SAMPLE_ROWS])


def _same_model(pairs: Sequence[tuple[str, str]]) -> bool:
    """Return whether most documents' labels are their strongest topics, given the two for each."""
    counts = Counter(pairs)
    numbers = {name: int(found[0]) for pair in counts for name in pair if (found := _NUMBER.search(name))}
    if all(name in numbers for pair in counts for name in pair):
        # R counts topics from 1, and BERTopic may put its outliers' column first.
        shifts: Counter[int] = Counter()
        for (label, topic), count in counts.items():
            shifts[numbers[topic] - numbers[label]] += count
        return 2 * max(shifts[-1], shifts[0], shifts[1]) > len(pairs)
    return min(_agreeing(counts, 0), _agreeing(counts, 1)) > 0.9 * len(pairs)


def _agreeing(counts: Mapping[tuple[str, str], int], side: int) -> int:
    """Count the documents that have the commonest partner of their name on that side."""
    return sum(
        {pair[side]: count for pair, count in sorted(counts.items(), key=lambda item: item[1])}.values()
    )
