"""A study's samples and seats: their stored form, and the cache that spares each request decoding them."""

import re
import threading
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ciphe.adapters.study_file import load_settings
from ciphe.design import ClusterKey, Design, Sample, Seat
from ciphe.settings import Settings

CACHED_STUDIES = 64


@dataclass(frozen=True)
class Layout:
    """A `Design` without its documents, which would be too large to keep in every web worker."""

    samples: Sequence[Sample]
    seats: Sequence[Seat]
    cluster_sizes: Mapping[ClusterKey, int]
    notes: Sequence[str]
    corpus_size: int | None

    @cached_property
    def pages(self) -> range:
        """How many pages the seats have, from the fewest to the most."""
        lengths = [len(seat.samples) for seat in self.seats]
        return range(min(lengths), max(lengths) + 1)

    @cached_property
    def seats_by_condition(self) -> dict[str, set[int]]:
        indices = defaultdict(set)
        for index, seat in enumerate(self.seats):
            indices[seat.condition].add(index)
        return indices


def dump(design: Design) -> dict[str, Any]:
    return {
        "samples": [
            [s.clustering, s.cluster, s.name, list(s.documents), list(s.intruders)] for s in design.samples
        ],
        "seats": [[seat.condition, list(seat.samples)] for seat in design.seats],
        "cluster_sizes": [[*key, size] for key, size in design.cluster_sizes.items()],
        "notes": list(design.notes),
        "corpus_size": design.corpus_size,
    }


def _load(stored: dict[str, Any]) -> Layout:
    return Layout(
        samples=[
            Sample(clustering, cluster, name, tuple(documents), tuple(intruders))
            for clustering, cluster, name, documents, intruders in stored["samples"]
        ],
        seats=[Seat(condition, tuple(samples)) for condition, samples in stored["seats"]],
        cluster_sizes={ClusterKey(*key): size for *key, size in stored["cluster_sizes"]},
        notes=stored["notes"],
        corpus_size=stored["corpus_size"] if "corpus_size" in stored else _corpus_size(stored),
    )


def _corpus_size(stored: dict[str, Any]) -> int:
    """Work out the size for a layout stored without it: what one clustering holds, and what it set aside."""
    clustering = stored["cluster_sizes"][0][0]
    held: int = sum(size for name, _, size in stored["cluster_sizes"] if name == clustering)
    note = next((note for note in stored["notes"] if note.startswith("Documents set aside: ")), "")
    whose = re.escape(f" in {clustering}") if clustering else ""
    counts = re.findall(rf"([\d,]+) (?:outlier|no label|low probability){whose}(?=, \d|\.$)", note)
    return held + sum(int(count.replace(",", "")) for count in counts)


_cache: dict[str, tuple[Settings, Layout]] = {}
_decoding = threading.Lock()


def cached(
    revision: str, fetch: Callable[[], tuple[dict[str, Any], dict[str, Any]]]
) -> tuple[Settings, Layout]:
    if decoded := _cache.get(revision):
        return decoded
    with _decoding:  # In a rush every thread comes here at once, and each copy takes megabytes.
        if revision not in _cache:
            settings, layout = fetch()
            if len(_cache) >= CACHED_STUDIES:
                _cache.clear()
            _cache[revision] = load_settings(settings), _load(layout)
        return _cache[revision]
