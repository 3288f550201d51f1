"""Reading the text of a TOML file, and writing values into one."""

import json

from ciphe.adapters.tables import File
from ciphe.errors import InputError


def toml_text(file: File) -> str:
    """Return a TOML file's text. Raises `InputError` unless it is Unicode, since code pages look alike."""
    try:
        return file.data.decode(json.detect_encoding(file.data))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        cause = "this is not UTF-8, which a TOML file must be; save it again with the encoding UTF-8"
        raise InputError(cause, file.name, line) from error


def toml_value(value: object) -> str:
    """Write a text, number, truth value or list of them as TOML."""
    # JSON writes these as TOML does, but for one control character.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
