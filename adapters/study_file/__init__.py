"""The study file: a study's settings, and where its documents are."""

from ciphe.adapters.study_file.fields import parse_amount
from ciphe.adapters.study_file.loading import read_study, read_uploaded_study
from ciphe.adapters.study_file.schema import dump_settings, load_settings

__all__ = ["dump_settings", "load_settings", "parse_amount", "read_study", "read_uploaded_study"]
