"""The language and script of a study's names, which decide what embedding model can read them."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from importlib import metadata

import numpy as np

from ciphe import embeddings

EVIDENCE = 4
"""The log odds against English at which a name counts as another language's. Short English names, such as
"Pasta" or "Anime", often look a little more like some other language."""
TOTAL_EVIDENCE = 30
"""What such names must reach together, so that a few foreign-looking words never decide."""


def in_english(texts: Iterable[str], declared: str) -> bool:
    """Whether an English model will do for texts whose study declares that language tag."""
    return declared.lower().partition("-")[0] in ("en", "eng") and mostly_english(texts)


def mostly_english(names: Iterable[str]) -> bool:
    """Whether over half of the names that have letters are English, or none has letters."""
    counts = Counter(name.strip() for name in names)
    worded = [name for name in counts if any(map(str.isalpha, name))]
    latin = [name for name in worded if embeddings.in_latin_letters(name)]
    if not latin:
        return not worded
    weights = np.array([counts[name] for name in latin])
    odds = embeddings.cached(latin, f"py3langid {metadata.version('py3langid')}", _odds_against_english)
    # One name says little, so all are held to the language that suits most of them.
    evidence = np.where(odds > EVIDENCE, odds, 0)
    foreign = (weights @ (evidence > 0))[evidence.sum(axis=0) > TOTAL_EVIDENCE].max(initial=0)
    return bool(2 * (weights.sum() - foreign) > sum(counts[name] for name in worded))


def mostly_in_scripts(names: Iterable[str], scripts: tuple[str, ...]) -> bool:
    """Whether over half of the names that have letters are mainly in `scripts`, or none has letters."""
    worded = outside = 0
    for name in names:
        letters = [unicodedata.name(c, "") for c in unicodedata.normalize("NFKC", name) if c.isalpha()]
        worded += bool(letters)
        outside += 2 * sum(letter.startswith(scripts) for letter in letters) < len(letters)
    return not worded or 2 * outside < worded


def _odds_against_english(names: Sequence[str]) -> list[bytes]:
    """Return each name's log odds of every language against English, by naive Bayes on its letters."""
    import py3langid  # type: ignore[import-untyped]

    rows = []
    for name in names:
        likelihoods = dict(py3langid.rank(f" {name.lower()} "))
        del likelihoods["zxx"]  # Numbers and codes, which are no language.
        odds = [likelihoods[language] - likelihoods["en"] for language in sorted(likelihoods)]
        rows.append(np.array(odds, "<f4").tobytes())
    return rows
