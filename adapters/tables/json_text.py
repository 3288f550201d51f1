"""JSON and JSON Lines."""

import json
import re
from typing import Any

from ciphe.adapters.tables.limits import Allowance
from ciphe.errors import InputError

# JSON under a comment or a Markdown fence is refused as JSON, and not as a table.
OPENING = re.compile(r'(?:\s*+(?://|#|```).*\n){0,20}\s*+(\{|\[\s*([\[\]{"]|$))')

_NOT_SPACE = re.compile(r"\S")
_UNSTORABLE = re.compile(r"\\u([dD][89a-fA-F]|0000)")
_ESCAPES = re.compile(r"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w|\\u0000)", re.IGNORECASE)
# Python writes a missing value as NaN.
_DECODER = json.JSONDecoder(parse_constant=lambda _: None, strict=False)


def read_values(file: str, text: str, allowance: Allowance | None = None) -> list[tuple[int, Any]]:
    """Return each top-level value with the line on which it starts."""
    allowance = allowance or Allowance(len(text))
    # Counted before anything is built. An object or a list takes the memory of a few plain values.
    allowance.keep(file, 0, text.count(",") + 3 * text.count("{") + 2 * text.count("["))
    if _UNSTORABLE.search(text):
        # A null character, or half an emoji left by cutting a text short, could not be stored.
        text = _ESCAPES.sub(lambda escape: "\ufffd" if escape[1] else escape[0], text)
    values: list[tuple[int, Any]] = []
    line, start, end = 1, 0, 0
    while found := _NOT_SPACE.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        try:
            value, end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            # In JSON Lines a line that stops short is only noticed on the next.
            one_line = bool(values) or (error.lineno, error.colno) == (line + 1, 1)
            cause = f"not valid JSON: {error.msg.removesuffix(' at').lower()} at column {error.colno}"
            raise InputError(cause, file, line if one_line else error.lineno) from error
        except RecursionError as error:
            raise InputError(
                "the JSON is nested more than several hundred levels deep", file, line
            ) from error
        except ValueError as error:
            raise InputError("a number has thousands of digits", file, line) from error
        values.append((line, value))
        allowance.check(file, len(values))
    allowance.keep(file, len(values))
    return values
