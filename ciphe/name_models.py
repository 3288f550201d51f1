"""The embedding models that ciphe knows, and which others a file from elsewhere may name."""

import re
from pathlib import Path

DEFAULT_MODEL = "sentence-transformers/sentence-t5-base"
"""The paper's, which was trained on English."""
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

LAMBDAS = {
    DEFAULT_MODEL: 0.6,
    # From scripts/benchmarks/names.py: unrelated names then score as they do in English by the paper's.
    MULTILINGUAL_MODEL: -0.3,
    "sentence-transformers/paraphrase-multilingual-mpnet-base-v2": -0.33,
    "sentence-transformers/LaBSE": -0.08,
}
"""The cosine at which A_name of 2024 is 0."""


def is_official(model: str) -> bool:
    """Whether the makers of sentence-transformers publish `model`, so that any file may ask for it."""
    return bool(re.fullmatch(r"sentence-transformers/\w[\w.-]*", model)) and not Path(model).exists()
