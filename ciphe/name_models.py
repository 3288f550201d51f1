"""The embedding models that ciphe knows, and which others a file from elsewhere may name."""

import re
from pathlib import Path

DEFAULT_MODEL = "sentence-transformers/sentence-t5-base"
"""The paper's, which was trained on English."""
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MULTILINGUAL_SCRIPTS = (
    "LATIN", "CYRILLIC", "GREEK", "ARMENIAN", "GEORGIAN", "HEBREW", "ARABIC", "DEVANAGARI", "GUJARATI",
    "THAI", "MYANMAR", "CJK", "HIRAGANA", "KATAKANA", "HANGUL",
)  # fmt: skip
"""Those of the languages that it was trained on, as Unicode's names of letters begin."""
BROAD_MODEL = "sentence-transformers/LaBSE"
"""Trained on twice as many languages, and four times the download."""

LAMBDAS = {
    DEFAULT_MODEL: 0.6,
    # From scripts/benchmarks/names.py: unrelated names then score as they do in English by the paper's.
    MULTILINGUAL_MODEL: -0.3,
    "sentence-transformers/paraphrase-multilingual-mpnet-base-v2": -0.33,
    BROAD_MODEL: -0.08,
}
"""The cosine at which A_name of 2024 is 0."""


def is_official(model: str) -> bool:
    """Whether the makers of sentence-transformers publish `model`, so that any file may ask for it."""
    return bool(re.fullmatch(r"sentence-transformers/\w[\w.-]*", model)) and not Path(model).exists()
