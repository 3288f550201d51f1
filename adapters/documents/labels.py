"""Cluster labels as tools write them."""

import re

MISSING = frozenset({"", "NA", "NaN", "nan", "<NA>", "#N/A", "N/A", "n/a", "NULL"})
"""How R, pandas, databases and spreadsheets write that a cell has no value."""

_WHOLE_NUMBER = re.compile(r"([-−]?[0-9]+)([.,]0{1,2})?")
_SCIENTIFIC = re.compile(r"-?[0-9]\.[0-9]+[eE]\+0[0-5]")


def label_of(cell: str) -> str:
    """Return `3.0` as `3`, since one missing value makes pandas write a whole column as decimals."""
    label = cell.strip()
    if _SCIENTIFIC.fullmatch(label) and float(label).is_integer():
        return str(int(float(label)))  # As numpy.savetxt writes every number.
    number = _WHOLE_NUMBER.fullmatch(label)
    return number[1].replace("−", "-") if number else label


def is_outlier(label: str) -> bool:
    """Return whether a label marks outliers: HDBSCAN's -1, -2 and -3, or BERTopic's such as `-1_the_of`."""
    return bool(re.match(r"-[123]($|_)", label))
