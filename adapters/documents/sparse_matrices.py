"""Matrices that write each topic beside its weight: long tables, MALLET's pairs and gensim's lists.

Each reader returns `None`, having taken nothing from `rows`, if the file has another layout.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from ciphe.adapters.documents.labels import label_of
from ciphe.adapters.documents.layout import COUNTERS, LABELS, NAMES, WEIGHTS, position_of
from ciphe.adapters.documents.weights import (
    NO_TOPIC,
    Assignment,
    Matrix,
    Names,
    is_flat,
    is_fraction,
    is_missing,
    is_number,
    strongest,
    weight_of,
    without_trailing_blanks,
)
from ciphe.adapters.tables import File, Row
from ciphe.errors import InputError

Sample = Sequence[Sequence[str]]

_GENSIM_PAIR = re.compile(r"[(\[](?:np\.\w+\()?(\d+)\)?, ?(?:np\.\w+\()?([01]\.\d+|\d[.\d]*e-\d+)\)?[)\]]")
_JSON_PAIRS = re.compile(r"\s*\[\s*(\[\s*\]\s*,\s*)*\[\s*\[")


@dataclass(slots=True)
class _Weights:
    """What is kept of one document's rows."""

    topic: str
    high: float
    low: float
    count: int = 1


def from_long(file: File, header: Sequence[str] | None, sample: Sample, rows: Iterable[Row]) -> Matrix | None:
    """Read a row for each document and topic, as tidytext's gamma and the melts of R and pandas have."""
    if header is None:
        return None
    topic_at = position_of(header, (*LABELS, "variable", "Var2"))
    weight_at = position_of(header, WEIGHTS)
    if topic_at is None or weight_at is None:
        return None
    others = [index for index in range(len(header)) if index not in (topic_at, weight_at)]
    fractional = [
        i for i in others if any(is_fraction(cell) for cells in sample for cell in cells[i : i + 1])
    ]
    if len(fractional) > 1:
        return None  # A column for each topic, with the strongest noted beside them.
    # R numbers the rows of a long table, which says nothing of the documents.
    unusual = [index for index in reversed(others) if index not in fractional and header[index]]
    name_at = position_of(header, (*NAMES, "Var1", *filter(None, COUNTERS)))
    name_at = next(iter(unusual or others), None) if name_at is None else name_at
    return _gathered(file, rows, header, name_at, topic_at, weight_at)


def _gathered(
    file: File, rows: Iterable[Row], header: Sequence[str], name_at: int | None, topic_at: int, weight_at: int
) -> Matrix:
    documents: dict[str, _Weights] = {}
    topics: set[str] = set()
    for number, cells in rows:
        if not any(cells):
            continue
        if len(cells) < len(header) or any(cells[len(header) :]):
            raise InputError(
                f"the row has {len(cells)} cells and the first has {len(header)}", file.name, number
            )
        name = str(number) if name_at is None else cells[name_at].strip()
        topic, weight = cells[topic_at], weight_of(cells[weight_at], file.name, number)
        if topic not in topics or name not in documents:
            file.allowance.check(file.name, len(documents) + len(topics))
            topics.add(topic)
        if (own := documents.get(name)) is None:
            documents[name] = _Weights(topic, weight, weight)
            continue
        own.count += 1
        if own.count > len(topics):
            cause = f"it gives “{name[:80]}” two weights for one topic; keep one model in each file"
            raise InputError(cause, file.name, number)
        if weight > own.high:
            own.topic, own.high = topic, weight
        elif weight < own.low:
            own.low = weight
    label = cache(label_of)
    found = [
        NO_TOPIC if is_flat(own.high, own.low, own.count) else Assignment(label(own.topic), own.high)
        for own in documents.values()
    ]
    return Matrix(file.name, found, [] if name_at is None else [Names(header[name_at], list(documents))])


def from_pairs(file: File, sample: Sample, rows: Iterable[Row]) -> Matrix | None:
    """Read MALLET's rows of a number, a name and pairs of a topic and its weight; the number is optional."""
    start = next((start for start in (2, 1) if _holds_pairs(sample, start)), None)
    if start is None:
        return None
    if start == 1 and all(len(cells) == 3 for cells in sample):
        return _gathered(file, rows, ["name", "topic", "weight"], 0, 1, 2)
    found, numbers, names = [], [], []
    for number, cells in rows:
        if not any(cells):
            continue
        pairs = without_trailing_blanks(cells[start:])
        if len(cells) < start or not _are_pairs(pairs):
            raise InputError("expected pairs of a topic and its proportion", file.name, number)
        found.append(strongest(pairs[::2], pairs[1::2], file.name, number))
        numbers.append(cells[0].strip())
        names.append(cells[start - 1].strip())
    return Matrix(file.name, found, [Names("name", names), Names("docnum", numbers)][:start])


def _holds_pairs(sample: Sample, start: int) -> bool:
    rows = [without_trailing_blanks(cells[start:]) for cells in sample]
    weights = [cell for pairs in rows for cell in pairs[1::2]]
    return (
        all(_are_pairs(pairs) and len(set(pairs[::2])) * 2 == len(pairs) for pairs in rows)
        and any(is_number(weight) and not weight.isdecimal() for weight in weights)
        and not any(is_fraction(cell) or is_missing(cell) for cells in sample for cell in cells[:start])
    )


def _are_pairs(cells: Sequence[str]) -> bool:
    return len(cells) % 2 == 0 and all(map(str.isdecimal, cells[::2]))


def from_gensim(file: File) -> Matrix | None:
    """Read gensim's lists of (topic, weight): printed one a line, in a table's cells, or as JSON."""
    if not (_JSON_PAIRS.match(file.opening) or _GENSIM_PAIR.search(file.opening[:10_000])):
        return None
    found: list[Assignment] = []
    names, heading = [], ""
    for number, name, listed in _gensim_rows(file):
        pairs = _GENSIM_PAIR.findall(listed)
        if not found and not pairs and "[]" not in listed:
            heading = name
        elif pairs or not listed.strip("[], "):
            found.append(strongest([t for t, _ in pairs], [w for _, w in pairs], file.name, number))
            names.append(name)
        else:
            raise InputError("expected pairs of a topic and its weight, as (3, 0.25)", file.name, number)
    return Matrix(file.name, found, [Names(heading, names)] if all(names) else [])


def _gensim_rows(file: File) -> Iterator[tuple[int, str, str]]:
    """Yield each row's number, its name or a blank, and the text of its pairs."""
    if _JSON_PAIRS.match(file.opening):
        return ((number, "", str(pairs)) for number, pairs in file.records)
    if file.opening.lstrip().startswith("["):
        file.allowance.check(file.name, file.text.count("\n"))
        return ((number, "", line) for number, line in enumerate(file.text.splitlines(), 1) if line.strip())
    return (
        (number, "", " ".join(cells))
        if cells[0].startswith(("(", "["))
        else (number, cells[0], " ".join(cells[1:]))
        for number, cells in file.stream_rows(blank=True)
    )
