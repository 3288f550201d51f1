"""Turning a table's cells into the values that a line of JSON would hold."""

import ast
import re
import warnings
from reprlib import repr as brief
from typing import Any

from ciphe.adapters.documents.labels import MISSING
from ciphe.adapters.tables import unescape
from ciphe.adapters.tables.json_text import read_values
from ciphe.errors import InputError

_SEPARATORS = "|;,\n "
_NESTED = {"ratings": 'them as {"naming": "agree"}', "shared_with": 'it as [["nmf", "7"]]'}
"""The keys whose cells are only ever JSON or Python, with how to write each."""
# "NA" can be a name, a category or a condition, but none of these.
_NEVER_FREE_TEXT = (
    "excluded",
    "intruders",
    "ratings",
    "control",
    "verdict",
    "seconds",
    "simulated",
    "keys",
    "pasted",
    "fingerprint",
    "rater_model",
    "adaptive",
    "shared_with",
)


def values_of(cells: dict[str, str]) -> dict[str, Any]:
    """Return a row's values by key. Raises `InputError`, without a place."""
    values: dict[str, Any] = {
        key: "" if key.startswith(_NEVER_FREE_TEXT) and cell.strip() in MISSING else unescape(cell)
        for key, cell in cells.items()
    }
    # One separator serves the row, so that a lone excluded id may hold the others.
    listed = values.get("shown", "").strip()
    separators = _SEPARATORS[:-1] if listed.startswith("[") else _SEPARATORS
    separator = next((mark for mark in separators if mark in listed), "|")
    for key in ("shown", "excluded", "intruders"):
        if key in values:
            values[key] = _list(values[key].strip(), key, separator)
    for key in _NESTED:
        cell = values.get(key, "").strip()
        values[key] = _literal(cell, key) if cell else None
    return values


def _list(cell: str, key: str, separator: str) -> Any:
    if cell.startswith(("[", "('", "()")):
        return _literal(cell, key)
    return [id for id in cell.split(separator) if id.strip()]


def _literal(cell: str, key: str) -> Any:
    """Read JSON, or a list or dict as pandas writes it."""
    try:
        [(_, value)] = read_values("", cell)
        return value
    except (ValueError, InputError):
        pass
    try:
        with warnings.catch_warnings(action="ignore"):
            # NumPy leaves out the commas, and Python would join the ids into one.
            value = ast.literal_eval(re.sub(r"'\s+'", "', '", cell))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        form = _NESTED.get(key, 'a list as ["a", "b"] or as a|b')
        raise InputError(f"{key} cannot be read: {brief(cell)}. Write {form}") from None
    return list(value) if isinstance(value, tuple) else value
