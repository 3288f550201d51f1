"""The text of a TOML file."""

from adapters.tables import File
from ciphe.errors import InputError


def toml_text(file: File) -> str:
    """Return a TOML file's text. Raises `InputError` unless it is UTF-8, as TOML requires."""
    try:
        return file.data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        cause = "this is not UTF-8, which a TOML file must be; save it again with the encoding UTF-8"
        raise InputError(cause, file.name, line) from error
