"""Qualtrics: a study as a ready-made survey, and response exports as judgments."""

from ciphe.adapters.qualtrics.writing import export

__all__ = ["export"]
