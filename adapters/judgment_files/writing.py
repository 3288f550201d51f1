"""Writing judgments."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import fields
from typing import Any

from ciphe.adapters.tables import to_csv
from ciphe.judgments import Judgment

_DEFAULTS = {field.name: field.default for field in fields(Judgment) if field.compare}
KEYS = tuple(_DEFAULTS)
"""Without the file, row and response, which say where a judgment was read and not what it is."""

_ALWAYS = set(KEYS[: KEYS.index("ratings") + 1])
"""The later keys are written only where they have a value."""


def to_json_lines(judgments: Iterable[Judgment]) -> str:
    lines = (json.dumps(_record(judgment), ensure_ascii=False) + "\n" for judgment in judgments)
    # Some readers break lines at these too.
    return "".join(lines).replace("\x85", "\\u0085").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")


def to_table(judgments: Sequence[Judgment]) -> str:
    """Return CSV with a column for each rated statement, and lists written as JSON."""
    records = [_record(judgment) for judgment in judgments]
    used = _ALWAYS.union(*records)
    keys = [key for key in KEYS if key in used and key != "ratings"]
    statements = list(dict.fromkeys(key for judgment in judgments for key in judgment.ratings))
    rows = (
        [*(_cell(record.get(key)) for key in keys), *map(record["ratings"].get, statements)]
        for record in records
    )
    return to_csv([*keys, *(f"rating_{key}" for key in statements)], rows)


def _record(judgment: Judgment) -> dict[str, Any]:
    values = {key: getattr(judgment, key) for key in KEYS} | {"ratings": dict(judgment.ratings)}
    return {key: value for key, value in values.items() if key in _ALWAYS or value != _DEFAULTS[key]}


def _cell(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, tuple | bool) else value
