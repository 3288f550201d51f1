"""Which judgments count, and the samples and clusters that they form."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ciphe.errors import InputError
from ciphe.judgments import Judgment
from ciphe.repeats import distinct


class Group(NamedTuple):
    """The judgments that make one row of the scores."""

    clustering: str | None
    cluster: str
    condition: str | None
    samples: list[list[Judgment]]


def without_repeats(judgments: Iterable[Judgment], pool: bool) -> list[Judgment]:
    """Keep one of each judgment's copies. Raises `InputError` for any that cannot be scored."""
    kept, _ = distinct(judgments)
    conditions: dict[object, str | None] = {}
    for judgment in kept:
        shown = frozenset(judgment.shown)
        _check(judgment, shown)
        if pool and not judgment.control:
            page = judgment.participant, judgment.clustering, judgment.cluster, shown
            if (first := conditions.setdefault(page, judgment.condition)) != judgment.condition:
                raise InputError(
                    f"Participant {judgment.participant} judged a sample of cluster {judgment.cluster} under "
                    f"both {first} and {judgment.condition}, so the conditions cannot be pooled",
                    judgment.file,
                    judgment.row,
                )
    return kept


def groups(judgments: Iterable[Judgment], pool: bool) -> list[Group]:
    """Group judgments by cluster and condition, then by the set of documents shown."""
    found: dict[tuple[str | None, str, str | None], dict[frozenset[str], list[Judgment]]]
    found = defaultdict(lambda: defaultdict(list))
    for judgment in judgments:
        condition = None if pool else judgment.condition
        found[judgment.clustering, judgment.cluster, condition][frozenset(judgment.shown)].append(judgment)
    order = sorted(found, key=lambda labels: [_natural(label or "") for label in labels])
    return [Group(*labels, list(found[labels].values())) for labels in order]


def _natural(label: str) -> tuple[Sequence[tuple[int, str]], str]:
    """Sort "topic 2" before "topic 10"."""
    parts = re.split("([0-9]+)", label.casefold())
    return [(len(part) if index % 2 else 0, part) for index, part in enumerate(parts)], label


def _check(judgment: Judgment, shown: frozenset[str]) -> None:
    if not shown:
        cause = "was shown no documents"
    elif not shown.issuperset(judgment.excluded):
        cause = f"excluded {min(set(judgment.excluded) - shown)}, which was not shown"
    else:
        return
    who = f"Participant {judgment.participant}, on cluster {judgment.cluster},"
    raise InputError(f"{who} {cause}", judgment.file, judgment.row)
