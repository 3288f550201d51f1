"""The public `score` and `render_report`, which check what they are given and call the method."""

import inspect
import os
from collections.abc import Iterable
from functools import wraps
from typing import TYPE_CHECKING, Any, TypeAlias

from ciphe import scoring
from ciphe.answers import Answers
from ciphe.arguments import check_keywords, checked_answers
from ciphe.judgments import Judgment
from ciphe.service.python import files

if TYPE_CHECKING:
    import pandas as pd

Scorable: TypeAlias = "Answers | Iterable[Judgment] | pd.DataFrame | files.PathLike"

SCORE_OPTIONS = list(inspect.signature(scoring.score).parameters)[1:]


@wraps(scoring.score, assigned=())  # So that `help` and notebooks show the options and their defaults.
def score(answers: Scorable, **options: Any) -> scoring.Scores:
    """Score each cluster, and compare the clusterings. Participants without a verdict are screened first.

    Args:
        answers: What `ciphe.read` returns or takes, or a list of `ciphe.Judgment`.
        version: "2024" for the paper's formulas, or "2025" for those of its authors' later code.
        pool: Score the conditions together.
        model: The sentence-transformers model, by name or folder, that embeds the names. By default it
            is the study's own, or else the paper's for English and a multilingual one for other languages.
        lambda_: The cosine at which A_name of 2024 is 0. By default it is the study's or the model's own.
        common_n: The judgments per sample at which clusters are compared. By default it is 5,
            or fewer if some cluster has no sample that large.
        predictor: The language model whose answers help the clusters' estimates. By default it is the one
            under `prediction.rater` in the study's settings, which a study with a goal cannot change.
        verdicts: Whose judgments count. Controls never do.
        load_model: If false, torch is never imported, and A_name waits until every name has been embedded.
        estimate: If false, the mixed model is not fitted, and the rows have no estimate.

    Raises `InputError` for unusable arguments or contradictory judgments, and `CipheError` if the model
    cannot be loaded.
    """
    check_keywords(options, SCORE_OPTIONS)
    return scoring.score(answers_in(answers), **options)


def render_report(answers: Scorable, **options: Any) -> str:
    """Return the report as one HTML page that has no scripts and loads nothing.

    The options are `version`, `pool`, `model`, `lambda_`, `common_n` and `predictor`, as for `ciphe.score`.
    """
    from ciphe.report import render  # It loads Matplotlib.

    check_keywords(options, SCORE_OPTIONS)
    return render(answers_in(answers), **options)


def answers_in(given: Scorable) -> Answers:
    if isinstance(given, str | os.PathLike) or files.is_frame(given):
        return files.read(given)
    return checked_answers(given)
