"""Reading a study's stored settings. They are not validated, since limits may have changed since."""

from collections.abc import Callable, Mapping
from dataclasses import is_dataclass
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

from ciphe.service.storage.revision_cache import RevisionCache
from ciphe.settings import Settings

_cache = RevisionCache[Settings]()


def cached(revision: str, fetch: Callable[[], Mapping[str, Any]]) -> Settings:
    """Return the settings of a revision. `fetch` gives what `dump_settings` made of them."""
    return _cache.get(revision, lambda: _restored(fetch(), Settings))


def _restored(value: Any, kind: Any) -> Any:
    """Return a value from JSON as the type that `ciphe.settings` declares for it."""
    if isinstance(kind, UnionType) and isinstance(value, dict):
        kind = get_args(kind)[0]  # A table that may be absent.
    if isinstance(kind, type) and is_dataclass(kind):
        fields = {name.rstrip("_"): (name, hint) for name, hint in get_type_hints(kind).items()}
        return kind(**{name: _restored(value[k], hint) for k, (name, hint) in fields.items() if k in value})
    if isinstance(value, dict):
        inner = get_args(kind)[1] if get_origin(kind) is Mapping else Any
        return {key: _restored(each, inner) for key, each in value.items()}
    if isinstance(value, list):
        return tuple(value)
    return float(value) if kind in (float, float | None) else value
