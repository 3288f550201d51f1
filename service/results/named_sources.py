"""Telling a stored study's name from the name of a file."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from ciphe.service.errors import NotFound

T = TypeVar("T")


def study_or_file(name: str, stored: Callable[[str], T], read: Callable[[str], T]) -> T:
    """Return what `stored` makes of a study of that name, or else what `read` makes of the file.

    A bare name is a study if there is one of that name, so that a folder called the same does not hide it.
    """
    if re.fullmatch(r"[\w-]+", name):
        try:
            return stored(name)
        except NotFound as error:
            if not Path(name).exists():
                raise NotFound(f"{error} No file has that name either.") from None
    return read(name)
