import gc
from pathlib import Path

import pytest
from hypothesis import settings

from ciphe import embeddings
from tests.service.browser import chromium  # noqa: F401  (A fixture.)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# With PyTorch loaded, a full collection takes most of a second, and by default there is one every few tests.
gc.set_threshold(50_000, 20, 100)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Keep every test away from the developer's own data and Prolific account."""
    monkeypatch.setenv("CIPHE_HOME", str(tmp_path / "home"))
    for name in ("CIPHE_DATABASE_URL", "CIPHE_PUBLIC_URL", "PROLIFIC_API_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "home"


@pytest.fixture(scope="session")
def shared():
    """Reference files that are kept beside the checkout."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs the reference files in ../shared")
    return folder


@pytest.fixture(scope="session")
def _encoded():
    return {}


@pytest.fixture(autouse=True)
def embeddings_kept(_encoded, monkeypatch):
    """Each test has an empty cache, so without this the real model would embed the same texts many times."""
    encode = embeddings._encode

    def once(texts, model):
        if new := [text for text in texts if (model, text) not in _encoded]:
            _encoded.update(zip(((model, text) for text in new), encode(new, model), strict=True))
        return [_encoded[model, text] for text in texts]

    monkeypatch.setattr(embeddings, "_encode", once)
