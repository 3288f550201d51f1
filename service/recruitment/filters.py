"""Finding Prolific's filters by the words that researchers see."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches

from ciphe.adapters.prolific.values import Filter
from ciphe.errors import CipheError

PAPERS = {
    "fluent-languages": ("English",),
    "highest-education-level-completed": (
        "Secondary education", "High school diploma", "Technical/community college", "Undergraduate degree",
        "Graduate degree", "Doctorate degree",
    ),
}  # fmt: skip
"""Fluent in English, and has finished secondary education."""


def choose(offered: Sequence[Filter], wanted: Mapping[str, Sequence[str]]) -> list[Filter]:
    """Return the wanted filters, each with only the choices to accept."""
    by_id = {each.id: each for each in offered}
    titles = {each.id: each.title for each in offered}
    chosen = []
    for name, labels in wanted.items():
        found = by_id.get(name) or by_id[_key(titles, name, "filter")]
        keys = [_key(found.choices, label, f"choice of “{found.title}”") for label in labels]
        chosen.append(found._replace(choices={key: found.choices[key] for key in keys}))
    return chosen


def _key(labels: Mapping[str, str], text: str, what: str) -> str:
    """Match a whole label or else its beginning, since Prolific's go on with examples in brackets."""
    wanted = text.strip().casefold()
    keys = [key for key, label in labels.items() if label.casefold() == wanted]
    keys = keys or [key for key, label in labels.items() if label.casefold().startswith(wanted)]
    if len(keys) == 1:
        return keys[0]
    near = [labels[key] for key in keys[:8]] or get_close_matches(text, labels.values(), 8, cutoff=0.4)
    hint = f" The nearest are: {'; '.join(near)}." if near else ""
    raise CipheError(f"Prolific has {'more than one' if keys else 'no'} {what} called “{text}”.{hint}")
