"""Text that is safe to show on a terminal."""

import re

CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def plain(text: object) -> str:
    """Return the text with its control characters replaced, so that it cannot steer the terminal."""
    return CONTROL_CHARACTERS.sub("\ufffd", str(text))


def plain_bytes(data: bytes) -> bytes:
    return plain(data.decode(errors="replace").replace("\r\n", "\n")).encode()
