"""Which column of a documents file holds what."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches

from adapters.tables import Table
from ciphe.errors import InputError

# In order of preference. BERTopic's `Name` is no title: it would show participants the topic's keywords.
IDS = ("id", "document_id", "doc_id", "article_id", "document_no", "docno", "uid", "uuid")
TITLES = ("title", "headline", "heading", "document_title", "doc_title", "article_title")
TEXTS = (
    "text", "document", "body", "content", "full_text", "body_text", "article", "abstract", "doc", "texts",
    "documents", "docs", "contents", "review", "tweet", "message", "sentence", "summary", "description",
    *TITLES,  # Headlines alone are documents too.
)  # fmt: skip
LABELS = (
    "cluster", "topic", "dominant_topic", "cluster_id", "topic_id", "label", "cluster_label", "topic_label",
    "labels", "clusters", "topics", "cluster_name", "topic_name",
)  # fmt: skip
FALLBACK_LABELS = ("category", "class", "group")
PROBABILITIES = ("probability", "topic_perc_contrib", "prob")


@dataclass(frozen=True)
class Columns:
    """`[columns]`. What is not named is found by its usual names."""

    id: str | None = None
    title: str | None = None
    text: str | None = None
    label: Mapping[str, str] = field(default_factory=dict)
    """The column of each clustering, by the clustering's name."""
    probability: str | None = None


@dataclass(frozen=True)
class CorpusOptions:
    """`[corpus]`."""

    matrix: Mapping[str, str] = field(default_factory=dict)
    """The documents-by-topics file of each clustering, by the clustering's name."""
    min_probability: float = 0
    outliers: tuple[str, ...] | None = None
    """In place of the usual outlier labels."""


def locate(table: Table, key: str, name: str | None, usual: Sequence[str]) -> int | None:
    """Return the position of the named column, which must exist, or else of a usual one if there is any."""
    return table.find(*usual) if name is None else require(table, key, name)


def require(table: Table, key: str, name: str) -> int:
    if (index := table.find(name)) is None:
        close = get_close_matches(name, table.header, 1)
        advice = f"did you mean “{close[0]}”?" if close else f"its columns are {_listed(table)}"
        raise InputError(f"there is no column “{name}” for the {key}; {advice}", table.file)
    return index


def missing_column(table: Table, key: str) -> InputError:
    return InputError(
        f"no column has a usual name for the {key}. Its columns are {_listed(table)}. "
        f'Name one with `ciphe init --{key} NAME`, or with {key} = "NAME" under [columns]',
        table.file,
    )


def label_columns(table: Table) -> list[str]:
    """Return the likely columns of labels, best first: one for each way of dividing the documents."""
    if table.has("Document", "Topic", "Name"):
        return ["Topic"]  # BERTopic's. Any other came with the user's own data.
    found = [index for name in LABELS if (index := table.find(name)) is not None]
    found = found or [index for name in FALLBACK_LABELS if (index := table.find(name)) is not None]
    if not found:
        raise missing_column(table, "label")
    if len(found) > 1:
        divisions = {_division(table.column(index)): index for index in reversed(found)}
        found = [index for index in found if index in divisions.values()]
    return [table.header[index] for index in found]


def _division(labels: Sequence[str]) -> tuple[int, ...]:
    numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
    return tuple(map(numbers.__getitem__, labels))


def _listed(table: Table) -> str:
    names = [f"“{name[:40]}”" for name in table.header if name]
    return ", ".join(names[:30]) + (f" and {len(names) - 30} more" if len(names) > 30 else "")
