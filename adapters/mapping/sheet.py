"""An export from either tool, as columns and responses."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import itemgetter
from typing import Literal, NamedTuple

from ciphe.adapters.formats import Skipped
from ciphe.adapters.mapping.text import quoted
from ciphe.errors import InputError

Cell = str | tuple[str, ...]
"""Blank is always the empty string."""
Cells = Sequence[Cell]

Kind = Literal[
    "private", "meta", "data", "text", "one", "many", "stars", "answer", "timer", "order", "unknown"
]
"""`data` is embedded or task data, `answer` a question of any type, and `unknown` either."""
ANSWER_KINDS = ("text", "one", "many", "stars", "answer")


class Option(NamedTuple):
    value: str
    """As this export holds it."""
    label: str


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    label: str = ""
    alias: str = ""
    """A second name: the ImportId, or the name with `data.` or `answer.` in front."""
    choice: str | None = None
    """In a multi-select that is split into columns, this one's code."""
    options: tuple[Option, ...] = ()
    """In the order shown, where a survey's definition was given."""
    source: str = ""
    """The task data that its options come from."""


class Response(NamedTuple):
    row: int
    participant: str
    cells: Cells
    identity: Hashable
    """Tells it from other responses. It is text if it is the same in every export that holds this one."""
    rank: tuple[float, ...] = ()
    """Of one person's several answers to a page, the lowest counts."""
    prolific: bool = False
    """Whether `participant` is a Prolific id."""
    seconds: float | None = None
    answered: bool = False
    """Whether the tool itself shows that something was answered."""
    version: float = 0
    """When it was last edited, where the tool says. Copies of one version must agree."""

    @property
    def id(self) -> str | None:
        return self.identity if isinstance(self.identity, str) else None


class _Index:
    """The positions of columns by any of their names, spelt exactly or else loosely."""

    def __init__(self, names: Sequence[Sequence[str]]) -> None:
        self._exact, self._loose = defaultdict(list), defaultdict(list)
        for index, own in enumerate(names):
            for name in set(filter(None, own)):
                self._exact[name].append(index)
            for name in set(map(_loosely, filter(None, own))):
                self._loose[name].append(index)

    def find(self, name: str) -> list[int]:
        found = self._exact.get(name) or self._loose.get(_loosely(name))
        return found or self._loose.get(_loosely(f"X{name}"), [])  # R adds X.


@dataclass(eq=False)
class Sheet:
    file: str
    columns: Sequence[Column]
    responses: list[Response] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    coded: bool = False
    """Whether choices are given by codes, which say nothing of their order."""
    joined: bool = False
    """Whether several ticks share a cell, with commas between them."""
    decimal_commas: bool = False
    unanswered: str = ""
    """What stands in a question that was seen and left blank."""
    absent: frozenset[str] = frozenset()
    """Questions that exist, but have no column since nobody answered them."""
    hint: str = ""
    """Said when a column cannot be found."""

    def skip(self, reason: str, applies: Callable[[Response], bool]) -> None:
        """Move the responses to which a reason applies to the skipped rows."""
        self.skipped += [Skipped(self.file, r.row, reason) for r in self.responses if applies(r)]
        self.responses = [response for response in self.responses if not applies(response)]

    def matches(self, name: str) -> list[int]:
        """Return the columns that a mapping could mean by `name`."""
        if re.fullmatch(r"#\d{1,6}", name) and 0 < int(name[1:]) <= len(self.columns):
            return [int(name[1:]) - 1]
        return self._names.find(name)

    def find(self, name: str) -> int | None:
        """Return a column's position, or `None` for an absent question. Raises unless just one fits."""
        found = self.matches(name)
        if not found and name in self.absent:
            return None
        if not found:
            names = [column.name for column in self.columns if column.kind not in ("private", "meta")]
            names.sort(key=lambda other: other[:3].casefold() != name[:3].casefold())
            raise InputError(
                f"no column is called “{name}”. There are {quoted(names, 30)}{self.hint}", self.file
            )
        if len(found) > 1:
            choices = quoted(self.reference(index) for index in found)
            raise InputError(f"“{name}” fits several columns; name one of {choices}", self.file)
        if self.columns[found[0]].kind == "private":
            raise InputError(f"“{name}” holds personal details, which are never imported", self.file)
        return found[0]

    def split(self, name: str) -> list[int]:
        """Return the columns of a multi-select that has one for each choice."""
        found = self._questions.find(name)
        if len({self.columns[index].choice for index in found}) < len(found):
            choices = quoted(dict.fromkeys(self.columns[index].alias.partition("/")[0] for index in found))
            raise InputError(f"“{name}” fits several questions; name one of {choices}", self.file)
        return found

    def reference(self, index: int) -> str:
        """Return the plainest name that means this column alone."""
        column = self.columns[index]
        names = (name for name in (column.name, column.alias) if name and self.matches(name) == [index])
        return next(names, f"#{index + 1}")

    @cached_property
    def has_markers(self) -> bool:
        """Whether questions that were seen and left blank are marked, so that a blank one was not seen."""
        return bool(self.unanswered) and any(self.unanswered in response.cells for response in self.responses)

    @cached_property
    def _names(self) -> _Index:
        return _Index([(column.name, column.alias) for column in self.columns])

    @cached_property
    def _questions(self) -> _Index:
        return _Index([question_names(column) for column in self.columns])


def question_names(column: Column) -> tuple[str, ...]:
    """Return the names of the multi-select that a column is part of."""
    if column.choice is None:
        return ()
    question, slash, _ = column.alias.partition("/")
    return re.sub(r"_[-.]?\d+$", "", column.name), question if slash else ""


def getter(indices: Sequence[int | None]) -> Callable[[Cells], tuple[Cell, ...]]:
    """Return a function that picks these cells, with a blank for `None`."""
    if len(indices) > 1 and None not in indices:
        return itemgetter(*indices)
    return lambda cells: tuple(["" if index is None else cells[index] for index in indices])


def items(cell: Cell) -> tuple[str, ...]:
    return cell if isinstance(cell, tuple) else (cell,) if cell else ()


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]


def _loosely(name: str) -> str:
    """Punctuation may change but not vanish, or Q1_11 would stand in for Q11_1."""
    return re.sub(r"[\W_]", "_", name.strip()).casefold()
