"""Actions, names and documents as CSV or JSON, for the command and the dashboard."""

import json
from collections.abc import Iterable, Sequence

from ciphe.actions.results import Advice, Row
from ciphe.adapters.tables import to_csv
from ciphe.design import UNNAMED


def as_csv(header: Sequence[str], rows: Iterable[Iterable[object]]) -> bytes:
    """Return formula-safe CSV. A list is written as JSON, and an empty one is left blank."""
    return to_csv(header, ([_cell(value) for value in row] for row in rows)).encode(errors="replace")


def records_as_csv(header: Sequence[str], rows: Iterable[Row]) -> bytes:
    return as_csv(header, ([row[key] for key in header] for row in rows))


def as_json(value: object) -> bytes:
    return (json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n").encode(errors="replace")


def names_by_clustering(advice: Advice, clustering: str | None = None) -> dict[str, dict[int | str, str]]:
    return {name or UNNAMED: advice.names_in(name) for name in advice.chosen(clustering)}


def _cell(value: object) -> object:
    if isinstance(value, list):
        return json.dumps(value, ensure_ascii=False) if value else None
    return value
