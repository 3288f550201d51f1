"""What each column of an export looks like."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from ciphe.adapters.formats.addresses import is_address, prolific_id
from ciphe.adapters.mapping.sheet import ANSWER_KINDS, Cell, Column, Option, Sheet, items
from ciphe.adapters.mapping.text import shown_text, whole

MOST_VALUES = 200
"""Kept for each column; any question with choices has fewer."""

_PERSONAL = re.compile(
    r"prolific|\bpid\b|session|e ?mail|phone|address|worker|participant|annotator|response ?id"
    r"|contact|latitude|longitude|post ?code|zip ?code|\b(your|first|last|full) name"
)
_ASIDE = re.compile(r"practice|training|example|attention|consent")


@dataclass(frozen=True, eq=False)
class Profile:
    index: int
    name: str
    """As a mapping refers to it."""
    column: Column
    answered: int
    values: list[str]
    """The distinct ones, as they first occur."""
    listed: bool
    """Whether a cell holds a list."""

    @cached_property
    def words(self) -> str:
        """The name and the wording, in lower case and without punctuation."""
        return words(f"{self.column.name} {shown_text(self.column.label[:400])}")

    @property
    def personal(self) -> bool:
        if self.column.kind == "private" or _PERSONAL.search(words(self.column.name) + " " + self.words[:80]):
            return True
        return any(is_address(value) or prolific_id(value) for value in self.values[:10])

    @property
    def asked(self) -> bool:
        """Whether this may be a question about a cluster."""
        aside = _ASIDE.search(words(f"{self.column.name} {self.column.label[:20]}"))
        return self.column.kind in (*ANSWER_KINDS, "unknown") and not aside

    @property
    def given(self) -> bool:
        """Whether this may say what was shown."""
        return self.column.kind in ("data", "unknown") and self.answered > 0 and not self.personal

    @property
    def options(self) -> tuple[Option, ...]:
        return self.column.options or tuple(Option(value, value) for value in sorted(self.values))


def words(text: str) -> str:
    return " ".join(re.findall(r"[^\W\d_]+(?:['’]t)?", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).casefold()))


def profiles(sheet: Sheet) -> list[Profile]:
    rows = [response.cells for response in sheet.responses]
    answered = [0] * len(sheet.columns)
    distinct: list[dict[Cell, None]] = [{} for _ in sheet.columns]
    # Turning a few rows at a time into columns stays within the processor's cache.
    for start in range(0, len(rows), 100):
        for index, cells in enumerate(zip(*rows[start : start + 100], strict=True)):
            answered[index] += len(cells) - cells.count("")
            if len(distinct[index]) < MOST_VALUES:
                distinct[index].update(dict.fromkeys(cells))
    found = []
    for index, column in enumerate(sheet.columns):
        every = dict.fromkeys(whole(item) for cell in distinct[index] for item in items(cell))
        values = list(islice((value for value in every if value not in ("", sheet.unanswered)), MOST_VALUES))
        listed = any(isinstance(cell, tuple) for cell in distinct[index])
        found.append(Profile(index, sheet.reference(index), column, answered[index], values, listed))
    return found
