"""Task data and answers as named cells, the same from every form of export."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ciphe.adapters.mapping.sheet import Cell, Kind
from ciphe.adapters.mapping.text import whole

Entry = tuple[str, Kind, Cell]

_KINDS: dict[str, Kind] = {
    "choices": "one",
    "taxonomy": "one",
    "text": "text",
    "rating": "stars",
    "number": "stars",
}


def data_cells(name: str, value: Any, kind: Kind, depth: int = 0) -> Iterator[Entry]:
    """Yield task data as cells: a list as `name[]`, objects as `name[].key` or `name.key`."""
    if isinstance(value, dict) and depth < 3:
        for key, inner in value.items():
            yield from data_cells(f"{name}.{key}", inner, "data", depth + 1)
    elif isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        for key in dict.fromkeys(key for item in value for key in item):
            yield f"{name}[].{key}", "data", tuple([text(item.get(key)) for item in value])
    elif isinstance(value, list) and value:
        yield f"{name}[]", "data", tuple(map(text, value))
    elif value != []:
        yield name, kind, text(value)


def answer_cell(name: str, values: list[Any]) -> Entry | None:
    """Return the answer in the `value` objects of one control; `None` if they have no shape that we know."""
    kind: Kind | None = None
    given: list[str] = []
    for value in values:
        key = next((key for key in _KINDS if key in value), None) if isinstance(value, dict) else None
        if key is None or "start" in value:  # A marked span has `text` too.
            return None
        kind = _KINDS[key]
        given += filter(None, map(text, value[key] if isinstance(value[key], list) else [value[key]]))
    if kind is None:
        return None
    if len(given) > 1:
        return name, "many" if kind == "one" else kind, tuple(given)
    return name, kind, given[0] if given else ""


def flat_cells(name: str, value: Any, *, encoded: bool) -> Iterator[Entry]:
    """Yield a flat export's value as an answer or as data, by its shape. It may be JSON if `encoded`."""
    typed = value
    if encoded and value.lstrip().startswith(("[", "{")):
        with suppress(ValueError, RecursionError):  # Free text may start with a bracket.
            value = json.loads(value)
    listed = value if isinstance(value, list) else [value]
    if all(map(_is_answer, listed)) and (answer := answer_cell(name, listed)):
        yield answer
        return
    yield from data_cells(name, value, "unknown")
    if isinstance(value, list) and value and all(isinstance(item, str) for item in value):
        yield name, "unknown", text(value)  # One nested choice, as the path to it.
    elif value is not typed and not isinstance(value, str):
        yield name, "unknown", typed


def text(value: Any) -> str:
    if isinstance(value, str):
        # A surrogate gets here through an escape in a CSV cell, and could not be stored.
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, list):
        return " > ".join(text(step) for step in value if not isinstance(step, list))
    return "" if value is None or isinstance(value, dict) else whole(str(value))


def _is_answer(value: Any) -> bool:
    if not isinstance(value, dict) or len(value) != 1:
        return False
    [(key, inner)] = value.items()
    return key in _KINDS and (_KINDS[key] == "stars" or isinstance(inner, list))
