"""Finding a document by a name that another program wrote as a path or a URL."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from urllib.parse import unquote

from ciphe.adapters.documents.labels import label_of

MAX_DEPTH = 12
"""How many parts at the end of a path are compared."""
MAX_LENGTH = 500
"""Anything longer is a text and no path."""

_URL = re.compile(r"(file|https?):", re.IGNORECASE)
_EXTENSION = re.compile(r"\.[A-Za-z][A-Za-z0-9]{0,4}$")


def find_ids(names: Sequence[str], ids: Iterable[str]) -> list[str | None]:
    """Return the id that each name stands for, or `None` where there is none or there are several.

    A name is the id itself, or else shares the longest ending with it, with or without the extension:
    `file:/corpus/sport/my%20note.txt` finds `sport/my note` before `my note.txt`.
    """
    known = dict.fromkeys(filter(None, ids))
    found = [name if name in known else None for name in names]
    for spell in (_as_path, _loosely):
        if None not in found:
            break
        index = _index((id for id in known if len(id) <= MAX_LENGTH), spell)
        found = [id or _look_up(spell(name), index) for name, id in zip(names, found, strict=True)]
    return found


def _as_path(name: str) -> str:
    path = unquote(name) if _URL.match(name) else name
    return unicodedata.normalize("NFC", path).replace("\\", "/")  # macOS stores accents apart.


def _loosely(name: str) -> str:
    """Windows ignores letter case, and R and spreadsheets read the id 007 as 7."""
    return re.sub(r"^0+(?=\d+$)", "", label_of(_as_path(unquote(name)).casefold()))


def _index(ids: Iterable[str], spell: Callable[[str], str]) -> dict[str, str | None]:
    """Return the ids by each of their endings. An id that is an ending whole has the first claim to it."""
    whole: dict[str, str | None] = {}
    partial: dict[str, str | None] = {}
    for id in ids:
        path = spell(id)
        for ending in _endings(path):
            claims = whole if path.startswith(ending) else partial
            claims[ending] = id if claims.get(ending, id) == id else None
    return partial | whole


def _look_up(path: str, index: dict[str, str | None]) -> str | None:
    return next((index[ending] for ending in _endings(path) if ending in index), None)


def _endings(path: str) -> Iterator[str]:
    """Yield the endings of a path, longest first, each with and then without its extension."""
    parts = path.split("/")[-MAX_DEPTH:]
    extension = _EXTENSION.search(parts[-1])
    for start in range(len(parts)):
        yield (ending := "/".join(parts[start:]))
        if extension:
            yield ending.removesuffix(extension[0])
