"""How the dashboard's pages write times, numbers and scores."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from ciphe.goals import sentences
from ciphe.service import clock
from ciphe.wording import counted


def ago(moment: datetime) -> str:
    seconds = (clock.now() - moment).total_seconds()
    for size, unit in ((86400, "day"), (3600, "hour"), (60, "minute")):
        if seconds >= size:
            return f"{counted(int(seconds // size), unit)} ago"
    return "under a minute ago"


FILTERS: dict[str, Callable[..., Any]] = {
    "ago": ago,
    "sentence": sentences.to_html,
    "number": lambda value: f"{value:,}",
    "score": lambda value: "–" if value is None else f"{value:z.2f}",
    "day": lambda moment: f"{moment.day} {moment:%b %Y}",
    "moment": lambda moment: f"{moment.day} {moment:%b %Y, %H:%M} UTC",
    "paired": lambda values: [(value, value) for value in values],
    "words": lambda value: str(value).replace("_", " "),
}
