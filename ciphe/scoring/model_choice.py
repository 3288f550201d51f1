"""Which model embeds a study's names, and with which λ."""

from collections.abc import Sequence

from ciphe.errors import InputError, Remedy
from ciphe.languages import in_english, mostly_in_scripts
from ciphe.name_models import (
    BROAD_MODEL,
    DEFAULT_MODEL,
    LAMBDAS,
    MULTILINGUAL_MODEL,
    MULTILINGUAL_SCRIPTS,
    is_official,
)
from ciphe.settings import Settings


def model_for(settings: Settings | None, names: Sequence[str]) -> str:
    """Return the study's own model, or else the paper's for English and a multilingual one for the rest.

    Raises `InputError` if an archive names a model that only the user may ask for.
    """
    if settings and (model := settings.scoring.model):
        if settings.scoring.from_archive and not is_official(model):
            raise InputError(
                f"This archive's study embeds names with “{model}”, which ciphe does not load on a file's "
                "word. If you trust that model, name it yourself with",
                remedy=Remedy("--model", "model="),
            )
        return model
    if in_english(names, settings.survey.language if settings else "en"):
        return DEFAULT_MODEL
    return MULTILINGUAL_MODEL if mostly_in_scripts(names, MULTILINGUAL_SCRIPTS) else BROAD_MODEL


def lambda_for(settings: Settings | None, model: str) -> float:
    """Return the study's λ if it is for this model, or else the model's own. Raises `InputError`."""
    if settings and settings.scoring.model == model and settings.scoring.lambda_ is not None:
        return settings.scoring.lambda_
    if model not in LAMBDAS:
        raise InputError(
            f"{model} needs its own lambda, since the paper's {LAMBDAS[DEFAULT_MODEL]} belongs to "
            f"{DEFAULT_MODEL}. Give the cosine at which its A_name should be 0"
        )
    return LAMBDAS[model]
