"""Names as unit vectors, kept on disk so that each is embedded once and later runs need no torch."""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ciphe.errors import CipheError
from ciphe.home import home

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

DEFAULT_MODEL = "sentence-transformers/sentence-t5-base"
"""The paper's, which was trained on English."""
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

# Saved a batch at a time, so that an interrupted run keeps its work.
_BATCH = 1024


def embed(names: Sequence[str], model: str = DEFAULT_MODEL) -> NDArray[np.float32]:
    """Return one unit vector a name, loading `model` only if some name is new to it.

    Raises `CipheError` if the model cannot be loaded.
    """
    if not names:
        return np.empty((0, 0), np.float32)
    with _cache() as cache:
        vectors = _stored(cache, names, model)
        # Names of like length need the least padding.
        new = iter(sorted(dict.fromkeys(name for name in names if name not in vectors), key=len))
        while batch := list(islice(new, _BATCH)):
            fresh = dict(zip(batch, _encode(batch, model), strict=True))
            with cache:
                rows = zip(_keys(batch, model), fresh.values(), strict=True)
                cache.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
            vectors |= fresh
    return np.frombuffer(b"".join(vectors[name] for name in names), "<f4").reshape(len(names), -1)


def missing(names: Sequence[str], model: str = DEFAULT_MODEL) -> list[str]:
    """Return the distinct names that `embed` would have to load the model for."""
    with _cache() as cache:
        stored = _stored(cache, names, model)
    return [name for name in dict.fromkeys(names) if name not in stored]


def forget(names: Iterable[str]) -> None:
    """Erase the vectors of these names, whichever models made them."""
    with _cache() as cache, cache:
        cache.execute("PRAGMA secure_delete = ON")
        digests = (_digest(name.strip()) for name in names)
        ranges = [(digest, digest + b"\xff" * len(digest)) for digest in digests]
        cache.executemany("DELETE FROM vectors WHERE key BETWEEN ? AND ?", ranges)


@contextmanager
def _cache() -> Iterator[sqlite3.Connection]:
    path = home() / "embeddings.sqlite"
    try:
        with closing(sqlite3.connect(path, timeout=60)) as cache:
            cache.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL)")
            yield cache
    except sqlite3.DatabaseError as error:
        raise CipheError(f"{path}: {error}. This file is only a cache, and can be deleted.") from error


def _stored(cache: sqlite3.Connection, names: Sequence[str], model: str) -> dict[str, bytes]:
    distinct = list(dict.fromkeys(names))
    cache.execute("BEGIN")  # One lock for all the reads.
    with cache:
        return {
            name: row[0]
            for name, key in zip(distinct, _keys(distinct, model), strict=True)
            if (row := cache.execute("SELECT vector FROM vectors WHERE key = ?", (key,)).fetchone())
        }


def _keys(names: Sequence[str], model: str) -> list[bytes]:
    """Digests, so that the cache holds no text. The name's comes first, which `forget` relies on."""
    source = _digest(str(Path(model).resolve()) if Path(model).is_dir() else model)
    return [_digest(name.strip()) + source for name in names]


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="replace")).digest()[:16]


def _encode(names: Sequence[str], model: str) -> list[bytes]:
    # The tokenizer refuses half of a surrogate pair, which a name cut in mid-emoji ends with.
    texts = [name.strip().encode(errors="replace").decode() for name in names]
    vectors = _load(model).encode(texts, batch_size=64, normalize_embeddings=True, show_progress_bar=False)
    return [vector.tobytes() for vector in np.asarray(vectors, "<f4")]


@lru_cache(maxsize=3)  # The two above, and one of the user's own.
def _load(model: str) -> "SentenceTransformer":
    from sentence_transformers import SentenceTransformer
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()  # type: ignore[no-untyped-call]
    # Sentence-T5 is stored in float16, which a CPU computes more slowly and less exactly.
    precision = {"dtype": "float32"}
    # A downloaded copy comes first: it works offline, and cannot change between two runs.
    with suppress(Exception):
        return SentenceTransformer(model, model_kwargs=precision, local_files_only=True)
    try:
        return SentenceTransformer(model, model_kwargs=precision)
    except Exception as error:  # The hub, the tokenizer and torch each raise their own.
        cause = str(error).strip().partition("\n")[0]
        raise CipheError(f"The embedding model {model} could not be loaded: {cause}") from error
