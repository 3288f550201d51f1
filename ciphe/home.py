"""The data folder, which holds the database and the embedded names."""

import os
from pathlib import Path


def home() -> Path:
    """Return `CIPHE_HOME` (by default `~/.ciphe`), created private to its owner."""
    folder = Path(os.environ.get("CIPHE_HOME") or "~/.ciphe").expanduser().absolute()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
