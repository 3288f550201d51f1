"""Fitting labels beside a figure's axis, so that two different labels never read the same."""

import textwrap
from collections import defaultdict
from collections.abc import Sequence
from os.path import commonprefix

from ciphe.report.notation import one_line

CONTEXT = 4
"""Characters kept of what labels share, on each side of where they differ."""


def fitted(labels: Sequence[str], width: int, lines: int = 2) -> dict[str, str]:
    """Return each label wrapped to `width` characters, and shortened if it would need more `lines`."""
    room = width * lines
    shown = {label: _cut(one_line(label), room) for label in labels}
    for alike in _clashes(shown):
        shown |= {label: _cut(text, room) for label, text in zip(alike, _differing(alike), strict=True)}
    for alike in _clashes(shown):
        shown |= {label: f"{shown[label]} ({number})" for number, label in enumerate(alike, 1)}
    return {label: textwrap.fill(text, width) for label, text in shown.items()}


def _cut(text: str, length: int) -> str:
    """Shorten in the middle, since labels tend to differ at one of their ends."""
    if len(text) <= length:
        return text
    return f"{text[: length // 2]}…{text[len(text) - (length - 1) // 2 :]}"


def _clashes(shown: dict[str, str]) -> list[list[str]]:
    by_text = defaultdict(list)
    for label, text in shown.items():
        by_text[text].append(label)
    return [labels for labels in by_text.values() if len(labels) > 1]


def _differing(labels: Sequence[str]) -> list[str]:
    """Return the labels without most of the start and the end that they all share."""
    texts = [one_line(label) for label in labels]
    start = max(len(commonprefix(texts)) - CONTEXT, 0)  # noqa: RUF071 (not paths)
    end = max(len(commonprefix([text[start:][::-1] for text in texts])) - CONTEXT, 0)  # noqa: RUF071
    before, after = "…" if start else "", "…" if end else ""
    return [f"{before}{text[start : len(text) - end]}{after}" for text in texts]
