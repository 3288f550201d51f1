"""How the dashboard's pages write times, counts, scores and problems."""

import re
from collections.abc import Callable
from datetime import datetime
from typing import Any

from ciphe.errors import CipheError
from ciphe.service import clock

_FORM_FOR_COMMAND = {
    r"import with --replace": "tick “Take the new answer”",
    r"Draft one with `ciphe inspect .*`": "To start one, choose “Download a draft mapping”",
    r"with `ciphe init --\w+ NAME`, or": "under “Name the columns”, or in a study file",
    r"run `ciphe init` on it": "choose it alone, under a name that does not end in .toml",
}


def problem(error: CipheError) -> str:
    """Return an error's message, with any command that it advises turned into what a page offers."""
    message = error.worded_for("dashboard")
    for command, control in _FORM_FOR_COMMAND.items():
        message = re.sub(command, control, message)
    return message


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def ago(moment: datetime) -> str:
    seconds = (clock.now() - moment).total_seconds()
    for size, unit in ((86400, "day"), (3600, "hour"), (60, "minute")):
        if seconds >= size:
            return f"{count(int(seconds // size), unit)} ago"
    return "under a minute ago"


FILTERS: dict[str, Callable[..., Any]] = {
    "counted": count,
    "ago": ago,
    "number": lambda value: f"{value:,}",
    "score": lambda value: "–" if value is None else f"{value:z.2f}",
    "day": lambda moment: f"{moment.day} {moment:%b %Y}",
    "moment": lambda moment: f"{moment.day} {moment:%b %Y, %H:%M} UTC",
    "paired": lambda values: [(value, value) for value in values],
    "words": lambda value: str(value).replace("_", " "),
}
