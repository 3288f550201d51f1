"""CIPHE: what people think of document clusters.

>>> import ciphe
>>> ciphe.score(ciphe.read("judgments.jsonl")).to_frame()
"""

from importlib import import_module
from typing import TYPE_CHECKING

# Each name is imported on first use, so that `import ciphe` and `ciphe --help` are instant.
_HOMES = {
    "Answers": "answers",
    "Assumptions": "planning",
    "CipheError": "errors",
    "InputError": "errors",
    "Judgment": "judgments",
    "Plan": "planning",
    "Rating": "judgments",
    "Scores": "scoring",
    "Verdict": "judgments",
    "plan": "planning",
    "read": "service.python.files",
    "render_report": "report:render",
    "score": "scoring",
}

if TYPE_CHECKING:
    from ciphe.answers import Answers as Answers
    from ciphe.errors import CipheError as CipheError
    from ciphe.errors import InputError as InputError
    from ciphe.judgments import Judgment as Judgment
    from ciphe.judgments import Rating as Rating
    from ciphe.judgments import Verdict as Verdict
    from ciphe.planning import Assumptions as Assumptions
    from ciphe.planning import Plan as Plan
    from ciphe.planning import plan as plan
    from ciphe.report import render
    from ciphe.scoring import Scores as Scores
    from ciphe.scoring import score as score
    from ciphe.service.python.files import read as read

    render_report = render
else:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module, _, original = _HOMES[name].partition(":")
        return getattr(import_module(f"{__name__}.{module}"), original or name)

    def __dir__() -> list[str]:
        return __all__
