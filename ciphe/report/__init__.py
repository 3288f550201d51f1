"""The report: one offline page, and its figures and tables for a paper.

`analysis` gathers what is known. `conclusions`, `tables`, `figures`, `maps` and `methods` each make one part
from it, `page` joins them into HTML, and `latex` sets the tables.
"""

from collections.abc import Iterable
from typing import Any

from ciphe.answers import Answers
from ciphe.judgments import Judgment
from ciphe.report.analysis import Analysis
from ciphe.report.page import to_html

__all__ = ["render"]


def render(answers: Answers | Iterable[Judgment], *, version: str = "2024", **scoring: Any) -> str:
    """Return the report as one HTML page that has no scripts and loads nothing.

    `scoring` takes `pool`, `model`, `lambda_` and `common_n`, as `ciphe.score` does.
    """
    return to_html(Analysis.of(answers, version=version, **scoring))
