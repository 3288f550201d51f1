"""What each process keeps in memory of a study, so that a request need not load it again."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

CACHED_STUDIES = 64

Value = TypeVar("Value")


class RevisionCache(Generic[Value]):
    """Holds a value for each of the latest revisions. A revision's value never changes."""

    def __init__(self) -> None:
        self._values: dict[str, Value] = {}
        self._loading = threading.Lock()

    def get(self, revision: str, load: Callable[[], Value]) -> Value:
        if value := self._values.get(revision):
            return value
        with self._loading:  # In a rush every thread comes here at once, and each copy takes megabytes.
            if revision not in self._values:
                if len(self._values) >= CACHED_STUDIES:
                    del self._values[next(iter(self._values))]
                self._values[revision] = load()
            return self._values[revision]
